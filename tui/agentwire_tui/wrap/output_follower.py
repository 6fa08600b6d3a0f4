"""Follows the agent's output behind the passthrough: its screen, its state and its relay commands."""

import asyncio
import logging
import time
from collections.abc import Sequence
from itertools import dropwhile, takewhile
from math import inf

from agentwire_tui.agents.profile import Profile
from agentwire_tui.agents.screen_state import ScreenState, read_screen
from agentwire_tui.base.topic import Topic
from agentwire_tui.mirror.emulator import Emulator
from agentwire_tui.mirror.mirror import HISTORY_ROWS, Mirror
from agentwire_tui.mirror.seed import blank_seed
from agentwire_tui.text.screen import Screen
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.watching.clock import ReaderClock
from agentwire_tui.watching.frame import Frame, FrameLine
from agentwire_tui.watching.frame_reader import Program
from agentwire_tui.watching.lines.scanner import Scanner
from agentwire_tui.watching.reader import PaneReader
from agentwire_tui.wrap.child import ChildProcess
from agentwire_tui.wrap.flood_skipper import FloodSkipper
from agentwire_tui.wrap.idle_detector import IdleDetector, shows_suggestion
from agentwire_tui.wrap.non_blocking_writer import NonBlockingWriter
from agentwire_tui.wrap.passthrough import Passthrough
from agentwire_tui.wrap.relay_commands import LONGEST_FENCE_LINES, TRIGGER, RelayCommands

KEPT_HISTORY_ROWS = 5000
_SLICE, _GATHER_SECONDS = 1 << 16, 0.004
# A flood that is being thinned costs little, and mostly by interrupting the thread that copies it.
_FLOOD_SLICE, _FLOOD_GATHER_SECONDS = 1 << 21, 0.04
_HALF_DRAWN_SECONDS = 2.0
_RESOLVE_SECONDS = 0.2
_FLOOD_BYTES, _FLOOD_ENDS_SECONDS = 2048, 0.1
_SLICES_PER_SCREEN = 16

log = logging.getLogger(__name__)


