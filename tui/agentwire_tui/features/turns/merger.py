"""Reports each finished turn once, whether the screen, a hook or both tell of it."""

import asyncio
import contextlib
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary, WeakSet

from agentwire_tui.delivery.screen_check import NotTyped
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.features.session_files.conversation import SessionTurn
from agentwire_tui.features.session_files.feature import SessionFilesFeature
from agentwire_tui.features.turns.report import TurnReport
from agentwire_tui.features.turns.turn_tracker import TurnEnd, TurnTracker, last_turn_in
from agentwire_tui.protocol.turns import Turn
from agentwire_tui.text.line_key import line_key
from agentwire_tui.tmux.server import TmuxError
from agentwire_tui.watching.frame import Frame

_REST_SECONDS = 0.7
_RECHECK_SECONDS = 0.1
_CATCH_UP_SECONDS = 1.0
# How long a turn from the screen waits for its hook, once that agent is known to have one.
_HOOK_SECONDS = 3.0
_WRITING_SECONDS = 0.3  # by which a session file may be behind the screen
_SAME_TURN_SECONDS = 15.0
_MOST_RECENT = 50
_REPORT_SECONDS = 5.0  # from the end of a turn to its event, with all of the waits above


class SeenMessage(NamedTuple):
    """A message to an agent, whoever typed it."""

    time: float  # when it first showed, which is the `began` of its turn
    text: str  # only its start, if it is from the screen


@dataclass(eq=False)
class _RecentTurn:
    """A turn that one source has told of, and another still may."""

    report: TurnReport
    at: float
    sources: set[str]
    published: bool = True
    began: float | None = None
    is_whole: bool = False  # its reply is from a hook or a session file


@dataclass
class _TrackedPane:
    """A pane in which an agent runs, with the tracker of its turns."""

    agent: str
    tracker: TurnTracker
    confirming: bool = False
    since: float = field(default_factory=time.monotonic)
    began: float | None = None  # of the latest turn, as a time of day
    reported_prompt: str = ""  # of the last turn that was published
    messages: deque[SeenMessage] = field(default_factory=lambda: deque(maxlen=_MOST_RECENT))


