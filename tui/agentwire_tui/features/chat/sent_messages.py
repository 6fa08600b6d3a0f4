"""What must outlast a restart: each message's pane, and the texts and presses that were taken."""

from collections.abc import Callable, Coroutine
from typing import NamedTuple

from agentwire_tui.features.chat.channels.client import PaneRef
from agentwire_tui.store.store import Store
from agentwire_tui.store.stored_log import StoredLog

_MOST_MESSAGES = 5000
_MOST_KEYS = 200


class Address(NamedTuple):
    channel: str
    recipient: str


class Sent(NamedTuple):
    """Holds no text of the message."""

    about: PaneRef | None
    asks: str
    offers: bool


class Book:
    def __init__(self, store: Store, finish: Callable[[Coroutine[None, None, bool]], object]) -> None:
        """`finish` runs a write in the background."""
        self.shelf, self._finish = StoredLog(store, "chat.sent", _MOST_MESSAGES), finish
        self.messages: dict[tuple[Address, str], Sent] = {}
        self._taken: dict[str, list[str]] = {}

    async def load(self) -> None:
        stored = {
            (Address(*entry["to"]), entry["id"]): Sent(
                entry["about"] and PaneRef(*entry["about"]), entry["asks"], entry["offers"]
            )
            for _, _, entry in await self.shelf.entries()
        }
        self.messages = stored | self.messages

    def note(self, to: Address, id: str, sent: Sent) -> None:
        if self.messages.get((to, id)) != sent:
            self.messages[to, id] = sent
            self._finish(self.shelf.append({"to": to, "id": id, **sent._asdict()}))
            if len(self.messages) > _MOST_MESSAGES:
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
