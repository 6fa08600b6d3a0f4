"""Sets and clears each pane's `unseen`, and keeps it across a restart."""

import asyncio
import contextlib
import time
from typing import NamedTuple

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.panes.wrapper_link import WrapperError
from agentwire_tui.features.feed.entries import turn_entry
from agentwire_tui.features.feed.feature import FeedFeature
from agentwire_tui.features.unseen.open_turns import OpenTurns
from agentwire_tui.features.unseen.stored_marks import StoredMarks
from agentwire_tui.features.unseen.visits import Visits, list_clients
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.turns import MarkSeen, Turn
from agentwire_tui.protocol.wrapped import GetLastKey

_CHECK_SECONDS = 0.5


class _UnseenTurn(NamedTuple):
    """The last turn of a pane. It is stored as a list."""

    ended: float  # when the pane showed its end
    reported: float  # the time of its event, which can be seconds later


class UnseenFeature(Feature):
    """Marks a pane at the end of a turn. Only a `seen` request or the user's visit in tmux clears it."""

    def __init__(self, context: EngineContext, feed: FeedFeature) -> None:
        super().__init__(context)
        self._feed = feed
        self._marks = StoredMarks(context.store, "unseen/")
        self._open_turns = OpenTurns(context, self._on_missed_turn)
        self._visits = Visits()
        self._seen_at: dict[str, float] = {}  # by recording
        self._in_view: set[str] = set()  # the marked panes that a client was in at the last check
        self._has_marks, self._checking = asyncio.Event(), asyncio.Lock()

    def add_requests(self, router: Router) -> None:
        router.add(MarkSeen, self._mark_seen)

    async def start(self) -> None:
        await self._marks.load()
        await self._open_turns.start()
        self.context.events.emitted.subscribe(self._on_event)
        self.context.hits.pane_closed.subscribe(self._on_pane_closed)
        self.context.tasks.spawn(self._follow_visits())

    def _on_event(self, event: Event) -> None:
        panes = self.context.panes.by_id
        if event["type"] == "turn" and event["watched"] and (pane := panes.get(event["pane"])):
            self._on_turn(pane, _UnseenTurn(_end_of(event, pane), event["time"]))
        elif event["type"] == "pane" and (pane := panes.get(event["pane"])):
            self._restore(pane)

    def _restore(self, pane: WatchedPane) -> None:
        """Gives a newly watched pane the mark that it had."""
        if not pane.unseen and self._turn_of(pane):
            pane.unseen = True
            self._in_view.add(pane.id)
            self._has_marks.set()
            asyncio.get_running_loop().call_soon(pane.publish)  # after the event that is going out

    def _on_missed_turn(self, pane: WatchedPane) -> None:
        now = time.time()
        self._feed.add(pane, turn_entry(pane, now, "Finished while no engine was running."))
        self._on_turn(pane, _UnseenTurn(now, now))

    def _on_turn(self, pane: WatchedPane, turn: _UnseenTurn) -> None:
        if self._seen_at.get(pane.output.recording, 0) < turn.ended:
            self._marks.set(pane.output.recording, turn)
            pane.unseen = True
            pane.publish()
            self._has_marks.set()
            if pane.listed.in_use:
                self._in_view.add(pane.id)
                self.context.tasks.spawn(self._check_clients())

    def _on_pane_closed(self, recording: str) -> None:
        self._marks.set(recording, None)
        self._seen_at.pop(recording, None)

    async def _mark_seen(self, request: MarkSeen) -> None:
        panes = self.context.panes.by_id
        pane = panes.get(request.target) or await self.context.find_pane(request.target)
        turn = self._turn_of(pane)
        if request.until is None:
            self._seen(pane, time.time())
        elif turn and turn.reported <= request.until:
            self._seen(pane, turn.ended)

    def _turn_of(self, pane: WatchedPane) -> _UnseenTurn | None:
        stored = self._marks.get(pane.output.recording)
        return _UnseenTurn(*stored) if stored else None

    def _seen(self, pane: WatchedPane, at: float) -> None:
        """Notes a look at the pane, which also counts for a turn that has ended and is not yet reported."""
        recording = pane.output.recording
        self._seen_at[recording] = max(at, self._seen_at.get(recording, 0))
        if (turn := self._turn_of(pane)) and turn.ended <= at:
            self._marks.set(recording, None)
            pane.unseen = False
            pane.publish()

    async def _follow_visits(self) -> None:
        await self.context.panes.first_listed.wait()
        self._marks.drop_closed(self.context.panes)
        while await self._has_marks.wait():
            with self.context.faults.guard("finding out which panes the user is in"):
                await self._check_clients()
                await self._check_wrappers()
            await asyncio.sleep(_CHECK_SECONDS)

    async def _check_clients(self) -> None:
        """Clears the marks of the panes that the user is in. tmux is asked only while a client is in one."""
        async with self._checking:
            panes = self.context.panes.by_id
            marked = [pane for pane in panes.values() if pane.unseen]
            if not marked:
                self._has_marks.clear()
            before = self._in_view
            if not any(pane.listed.in_use or pane.id in before for pane in marked):
                self._visits.reset()
                self._in_view = set()
                return
            asked_at = time.time()
            has_arrived = any(pane.listed.in_use and pane.id not in before for pane in marked)
            if self._visits.can_wait(asked_at) and not has_arrived:
                return
            clients = await list_clients(self.context.tmux)
            self._in_view = {client.pane for client in clients.values()}
            for id, at in self._visits.follow(clients, self._in_view - before, asked_at).items():
                if pane := panes.get(id):
                    self._seen(pane, at)

    async def _check_wrappers(self) -> None:
        """Clears the marks of agents outside tmux in whose terminal the user has pressed a key."""
        for pane in list(self.context.panes.by_id.values()):
            if pane.unseen and not pane.in_tmux and pane.wrapper:
                asked_at = time.time()
                with contextlib.suppress(WrapperError):
                    if (seconds := (await pane.wrapper.call(GetLastKey()))["seconds_ago"]) is not None:
                        self._seen(pane, asked_at - seconds)


def _end_of(turn: Turn, pane: WatchedPane) -> float:
    """Returns when the pane showed the end of a turn. The screen's report waits until the agent rests."""
    if turn["source"] != "screen" or not pane.event or pane.event["state"] != "idle":
        return turn["time"]
    silent_seconds = asyncio.get_running_loop().time() - pane.printed_at
    return max(pane.event["since"], turn["time"] - silent_seconds)
