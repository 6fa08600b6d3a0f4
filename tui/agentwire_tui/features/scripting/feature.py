"""Answers the requests of scripts, and tells each waiting client how its waits stand."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Sequence

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.tasks import TaskSet
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.features.scripting.match_wait import MatchWait
from agentwire_tui.features.scripting.pane_text import MOST_LINES, last_lines
from agentwire_tui.features.scripting.reply_wait import ReplyWait
from agentwire_tui.features.scripting.state_wait import StateWait
from agentwire_tui.features.scripting.turn_history import TurnHistory
from agentwire_tui.features.scripting.wait import Verdict, Wait
from agentwire_tui.features.session_files.feature import SessionFilesFeature
from agentwire_tui.features.turns.merger import TurnMerger
from agentwire_tui.protocol.events import Stopping
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.scripting import (
    AwaitReply,
    FindPanes,
    FoundPanesReply,
    PaneTextReply,
    ReadPane,
    WaitFor,
    WaitProgress,
    WaitReply,
)
from agentwire_tui.protocol.server import Peer
from agentwire_tui.triggers.syntax import BadPattern, parse

_CHECK_SECONDS = 0.1
_MOST_TARGETS = 200
MOST_WAITS = 1000  # of one client
_FAULT = Verdict("failed", "the engine met a fault; `agentwire-tui doctor` names its log")


class ScriptingFeature(Feature):
    """Runs each wait as a task that ends with its client."""

    def __init__(self, context: EngineContext, session_files: SessionFilesFeature, turns: TurnMerger) -> None:
        super().__init__(context)
        self._session_files = session_files
        self._turns = TurnHistory(context, turns)
        self._tasks: defaultdict[Peer, TaskSet] = defaultdict(TaskSet)

    def add_requests(self, router: Router) -> None:
        router.add_with_peer(WaitFor, self._wait_for)
        router.add_with_peer(AwaitReply, self._await_reply)
        router.add(FindPanes, self._find_panes)
        router.add(ReadPane, self._read_pane)

    async def start(self) -> None:
        self.context.events.emitted.subscribe(self._turns.on_event)

    def client_left(self, peer: Peer) -> None:
        if tasks := self._tasks.pop(peer, None):
            tasks.cancel()

    async def forget(self, recordings: Sequence[str] | None) -> None:
        for pane in self.context.panes.by_id.values():
            if recordings is None or pane.output.recording in recordings:
                self._turns.forget(pane)

    async def close(self) -> None:
        """Tells the waiting clients that the engine was stopped. After a crash they would start another."""
        for peer, tasks in list(self._tasks.items()):
            await tasks.close()
            if peer not in self.context.events.subscribers:
                peer.send(Stopping(type="stopping", time=time.time()))

    async def _wait_for(self, request: WaitFor, peer: Peer) -> WaitReply:
        context, pattern = self.context, request.pattern
        if pattern is not None:
            check_pattern(pattern)
        self._check_room(peer)
        panes = await self._panes_named(request.targets)
        if own := next((pane for pane in panes if pane.id == request.from_pane), None):
            raise Refused(f"{own.listed.mention} is this command's own pane, so it would wait for itself")
        waits: list[Wait] = []
        for pane in panes:
            state = StateWait(pane, request.until or "idle", context, self._turns)
            waits.append(
                MatchWait(pane, pattern, context.events, state if request.until else None)
                if pattern
                else state
            )
        # A new engine has yet to learn who prints, and whose session file says that it works.
        await asyncio.gather(
            context.panes.wait_for_first_output(), *map(self._session_files.recent_turns, panes)
        )
        return await self._begin(waits, peer)

    async def _await_reply(self, request: AwaitReply, peer: Peer) -> WaitReply:
        self._check_room(peer)
        if (queued := self.context.delivery.messages.by_id.get(request.id)) is None:
            raise Refused(f"there is no message {request.id[:40]!r}; `agentwire-tui queue` lists them")
        if not queued.message.agent:
            raise Refused(f"message {request.id} is not for an agent, so it starts no turn")
        pane = self.context.panes.by_recording(queued.recording) or await self.context.find_pane(queued.pane)
        if pane.output.recording != queued.recording:
            raise Refused(f"{queued.label} has closed")
        return await self._begin([ReplyWait(pane, queued, self._turns, self._session_files)], peer)

    async def _find_panes(self, request: FindPanes) -> FoundPanesReply:
        return {"panes": [pane.id for pane in await self._panes_named(request.targets)]}

    async def _read_pane(self, request: ReadPane) -> PaneTextReply:
        if request.lines is not None and not 1 <= request.lines <= MOST_LINES:
            raise Refused(f"`lines` must be between 1 and {MOST_LINES}")
        return {
            "lines": await last_lines(
                self.context, await self.context.find_pane(request.target), request.lines
            )
        }

    async def _panes_named(self, targets: Sequence[str]) -> list[WatchedPane]:
        if not (0 < len(targets) <= _MOST_TARGETS and all(isinstance(target, str) for target in targets)):
            raise Refused(f"`targets` must be a list of 1 to {_MOST_TARGETS} names")
        await self.context.find_pane(targets[0])
        await self.context.panes.settle()
        return list(dict.fromkeys(map(self.context.panes.addressed_by, targets)))

    def _check_room(self, peer: Peer) -> None:
        if len(self._tasks[peer]) >= MOST_WAITS:
            raise Refused(f"a client may have at most {MOST_WAITS} waits")

    async def _begin(self, waits: Sequence[Wait], peer: Peer) -> WaitReply:
        """Checks each wait once, and follows it from there. The tasks start after the reply has gone out."""
        verdicts = await asyncio.gather(*map(self._check, waits))
        for wait, verdict in zip(waits, verdicts, strict=True):
            task = self._tasks[peer].spawn(self._follow(wait, verdict, peer))
            task.add_done_callback(lambda _, wait=wait: wait.close())  # type: ignore[misc]
        return {"waits": list(map(_progress, waits, verdicts))}

    async def _follow(self, wait: Wait, told: Verdict, peer: Peer) -> None:
        while told.status == "waiting":
            await asyncio.sleep(_CHECK_SECONDS)
            if (verdict := await self._check(wait)) != told:
                peer.send(_progress(wait, told := verdict))

    async def _check(self, wait: Wait) -> Verdict:
        with self.context.faults.guard("checking a wait"):
            return await wait.check()
        return _FAULT


def _progress(wait: Wait, verdict: Verdict) -> WaitProgress:
    status, reason, text = verdict
    return WaitProgress(
        type="wait",
        time=time.time(),
        pane=wait.pane.id,
        name=wait.pane.listed.name,
        status=status,
        reason=reason,
        text=text,
    )


def check_pattern(pattern: str) -> None:
    if not pattern:
        raise Refused("the pattern is empty")
    try:
        parse(pattern)
    except BadPattern as error:
        raise Refused(f"the pattern is invalid: {error}") from None
