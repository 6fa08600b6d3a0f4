"""Tells a conversation that an agent has resumed from new output, so that it fires nothing.

An agent can resume one as it starts, and after a slash command or a picker. From then until the user's next
message, hits on its lines are held, and its prose is looked for in the history of the session files.
"""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable
from math import inf
from typing import NamedTuple

from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.text.line_key import line_key
from agentwire_tui.watching.screen.line_kinds import line_kinds

_COMPARED_LINES = 12
_QUIET_SECONDS, _LONGEST_DRAWING_SECONDS = 0.2, 2.0
_LONGEST_CHECK_SECONDS = 5.0


class _SuspectLines(NamedTuple):
    """The held lines that may be resumed."""

    prose: list[str]  # the keys of the last ones
    end: int  # the number after them


class ResumeCheck:
    """Holds and releases one pane's hits."""

    def __init__(
        self,
        pane: WatchedPane,
        is_history: Callable[[list[str], float], Awaitable[bool]],
        on_resumed: Callable[[], None],
    ) -> None:
        """`is_history` says whether lines with these keys were written before that time, and not since."""
        self._pane, self._scanner = pane, pane.reader.scanner
        self._is_history, self._on_resumed = is_history, on_resumed
        self._is_expected = True
        self._is_only_possible = False  # it is expected for a sign that any message may follow too
        self._expected_at = 0.0
        self._suspect = _SuspectLines([], 0)
        self._checking: asyncio.Task[None] | None = None

    def follow(self, screen_state: ScreenState, is_idle: bool) -> None:
        """Holds hits ahead of a slash command or a picker: the conversation can be in the very next frame."""
        if is_idle and (screen_state.is_unfamiliar or screen_state.draft.startswith("/")):
            is_only_possible = self._is_only_possible or not self._is_expected
            self.expect()
            self._is_only_possible = is_only_possible
        elif self._is_only_possible and screen_state.state == "working":
            self.expect_no_more()

    def expect(self) -> None:
        """Holds the hits on the lines that follow."""
        self._is_expected, self._is_only_possible, self._expected_at = True, False, time.time()
        self._scanner.held.first_line = min(self._scanner.held.first_line, self._scanner.next_number)

    def expect_until_work(self) -> None:
        """Holds hits, if it does, only until the agent is seen at work."""
        self._is_only_possible = self._is_expected

    def expect_no_more(self) -> None:
        self._is_expected = self._is_only_possible = False
        self.check()

    def check(self) -> None:
        """Releases the held hits, at once unless there is prose among their lines. Call it after a frame."""
        held = self._scanner.held
        if held.first_line == inf:
            return
        if self._is_expected and not self._pane.output.catching_up:
            if held.holds_plain and self._pane.reader.frame.conversation is None:
                return
            if prose := self._held_prose():
                self._suspect = _SuspectLines(prose, self._scanner.next_number)
                self._checking = self._checking or asyncio.create_task(self._check_history())
        if not self._checking:
            self._release(old_end=0)

    def close(self) -> None:
        if self._checking:
            self._checking.cancel()
        self._is_expected = False
        self._release(old_end=0)

    async def _check_history(self) -> None:
        old_end = 0
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_LONGEST_CHECK_SECONDS):
                    old_end = await self._end_of_history()
        finally:
            self._checking = None
        self._release(old_end)
        if old_end:
            self._on_resumed()

    async def _end_of_history(self) -> int:
        """Returns the number of the line after the resumed ones, or 0 if the lines are new."""
        is_old = await self._is_history(self._suspect.prose, self._expected_at)
        if not is_old and self._pane.screen_state.state == "working":
            self._is_expected = False
            return 0
        # A long conversation takes many frames. A reply that repeats an old one is in its file after this.
        until, judged = time.monotonic() + _LONGEST_DRAWING_SECONDS, None
        while judged != self._suspect and time.monotonic() < until:
            judged = self._suspect
            await asyncio.sleep(_QUIET_SECONDS)
        prose, end = self._suspect
        return end if await self._is_history(prose, self._expected_at) else 0

    def _held_prose(self) -> list[str]:
        frame = self._pane.reader.frame
        if self._scanner.held.holds_plain and (profile := frame.screen_state.profile):
            shown = [line.shown for line in frame.conversation or ()]
            kinds = zip(shown, line_kinds(profile, shown, None), strict=True)
            return [line_key(line.text) for line, kind in kinds if kind == "prose"][-_COMPARED_LINES:]
        lines = self._scanner.twins.screen_lines(self._scanner.held.first_line).values()
        return [line.key for line in lines if line.kind == "prose"][-_COMPARED_LINES:]

    def _release(self, old_end: int) -> None:
        end = self._scanner.next_number
        old = range(self._scanner.held.first_agent_line(end), old_end)
        self._scanner.release_held(end if self._is_expected else inf, old)
