"""Has tmux run `status` again as soon as a pane needs the user or no longer does, or a host comes or goes.

By itself tmux does that only every `status-interval`, which is 15 s by default.
"""

import asyncio
import contextlib

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.protocol.events import Event
from agentwire_tui.tmux.server import TmuxError
from agentwire_tui.tmux.status_line import redraw_segments

# tmux then also runs the user's other status commands, so changes that come together are gathered.
_GATHER_SECONDS = 1.0


class StatusLineFeature(Feature):
    """Follows which panes ask or are done. The engine of a one-off command redraws nothing."""

    def __init__(self, context: EngineContext) -> None:
        super().__init__(context)
        self._needs: dict[str, str] = {}  # by pane, of those that need the user
        self._host_states: dict[str, str] = {}
        self._changed = asyncio.Event()

    async def start(self) -> None:
        self.context.events.emitted.subscribe(self._on_event)
        self.context.panes.server_changed.subscribe(self._changed.set)
        self.context.tasks.spawn(self._redraw_on_changes())

    def _on_event(self, event: Event) -> None:
        if event["type"] == "host":
            before = self._host_states.pop(event["host"], None)
            if not event["removed"]:
                self._host_states[event["host"]] = event["state"]
            if self._host_states.get(event["host"]) != before:
                self._changed.set()
        if event["type"] != "pane":
            return
        before = self._needs.pop(event["pane"], None)
        needs = {"asks": event["state"] == "blocked", "may": event["may_need_you"], "done": event["unseen"]}
        if need := next((name for name, holds in needs.items() if holds), None):
            self._needs[event["pane"]] = need
        if need != before:
            self._changed.set()

    async def _redraw_on_changes(self) -> None:
        while await self._changed.wait():
            await asyncio.sleep(_GATHER_SECONDS)
            self._changed.clear()
            if self.context.lifetime.stays_without_clients:
                with contextlib.suppress(TmuxError):  # a client has just left
                    await redraw_segments(self.context.tmux)
