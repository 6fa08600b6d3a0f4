"""Chooses a pane's lane from its bytes, and says when its screen should be captured."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf

from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.text.escapes import (
    ALTERNATE_SCREEN,
    CLEAR,
    COMMAND_ACCEPTED,
    KEYS_RETURNED,
    KEYS_TAKEN,
    PAINT,
    has_paint,
    split_cut_off,
)
from agentwire_tui.text.screen import Screen
from agentwire_tui.text.stream import LineStream, as_terminal_shows, styled_lines
from agentwire_tui.triggers.persistent import WINDOW_LINES
from agentwire_tui.watching.drawing import Drawing
from agentwire_tui.watching.line import LiveLine, line_key
from agentwire_tui.watching.persistent_matches import PersistentMatches
from agentwire_tui.watching.plain_runs import PlainRuns
from agentwire_tui.watching.resuming import Resumption
from agentwire_tui.watching.scanner import Scanner
from agentwire_tui.watching.screen_lane import CaptureOutcome, Drawn, ScreenLane
from agentwire_tui.watching.scrollback import MARK_ROWS
from agentwire_tui.watching.stream_lane import StreamLane
from agentwire_tui.watching.suggestions import Suggestions
from agentwire_tui.watching.ticks import TickFilter
from agentwire_tui.watching.views import cursor_line

WHOLE_HISTORY = 1_000_000
# A dialog can be taller than its screen.
DIALOG_HISTORY_ROWS = 200
# Below the 0.2 s for which Claude Code shows a command.
LAZY_SECONDS = 0.15
IGNORED_SECONDS = 1.0
# After this silence, a capture and the bytes are known to have reached the same point.
IN_STEP_SECONDS = 0.1
_SECOND_LOOK_SECONDS = 0.015
_FLOOD_CHARACTERS, _FLOOD_PAUSE_SECONDS = 2048, 0.04
_SPARE_ROWS = MARK_ROWS + 24
_PAINT_OR_CLEAR = re.compile(f"{CLEAR.pattern}|{PAINT.pattern}|{re.escape(KEYS_RETURNED)}")
# A plain program can print a menu too.
_MENU_HINT = re.compile(r"[☐❯›]|\n[ │]*(?:● )?2\. ")


def on_the_beat(now: float, interval: float) -> float:
    """The next time that all panes share, so that one tmux call captures them together."""
    return (now // interval + 1) * interval


@dataclass(frozen=True)
class FirstLook:
    """A pane at the very moment from which its bytes will be fed."""

    screen: Screen
    screen_state: ScreenState
    behind: Sequence[str] = ()  # what the alternate screen hides
    ignored: bool = False


class Lanes:
    """Call `feed` with output, `tick` at `deadline`, and capture the pane for `show` at `capture_due`."""

    def __init__(self, scanner: Scanner) -> None:
        self.scanner = scanner
        self.presence = PersistentMatches(scanner)
        self.screen_lane = ScreenLane(scanner, self.presence)
        self.capture_due: float | None = None
        self.capturing = False
        self.tapped = True  # else there are no bytes, and captures are all there is
        self.owes_capture = False  # of lines from just before the bytes resumed
        self.program_changed = False  # as far as the bytes can tell
        self._stream_lane: StreamLane | None = None
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._cut_off = ""
        self._ticks = TickFilter()
        self._suggestions = Suggestions()
        self._runs = PlainRuns()
        self._drawing = Drawing()
        self._size = (80, 24)
        self._alternate = self._agent = self._ignored = False
        self._moved_on = False  # since the last paint, so that a clear is no repaint
        self._flooded = False
        self._menu_due: float | None = None
        self._in_step: tuple[float, str, int] | None = None  # when, the cursor's line, and its column

    @property
    def streaming(self) -> bool:
        return self._stream_lane is not None

    @property
    def lags(self) -> bool:
        """The transcript lacks what the last capture showed, until that frame is known to be no old page."""
        return self.screen_lane.held is not None

    @property
    def _history_wanted(self) -> int:
        searched = WINDOW_LINES - self._size[1] if self.presence.needed else 0
        return (
            0
            if self._alternate
            else min(max(self._drawing.scrolled_rows + _SPARE_ROWS, searched), WHOLE_HISTORY)
        )

    @property
    def deadline(self) -> float | None:
        times = (
            self.scanner.deadline,
            None if self._screen_is_behind else self.presence.deadline,
            None if self._screen_is_behind else self.scanner.notes.deadline,
            self._stream_lane.deadline if self._stream_lane else None,
            self._in_step[0] if self._in_step else None,
            self._menu_due,
        )
        return min((time for time in times if time is not None), default=None)

    def history_for(self, screen_state: ScreenState | None) -> int:
        """How many rows of history the next capture needs, after this reading."""
        plain = screen_state is None or screen_state.state in ("idle", "working")
        return max(self._history_wanted, 0 if plain else DIALOG_HISTORY_ROWS)

    def begin(self, first: FirstLook, now: float, fire: bool, earlier: Resumption | None = None) -> None:
        """`earlier` is for a pane that may have been recorded before. Nothing that it shows then fires."""
        first = replace(first, screen=self._suggestions.blank_screen(first.screen, first.screen_state))
        self._note(first.screen, first.screen_state, first.ignored)
        self.screen_lane.begin_behind(first.behind, first.screen, fire, earlier)
        if first.ignored:
            self.screen_lane.begin_ignored(first.screen, now)
            if earlier:
                earlier.is_complete = first.screen.alternate
        else:
            self.screen_lane.begin(first.screen, first.screen_state, now, fire, earlier)
        if place := self._place_for_stream(first.screen):
            self._enter_stream(*place)

    def forget(self) -> int:
        """The recording is erased, so go on without what the cursor's line holds. Returns the next number."""
        if line := self._stream_lane.line if self._stream_lane else self.screen_lane.cursor_line:
            line.omitted = line_key(self.scanner.redacted(line))
            line.number, line.recorded, line.fired_on = None, None, False
        # The lab puts tmux's history before a recording that begins with line 0.
        self.scanner.next_number = max(1, self.scanner.next_number)
        return self.scanner.next_number

    def expect_gap(self, now: float) -> None:
        """Bytes may be missed from here on, so the next capture is the authority."""
        self._leave_stream(now)
        self._runs, self._cut_off, self._in_step = PlainRuns(), "", None
        self._moved_on = False
        self._drawing.expect_gap(now)
        self.look(now)

    def resize(self, width: int, height: int) -> None:
        self._size = (width, height)
        if self._stream_lane:
            self._stream_lane.stream.width = width

    def look(self, when: float) -> None:
        self.capture_due = when if self.capture_due is None else min(when, self.capture_due)

    def feed(self, data: bytes, now: float) -> None:
        if self._stream_lane and (styled := styled_lines(data)):
            start, block, end = styled
            self._feed_any(data[:start], now)
            if self._stream_lane:
                self._stream_lane.add_lines(block, now)
                self._note_plain(block, now)
            data = data[end if self._stream_lane else start :]
        self._feed_any(data, now)

    def _feed_any(self, data: bytes, now: float) -> None:
        is_plain = self.streaming and not has_paint(self._cut_off.encode() + data)
        text, self._cut_off = split_cut_off(self._cut_off + self._decode(data))
        self._in_step, self._drawing.since.output = None, True
        if not (self._agent or self._alternate):
            text = self._suggestions.blank_output(text)
        if self._stream_lane and is_plain:
            self._feed_stream(self._stream_lane, text, now)
            return
        self._drawing.follow_frames(text, now)
        if (self._agent or self._alternate) and not ALTERNATE_SCREEN.search(text):
            self._skim(text)
        else:
            self._feed_mixed(text, now)
        if not self._stream_lane:
            hidden = self._ignored and self._alternate
            urgent = not hidden and (self._ticks.has_new_text(text, now) or self.lags)
            self.look(now if urgent else on_the_beat(now, IGNORED_SECONDS if hidden else LAZY_SECONDS))

    def capture_requested(self) -> None:
        self.capturing = True

    def capture_started(self) -> None:
        self.capture_due, self.capturing = None, True
        self._drawing.capture_started()
        self._runs.capture_started()

    def capture_failed(self, retry_at: float) -> None:
        self.capturing = False
        self.look(retry_at)

    def judge_held(self, screen: Screen, screen_state: ScreenState, now: float) -> bool:
        """Whether a held frame was taken. Call it before `show` to see that frame's lines on their own."""
        return not self._drawing.spoils_capture(now) and self.screen_lane.judge_held(
            screen, screen_state, now
        )

    def show(self, screen: Screen, screen_state: ScreenState, now: float, ignored: bool) -> None:
        """Feed the output that has arrived meanwhile first: the capture may already hold it."""
        self.capturing = False
        screen = self._suggestions.blank_screen(screen, screen_state)
        if self._stream_lane and (screen_state.agent or ignored):
            self.expect_gap(now)
        if self._stream_lane:
            return
        if self._drawing.spoils_capture(now):
            self.look(now)
            return
        self.judge_held(screen, screen_state, now)
        if ignored and screen.alternate:
            self._note(screen, screen_state, ignored)
            return
        self._drawing.cleared |= not self.tapped and self.screen_lane.suggests_clear(screen, screen_state)
        outcome = self.screen_lane.take(screen, screen_state, now, self._drawn(screen, now), ignored)
        self._note(screen, screen_state, ignored)
        if outcome is CaptureOutcome.NEEDS_HISTORY:
            self._drawing.scrolled_rows = 8 * (screen.top + _SPARE_ROWS)
            self.look(now)
        elif outcome is CaptureOutcome.LOOK_AGAIN:
            self.look(now + _SECOND_LOOK_SECONDS)
        elif held := self.screen_lane.held:
            self.look(now if self._drawing.since.output else held.until)
        elif outcome is CaptureOutcome.AHEAD:
            self._drawing.capture_was_ahead(now)
            self.look(now + _SECOND_LOOK_SECONDS)
        elif outcome is CaptureOutcome.TAKEN:
            self._drawing.capture_taken()
            self.owes_capture = False
            place = None if self._drawing.since.output else self._place_for_stream(screen)
            self._runs.capture_taken(
                self.screen_lane.added if not screen.alternate else (), place is not None
            )
            if place:
                self._in_step = (now + IN_STEP_SECONDS, *place)

    def tick(self, now: float) -> None:
        if self._in_step and self._in_step[0] <= now:
            self._enter_stream(*self._in_step[1:])
        if self._stream_lane and (self._stream_lane.deadline or inf) <= now:
            self._stream_lane.fall_quiet(now)
        if self._menu_due and self._menu_due <= now:
            self._menu_due = None
            self.look(now)
        self.scanner.tick(now)
        if not self._screen_is_behind:
            self.presence.tick(now)
            self.scanner.notes.tick(self.scanner.next_number, now)

    def end(self, now: float) -> None:
        """No more output or captures will come, so nothing is waited for any longer."""
        self.screen_lane.take_held()
        if not self._stream_lane and self._tracks_runs:
            self._enter_stream_without_capture(now)
        if self._stream_lane:
            self._stream_lane.fall_quiet(now)
        self.scanner.settle_all(now)

    @property
    def _screen_is_behind(self) -> bool:
        return not self._stream_lane and (self.capturing or self.capture_due is not None)

    @property
    def _tracks_runs(self) -> bool:
        return not (self._agent or self._alternate or self._ignored or self.screen_lane.departure.text)

    def _drawn(self, screen: Screen, now: float) -> Drawn:
        """A capture that is ahead of the bytes may hide a clear, or lines that the bytes would give again."""
        if not self.tapped or self._ignored or self._drawing.trusts_captures(now):
            return Drawn(self._drawing.cleared)
        if self._alternate and not (screen.alternate or self._agent):
            return Drawn(self._drawing.cleared, lines=0)  # the bytes have not left the alternate screen yet
        return self._drawing.at_most(counts_lines=self._tracks_runs)

    def _feed_stream(self, lane: StreamLane, text: str, now: float) -> None:
        lane.feed(text, now)
        self._note_plain(text, now)

    def _note_plain(self, text: str, now: float) -> None:
        self._moved_on |= not self._flooded and "\n" in text
        has_hint = _MENU_HINT.search(text, max(0, len(text) - 2000))
        if len(text) > _FLOOD_CHARACTERS and (has_hint or self._menu_due):
            self._menu_due = now + _FLOOD_PAUSE_SECONDS  # a program that asks has stopped printing
        elif has_hint and not self._menu_due:
            self.look(now + _SECOND_LOOK_SECONDS)

    def _skim(self, text: str) -> None:
        self._drawing.count_rows(text, self._size[0])
        if CLEAR.search(text) and not self._alternate:
            self._drawing.clear()

    def _feed_mixed(self, text: str, now: float) -> None:
        done = 0
        for paint in _PAINT_OR_CLEAR.finditer(text):
            if paint.start() > done:
                self._feed_plain(text[done : paint.start()], now)
            if paint[0] in (KEYS_TAKEN, KEYS_RETURNED):
                self._hand_over_keys(paint[0] == KEYS_TAKEN, now)
            else:
                self._paint(paint[0], now)
            done = paint.end()
        self._feed_plain(text[done:], now)

    def _feed_plain(self, text: str, now: float) -> None:
        if self._stream_lane:
            self._feed_stream(self._stream_lane, text, now)
        else:
            self._drawing.count_rows(text, self._size[0])
        if not self._stream_lane and self._tracks_runs:
            self._runs.current += text
            if self._runs.overflows(*self._size):
                self._enter_stream_without_capture(now)
        self._moved_on |= COMMAND_ACCEPTED in text

    def _hand_over_keys(self, taken: bool, now: float) -> None:
        """Nothing is taken from the bytes until a capture has said whether this is a pager."""
        if self._alternate or not (taken or self._ignored):
            return
        self._leave_stream(now)
        self._runs.paint(KEYS_TAKEN)
        if self._tracks_runs:
            self._catch_up(now)
        self._ignored, self.program_changed, self._drawing.since.outdated = taken, True, True
        self.look(now)

    def _paint(self, sequence: str, now: float) -> None:
        self._leave_stream(now)
        self._runs.paint(sequence)
        self._drawing.since.lines_drawn += 1
        if switch := ALTERNATE_SCREEN.fullmatch(sequence):
            if self._tracks_runs:
                self._catch_up(now)
            self._alternate, self._ignored, self._drawing.since.switched_screens = (
                switch[1] == "h",
                False,
                True,
            )
            self.program_changed = True
            self.look(now)
        elif not self._alternate and CLEAR.fullmatch(sequence):
            self._clear(now)
        self._moved_on = False

    def _clear(self, now: float) -> None:
        if self._tracks_runs:
            self._catch_up(now)
        if self._moved_on and not self._agent:
            self.screen_lane.forget_screen(now)
            self._drawing.since.outdated = True
        self._drawing.clear()

    def _catch_up(self, now: float) -> tuple[list[str], str]:
        unseen, rest = self._runs.take_unseen(self.screen_lane.main.showing, *self._size)
        self._drawing.since.outdated |= any(unseen)
        return self.screen_lane.add_unseen(unseen, now), rest

    def _enter_stream_without_capture(self, now: float) -> None:
        if self.owes_capture:
            self.owes_capture = False
            self.scanner.sink.warn("printed too fast while it was tapped anew; a few lines may be missed")
        self.scanner.settle_all(now, but=self.screen_lane.cursor_line)
        lines, rest = self._catch_up(now)
        if lines:
            self.presence.add_lines("\n".join(lines), now)
        line = self.screen_lane.release_line(as_terminal_shows(rest.partition("\n")[0], self._size[0]))
        self.screen_lane.lose_place()
        self._start_stream(LineStream(self._size[0]), line, flooded=True).feed(rest, now)

    def _enter_stream(self, text: str, column: int) -> None:
        stream = LineStream(self._size[0])
        stream.resume(text, column)
        line = self.screen_lane.release_line(text)
        self._start_stream(stream, line if line.text else LiveLine.old(text), flooded=False)

    def _start_stream(self, stream: LineStream, line: LiveLine, flooded: bool) -> StreamLane:
        self._stream_lane = StreamLane(self.scanner, self.presence, stream, line)
        self._runs, self._in_step, self._flooded = PlainRuns(), None, flooded
        self._drawing.stream_started()
        return self._stream_lane

    def _leave_stream(self, now: float) -> None:
        if lane := self._stream_lane:
            lane.fall_quiet(now)
            self.screen_lane.rejoin(lane.recent_lines, lane.line)
            self._stream_lane, self._drawing.since.outdated = None, True

    def _place_for_stream(self, screen: Screen) -> tuple[str, int] | None:
        return cursor_line(screen) if self.tapped and self._tracks_runs else None

    def _note(self, screen: Screen, screen_state: ScreenState, ignored: bool) -> None:
        self._size = (screen.width, screen.height)
        self.program_changed |= self._agent and screen_state.agent is None
        self._agent, self._ignored = screen_state.agent is not None, ignored
        if not self._drawing.since.switched_screens:
            self._alternate = screen.alternate