class OutputFollower:
    """Feeds the agent's output to the emulator, the idle detector and the finder of relay commands."""

    def __init__(
        self,
        child: ChildProcess,
        profiles: Sequence[Profile],
        idle_detector: IdleDetector,
        commands: RelayCommands,
        log_file: NonBlockingWriter | None,
    ) -> None:
        self._child, self.profiles, self.idle_detector, self.commands = (
            child,
            profiles,
            idle_detector,
            commands,
        )
        self._loop = asyncio.get_running_loop()
        self.passthrough = Passthrough(
            child.master, log_file, lambda: self._loop.call_soon_threadsafe(self._process_backlog_soon)
        )
        self.output_read: Topic[[memoryview, bool]] = Topic()  # the bytes, and whether a gap is before them
        self.screen_state = ScreenState()
        self.last_agent: str | None = None
        self.agent_appeared_at = float("-inf")
        self._gaps: dict[int, int] = {}
        self._conversation_at = -inf  # when a frame last showed one
        self._on_screen: list[int] = []  # the numbers of the agent's lines that show
        self.size = child.size
        seed = blank_seed(self.size)
        self._reader = PaneReader(
            Scanner(Matcher([TRIGGER], lambda _, problem: log.warning(problem)), commands),
            Mirror(seed, KEPT_HISTORY_ROWS, defers=False),
            self.read,
            self._on_frame,
        )
        self._clock = ReaderClock(self._reader, before_tick=lambda: None, after_tick=self._on_timer)
        self._reader.begin(seed, Program(), self._loop.time())
        self._skipper = FloodSkipper(LONGEST_FENCE_LINES, KEPT_HISTORY_ROWS + child.size[1])
        self._flood_ends = 0.0
        self._release_timer: asyncio.TimerHandle | None = None
        self._slice_scheduled = self._was_pending = False

    @property
    def emulator(self) -> Emulator:
        return self._reader.mirror.emulator

    @property
    def silent_for(self) -> float:
        return time.monotonic() - self.passthrough.printed_at

    def current_screen(self, history: int = HISTORY_ROWS) -> Screen:
        """Returns the screen, which shows exactly the output that `output_read` has published."""
        for _ in range(_SLICES_PER_SCREEN):
            self._process_slice()
        self._feed(self._skipper.release())
        return self.emulator.screen(history, self._child.command)

    def read(self, screen: Screen) -> ScreenState:
        script = self._child.script_under(screen.command)
        self.screen_state = self._reader.with_activity(
            read_screen(self.profiles, screen, self.screen_state, script)
        )
        if self.screen_state.agent not in (None, self.last_agent):
            self.last_agent, self.agent_appeared_at = self.screen_state.agent, time.monotonic()
        return self.screen_state

    def is_idle(self, screen: Screen) -> bool:
        """Whether the program waits for input.

        A profile decides if there is one: an agent that asks is silent too.
        """
        if shows_suggestion(screen):
            return False
        if (screen_state := self.read(screen)).is_agent or screen_state.dialog:
            return screen_state.state == "idle"
        return self.idle_detector.is_idle(self.silent_for, screen.width)

    def resize(self, width: int, height: int) -> None:
        self.current_screen(0)
        self.size = width, height
        self._reader.resize(width, height, self._loop.time())
        self._skipper.last_lines = KEPT_HISTORY_ROWS + height
        self._clock.schedule()

    def finish(self) -> None:
        """Reads the rest of the output once the agent has ended, because its last words may be a command."""
        while self.passthrough.has_backlog:
            self._process_slice()
        self._feed(self._skipper.release())
        self._reader.end(self._loop.time())
        self.commands.unmeasured = ()
        self._resolve_commands(ended=True)

    def _process_backlog_soon(self) -> None:
        """Schedules the next slice.

        A flood comes in small reads, which cost less when they are taken together.
        """
        seconds = _FLOOD_GATHER_SECONDS if self._skipper.is_holding else _GATHER_SECONDS
        self._loop.call_later(seconds, self._process_backlog)

    def _process_backlog(self, is_scheduled: bool = False) -> None:
        """Processes the output a slice at a time, so that a flood leaves room for the sockets."""
        self._slice_scheduled &= not is_scheduled
        self._process_slice()
        if self.passthrough.has_backlog and not self._slice_scheduled:
            self._slice_scheduled = True
            self._loop.call_soon(self._process_backlog, True)

    def _process_slice(self) -> None:
        data, after_gap = self.passthrough.take(_FLOOD_SLICE if self._skipper.is_holding else _SLICE)
        if not data:
            return
        now = self._loop.time()
        if after_gap:
            log.warning("the agent prints faster than its output can be searched; some was skipped")
            self._feed(self._skipper.release())
            self._reader.skip_gap(now)
        self.idle_detector.feed(data)
        for start in range(0, len(data), _SLICE):
            self.output_read.publish(memoryview(data)[start : start + _SLICE], after_gap and not start)
        if len(data) > _FLOOD_BYTES:
            self._flood_ends = now + _FLOOD_ENDS_SECONDS
        was_holding = self._skipper.is_holding
        self._feed(self._skipper.feed(data))
        if self._skipper.is_holding and not was_holding:
            self._release_after_flood()

    def _release_after_flood(self) -> None:
        if self._release_timer:
            self._release_timer.cancel()
        if self._skipper.is_holding and self._loop.time() < self._flood_ends:
            self._release_timer = self._loop.call_at(self._flood_ends, self._release_after_flood)
        else:
            self._feed(self._skipper.release())

    def _feed(self, data: bytes) -> None:
        if data:
            now = self._loop.time()
            self._reader.set_program(Program(self._child.command), now)
            self._reader.feed(data, now)
            self._resolve_commands()

    def _on_frame(self, frame: Frame) -> None:
        now = self._loop.time()
        if frame.conversation is not None:
            self._conversation_at = now
        # A half-drawn frame may show no conversation, and then confirms no gap.
        if frame.conversation is not None or now - self._conversation_at > _HALF_DRAWN_SECONDS:
            self.commands.unmeasured = ()
        elif self.commands.unmeasured:
            self._reader.look(now + _RESOLVE_SECONDS)
        if frame.conversation is not None or not frame.screen_state.is_agent:
            self._on_screen = [line.number for line in frame.conversation or () if line.number is not None]
        self._was_pending = bool(self.commands.pending)
        if self._was_pending and frame.conversation is not None:
            self._measure_gaps(frame.conversation, frame.screen)

    def _measure_gaps(self, lines: Sequence[FrameLine], screen: Screen) -> None:
        """Counts the blank rows after each line.

        Only what two frames agree on counts, since one may be half drawn.
        """
        gaps = _blank_rows_after(lines, screen, self.screen_state.state == "idle")
        self.commands.gaps.update(gaps.items() & self._gaps.items())
        self.commands.unmeasured = {number for number, _ in gaps.items() - self._gaps.items()}
        if self.commands.unmeasured:
            self._reader.look(self._loop.time() + _RESOLVE_SECONDS)
        self._gaps = gaps

    def _resolve_commands(self, ended: bool = False) -> None:
        reader, is_pending = self._reader, bool(self.commands.pending)
        self.commands.on_screen = self._on_screen if is_pending else []
        writing = (self.screen_state.state == "working" or reader.holds_frame) and not reader.is_streaming
        in_a_line = not self.screen_state.is_agent and self.emulator.cursor[0] > 0
        self.commands.resolve(reader.erased_lines() if is_pending else set(), writing, in_a_line, ended)
        self._was_pending = bool(self.commands.pending)
        self._clock.schedule(self._loop.time() + _RESOLVE_SECONDS if self._was_pending else inf)

    def _on_timer(self) -> None:
        """Resolves the commands.

        A line that has just fallen quiet may be one, whose gaps have yet to be measured.
        """
        if self.commands.pending and not self._was_pending and self.screen_state.agent:
            self._reader.look(now := self._loop.time())
            self._reader.tick(now)
        self._resolve_commands()


def _blank_rows_after(lines: Sequence[FrameLine], screen: Screen, turn_is_over: bool) -> dict[int, int]:
    """Returns the blank rows after each line, by its number. Those that end a running turn do not count."""
    gaps = {}
    for line, end in zip(lines, [*(line.shown.row for line in lines[1:]), None], strict=False):
        if line.number is not None and (turn_is_over or end is not None):
            below = dropwhile(str.strip, screen.rows[line.shown.row : end])
            # A tip may be drawn in the midst of the blank rows that end a turn.
            rows = takewhile(lambda row: not row.strip(), below) if end else below
            gaps[line.number] = sum(not row.strip() for row in rows)
    return gaps
