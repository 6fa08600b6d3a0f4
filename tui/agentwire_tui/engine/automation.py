"""Timers, variables, and triggers on events."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from agentwire_tui.config.load import Config
from agentwire_tui.engine.fields import field, optional_text
from agentwire_tui.engine.part import Part
from agentwire_tui.engine.typing_gate import MODES, MOST_KEYSTROKES
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.server import Peer
from agentwire_tui.protocol.wire import Json, Refused

if TYPE_CHECKING:
    from agentwire_tui.engine.engine import Engine


class Automation(Part):
    def __init__(self, engine: "Engine") -> None:
        super().__init__(engine)
        self.typing = engine.post.typing

    def config_changed(self, before: Config) -> None:
        self.typing.review()

    def present(self) -> Iterable[Event]:
        return [self.typing.event()]

    async def _on_typing(self, peer: Peer, request: Json) -> Json:
        if (mode := optional_text(request, "mode")) is not None:
            if mode not in MODES:
                raise Refused(f"`mode` must be one of {', '.join(MODES)}")
            if not await self.typing.choose(mode):
                self.services.audience.warn(
                    "the store cannot be written, so a restart forgets the typing mode"
                )
        return {"mode": self.typing.mode}

    async def _on_keystrokes(self, peer: Peer, request: Json) -> Json:
        limit = min(max(0, field(request, "limit", int, 200)), MOST_KEYSTROKES)
        return {"keystrokes": await self.typing.recent(limit)}