class TurnMerger:
    """Keeps the last seconds' turns, so that a second source's report of one is not published again."""

    def __init__(
        self,
        context: EngineContext,
        session_files: SessionFilesFeature,
        store_turn: Callable[[TurnReport], Awaitable[bool]],
    ) -> None:
        self._context, self._session_files = context, session_files
        self._store_turn = store_turn
        self._tracked: WeakKeyDictionary[WatchedPane, _TrackedPane] = WeakKeyDictionary()
        self._recent: deque[_RecentTurn] = deque(maxlen=_MOST_RECENT)
        self._unreported: WeakSet[_RecentTurn] = WeakSet()  # whose event is still to come
        self._agents_with_hook: set[str | None] = set()

    def on_frame(self, pane: WatchedPane, frame: Frame) -> None:
        """Lets the pane's tracker see the frame, and starts to confirm a turn that seems to have ended."""
        screen_state = frame.screen_state
        if not screen_state.agent:
            if self._tracked and not pane.status.agent:
                self._tracked.pop(pane, None)
            return
        tracked = self._tracked.get(pane)
        if tracked is None or tracked.agent != screen_state.agent:
            tracked = self._tracked[pane] = _TrackedPane(
                screen_state.agent, TurnTracker(pane.output.catching_up)
            )
        tracker = tracked.tracker
        was_in_turn, messages_seen = tracker.in_turn, tracker.messages_seen
        self._on_turn_ended(pane, tracked, tracker.observe(frame, time.monotonic()))
        if tracker.messages_seen > messages_seen:
            tracked.began = time.time()
            tracked.messages.append(SeenMessage(tracked.began, tracker.prompt))
        elif tracker.in_turn and not was_in_turn:
            tracked.began = time.time()
        if tracker.resting and not tracked.confirming:
            tracked.confirming = True
            self._context.tasks.spawn(self._confirm(pane, tracked))

    def is_in_turn(self, pane: WatchedPane) -> bool:
        """Whether the pane has shown the start of a turn, and not yet its end."""
        return pane in self._tracked and self._tracked[pane].tracker.in_turn

    def messages_seen(self, pane: WatchedPane) -> Sequence[SeenMessage]:
        """Returns the latest messages that the agent has shown, oldest first."""
        return self._tracked[pane].messages if pane in self._tracked else ()

    def is_reporting(self, pane: WatchedPane) -> bool:
        """Whether a turn seems to have ended in the pane, and its event is still to come."""
        is_idle = pane.event is not None and pane.event["state"] == "idle"
        return (is_idle and pane in self._tracked and self._tracked[pane].tracker.resting) or any(
            seen.report.recording == pane.output.recording for seen in self._unreported
        )

    async def wait_until_reported(self, pane: WatchedPane) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_REPORT_SECONDS):
                while self.is_reporting(pane):
                    await asyncio.sleep(_RECHECK_SECONDS)

    def unreported_turn_on_screen(self, pane: WatchedPane) -> TurnReport | None:
        """Returns the turn that the pane shows, if that had ended before the pane was watched."""
        tracked = self._tracked.get(pane)
        ending = last_turn_in(pane.reader.frame) if tracked and tracked.began is None else None
        return TurnReport("screen", prompt=ending.prompt, answer=ending.answer).cleaned() if ending else None

    async def add_report(self, report: TurnReport, pane: WatchedPane | None) -> bool:
        """Takes a hook's report, and returns whether the turn is stored. Pass `pane` only if it is surely
        that one.
        """
        report = report.cleaned()
        if pane:
            await _caught_up(pane)
            report = _with_pane(report, pane)
            self._agents_with_hook.add(report.agent)
        tracked = self._tracked.get(pane) if pane else None
        seen = self._same_turn(report, in_turn=bool(tracked and tracked.tracker.in_turn))
        if tracked and report.prompt in ("", tracked.reported_prompt):
            # Claude Code may call its hook before it has written the turn's message to its file.
            shown = seen.report if seen else TurnReport("screen", prompt=tracked.tracker.prompt).cleaned()
            if not line_key(report.prompt).startswith(line_key(shown.prompt)):
                report = replace(report, prompt=shown.prompt)
        if seen is None:
            self._recent.append(seen := _RecentTurn(report, time.monotonic(), {"screen"}, published=False))
            if tracked:
                seen.began = tracked.began if tracked.tracker.in_turn else None
                tracked.tracker.claim()
        seen.sources.add(report.source)
        if not seen.published:
            seen.report, seen.is_whole = report, True
        return await self._publish(seen)

    async def shows(self, pane: WatchedPane, report: TurnReport) -> bool:
        """Whether the turn has ended in this pane. Another tmux server may have the same id and label."""
        await _caught_up(pane)
        tracked, now = self._tracked.get(pane), time.monotonic()
        if tracked and not (
            tracked.tracker.in_turn
            or any(seen.report.recording == pane.output.recording for seen in self._fresh())
            or (pane.output.catching_up and now - tracked.since < _SAME_TURN_SECONDS)
        ):
            return False
        try:
            screen = await pane.terminal().capture()
        except (TmuxError, NotTyped, OSError):
            return False
        return report.shows_in("\n".join(screen.rows))

    async def close(self) -> None:
        """Publishes the turns that still wait for their hook."""
        for seen in list(self._recent):
            await self._publish(seen)

    async def _confirm(self, pane: WatchedPane, tracked: _TrackedPane) -> None:
        """Ends the turn if the agent stays idle. A moment of idleness may be a flicker."""
        tracker = tracked.tracker
        while tracker.resting and self._context.panes.by_id.get(pane.id) is pane:
            await asyncio.sleep(max(_RECHECK_SECONDS, tracker.rests_since + _REST_SECONDS - time.monotonic()))
            await _caught_up(pane)
            has_lasted = tracker.resting and time.monotonic() - tracker.rests_since >= _REST_SECONDS
            works = pane.session_facts.is_working or pane.status.state(printing=False) == "working"
            if has_lasted and not (pane.reader.holds_frame or works):
                self._on_turn_ended(pane, tracked, tracker.end())
        tracked.confirming = False

    def _on_turn_ended(self, pane: WatchedPane, tracked: _TrackedPane, ending: TurnEnd | None) -> None:
        if ending and not ending.claimed:
            report = _with_pane(
                TurnReport("screen", prompt=ending.prompt, answer=ending.answer).cleaned(), pane
            )
            seen = _RecentTurn(report, time.monotonic(), {"screen"}, published=False, began=tracked.began)
            self._recent.append(seen)
            self._unreported.add(seen)
            self._context.tasks.spawn(self._publish_unless_hooked(seen, pane, ending.may_be_resumed))

    async def _publish_unless_hooked(
        self, seen: _RecentTurn, pane: WatchedPane, may_be_resumed: bool
    ) -> None:
        """Publishes a turn from the screen, with its whole reply if the session file has that."""
        shown = seen.report
        turn = _turn_in_file(shown, await self._session_files.recent_turns(pane))
        if turn is None and pane.session_facts.has_files:
            await asyncio.sleep(_WRITING_SECONDS)
            turn = _turn_in_file(shown, await self._session_files.recent_turns(pane))
        has_failed = turn is not None and (turn.hit_limit or turn.is_refused)
        if has_failed or (may_be_resumed and await self._is_resumed(pane, shown.reply, seen.began or 0)):
            seen.published = True
            self._unreported.discard(seen)
        elif turn and seen.report is shown:
            seen.report, seen.is_whole = shown.with_markdown(turn.prompt, turn.reply), True
        if seen.report.agent in self._agents_with_hook:
            await asyncio.sleep(_HOOK_SECONDS)
        await self._publish(seen)

    async def _is_resumed(self, pane: WatchedPane, reply: str, began: float) -> bool:
        """Whether the turn is only the end of an old conversation, which the agent has drawn again."""
        if not await self._session_files.is_history(pane, reply, began):
            return False
        await asyncio.sleep(_WRITING_SECONDS)  # a new turn may repeat an old one
        return await self._session_files.is_history(pane, reply, began)

    def _same_turn(self, report: TurnReport, in_turn: bool) -> _RecentTurn | None:
        """Returns the recent turn that another source has reported and that this report repeats."""
        for seen in self._fresh():
            other = seen.report
            is_same_pane = (other.recording, other.pane) == (report.recording, report.pane)
            if report.source in seen.sources or not is_same_pane:
                continue
            if other.source != "screen":
                if other.answer == report.answer:
                    return seen
            elif report.shows_in(f"{other.prompt}\n{other.reply}") or not in_turn:
                return seen
        return None

    def _fresh(self) -> list[_RecentTurn]:
        return [seen for seen in self._recent if time.monotonic() - seen.at < _SAME_TURN_SECONDS]

    async def _publish(self, seen: _RecentTurn) -> bool:
        if seen.published:
            return True
        seen.published, report = True, seen.report
        self._unreported.add(seen)
        try:
            stored = await self._store_turn(report)
        finally:
            self._unreported.discard(seen)
        pane = self._context.panes.by_recording(report.recording or "")
        if pane and pane in self._tracked:
            self._tracked[pane].reported_prompt = report.prompt
        self._context.events.emit(
            Turn(
                type="turn",
                time=time.time(),
                pane=report.pane,
                watched=report.recording is not None,
                label=report.label,
                name=pane.listed.name if pane else report.label,
                summary=report.summary,
                reply=report.reply,
                whole=seen.is_whole,
                began=seen.began,
                session=report.label.rpartition(":")[0] or report.label,
                agent=report.agent,
                source=report.source,
                prompt=report.prompt,
                question=report.question,
                context=report.context,
            )
        )
        return stored


