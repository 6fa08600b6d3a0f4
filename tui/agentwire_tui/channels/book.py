"""What must outlast a restart: each message's pane, and the texts and presses that were taken."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from agentwire_tui.channels.channel import About

MOST_MESSAGES = 5000
_MOST_KEYS = 200


class Address(NamedTuple):
    channel: str
    recipient: str


class Sent(NamedTuple):
    """Holds no text of the message."""

    about: About | None
    asks: str
    offers: bool


class Shelf(Protocol):
    """The store."""

    async def entries(self) -> list[dict[str, Any]]: ...
    def append(self, fields: Mapping[str, object]) -> None: ...
    async def kept(self, key: str) -> Any: ...
    async def keep(self, values: Mapping[str, object]) -> None: ...


class Book:
    def __init__(self, shelf: Shelf) -> None:
        self.shelf = shelf
        self.messages: dict[tuple[Address, str], Sent] = {}
        self._taken: dict[str, list[str]] = {}

    async def load(self) -> None:
        stored = {
            (Address(*entry["to"]), entry["id"]): Sent(
                entry["about"] and About(*entry["about"]), entry["asks"], entry["offers"]
            )
            for entry in await self.shelf.entries()
        }
        self.messages = stored | self.messages

    def note(self, to: Address, id: str, sent: Sent) -> None:
        if self.messages.get((to, id)) != sent:
            self.messages[to, id] = sent
            self.shelf.append({"to": to, "id": id, **sent._asdict()})
            if len(self.messages) > MOST_MESSAGES:
                del self.messages[next(iter(self.messages))]

    async def is_taken(self, channel: str, key: str) -> bool:
        if channel not in self._taken:
            self._taken[channel] = await self.shelf.kept(f"chat.taken.{channel}") or []
        return key in self._taken[channel]

    def with_taken(self, channel: str, key: str) -> dict[str, object]:
        """To keep in the commit that takes it."""
        return {f"chat.taken.{channel}": [*self._taken[channel], key][-_MOST_KEYS:]}

    def mark_taken(self, channel: str, key: str) -> None:
        self._taken[channel] = [*self._taken[channel], key][-_MOST_KEYS:]
