"""Lets one object tell others that something has happened, without knowing who they are."""

from collections.abc import Callable, Iterator
from typing import Generic, ParamSpec

P = ParamSpec("P")


class Topic(Generic[P]):
    """Calls each of its subscribers, in the order in which they subscribed.

    The type names the arguments: `Topic[[str, bool]]` calls `subscriber(text, flag)`.
    """

    def __init__(self) -> None:
        # A tuple, so that a subscriber can come or go while the others are being called.
        self._subscribers: tuple[Callable[P, None], ...] = ()

    def __iter__(self) -> Iterator[Callable[P, None]]:
        return iter(self._subscribers)

    def subscribe(self, subscriber: Callable[P, None]) -> None:
        """Adds the subscriber, unless it is there already."""
        if subscriber not in self._subscribers:
            self._subscribers += (subscriber,)

    def unsubscribe(self, subscriber: Callable[P, None]) -> None:
        """Removes the subscriber, if it is there."""
        self._subscribers = tuple(other for other in self._subscribers if other != subscriber)

    def publish(self, *arguments: P.args, **keywords: P.kwargs) -> None:
        for subscriber in self._subscribers:
            subscriber(*arguments, **keywords)