def _turn_in_file(shown: TurnReport, turns: Sequence[SessionTurn]) -> SessionTurn | None:
    """Returns the latest of the turns that has the prompt or the answer of the one on the screen."""
    asked = line_key(shown.prompt)
    # The same words may have been sent before, and that turn's reply is not this one's.
    with_prompt = [turn for turn in turns if asked and line_key(turn.prompt).startswith(asked)]
    for turn in reversed(turns):
        has_prompt = bool(with_prompt) and turn is with_prompt[-1]
        if turn.hit_limit and (has_prompt or turn is turns[-1]):
            return turn
        if turn.is_refused and has_prompt:
            return turn
        if turn.reply and (has_prompt or TurnReport("screen", answer=turn.reply).shows_in(shown.reply)):
            return turn
    return None


def _with_pane(report: TurnReport, pane: WatchedPane) -> TurnReport:
    on_main = pane.branch in (None, "main", "master")
    return replace(
        report,
        pane=pane.id,
        label=pane.listed.label,
        recording=pane.output.recording,
        agent=pane.status.agent or report.agent,
        context=report.context or (Path(pane.listed.folder).name if on_main else pane.branch or ""),
    )


async def _caught_up(pane: WatchedPane) -> None:
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(pane.caught_up(), _CATCH_UP_SECONDS)
