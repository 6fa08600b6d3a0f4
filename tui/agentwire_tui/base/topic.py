"""Lets one object tell others that something has happened, without knowing who they are."""

from collections.abc import Callable
from typing import Generic, ParamSpec

P = ParamSpec("P")
FaultHandler = Callable[[Exception], None]


class Topic(Generic[P]):
    """Calls each of its subscribers, in the order in which they subscribed.

    The type names the arguments: `Topic[[str, bool]]` calls `subscriber(text, flag)`. With `on_fault`, a
    subscriber's exception goes there, so that it stops neither the publisher nor the other subscribers.
    """

    def __init__(self, on_fault: FaultHandler | None = None) -> None:
        self._on_fault = on_fault
        # A tuple, so that a subscriber can come or go while the others are being called.
        self._subscribers: tuple[Callable[P, None], ...] = ()

    @property
    def has_subscribers(self) -> bool:
        return bool(self._subscribers)

    def subscribe(self, subscriber: Callable[P, None]) -> None:
        """Adds the subscriber, unless it is there already."""
        if subscriber not in self._subscribers:
            self._subscribers += (subscriber,)

    def unsubscribe(self, subscriber: Callable[P, None]) -> None:
        """Removes the subscriber, if it is there."""
        self._subscribers = tuple(other for other in self._subscribers if other != subscriber)

    def publish(self, *arguments: P.args, **keywords: P.kwargs) -> None:
        for subscriber in self._subscribers:
            try:
                subscriber(*arguments, **keywords)
            except Exception as error:
                if not self._on_fault:
                    raise
                self._on_fault(error)
