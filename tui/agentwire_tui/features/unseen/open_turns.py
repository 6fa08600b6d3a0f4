"""Remembers which agents are at work, to notice a turn that ends while no engine runs."""

import asyncio
from collections.abc import Callable
from weakref import WeakSet

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.features.unseen.stored_marks import StoredMarks
from agentwire_tui.protocol.events import Event

# An agent that has been idle this long has ended its turn, or was interrupted.
_REST_SECONDS = 1.5


class OpenTurns:
    """Stores the agent of each pane that is in a turn, and tells of one that the next engine finds idle."""

    def __init__(self, context: EngineContext, on_missed_turn: Callable[[WatchedPane], None]) -> None:
        self._context, self._on_missed_turn = context, on_missed_turn
        self._agents = StoredMarks(context.store, "open_turn/")
        self._seen_at_work: WeakSet[WatchedPane] = WeakSet()  # by this engine, which then reports the end

    async def start(self) -> None:
        await self._agents.load()
        self._context.events.emitted.subscribe(self._on_event)
        self._context.hits.pane_closed.subscribe(lambda recording: self._agents.set(recording, None))
        self._context.tasks.spawn(self._drop_closed())

    async def _drop_closed(self) -> None:
        await self._context.panes.first_listed.wait()
        self._agents.drop_closed(self._context.panes)

    def _on_event(self, event: Event) -> None:
        panes = self._context.panes.by_id
        if event["type"] == "turn" and event["watched"] and (pane := panes.get(event["pane"])):
            if pane.event and pane.event["state"] == "idle":
                self._agents.set(pane.output.recording, None)
        elif event["type"] == "pane" and (pane := panes.get(event["pane"])):
            recording = pane.output.recording
            if event["agent"] and event["state"] == "working":
                self._seen_at_work.add(pane)
                self._agents.set(recording, event["agent"])
            elif self._agents.get(recording) and event["state"] == "blocked":
                self._seen_at_work.add(pane)
            elif self._agents.get(recording) and event["state"] in ("idle", "dead"):
                asyncio.get_running_loop().call_later(
                    _REST_SECONDS, self._end_if_resting, pane, event["since"]
                )

    def _end_if_resting(self, pane: WatchedPane, since: float) -> None:
        event, agent = pane.event, self._agents.get(pane.output.recording)
        if agent and event and event["since"] == since and self._context.panes.by_id.get(pane.id) is pane:
            self._agents.set(pane.output.recording, None)
            if pane not in self._seen_at_work and event["agent"] == agent and not event["limited"]:
                self._on_missed_turn(pane)
