"""Reads one pane: turns its output into lines for the scanner, and into frames for its owner.

It is pure. It starts no process and has no clock of its own, so the engine, `wrap` and the lab's replay all
get the same result from the same output. docs/dev/watching.md describes how the parts fit together.
"""

import codecs
import re
from collections.abc import Callable
from math import inf

from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.bookmarks.resuming import Resumption
from agentwire_tui.mirror.mirror import Mirror
from agentwire_tui.mirror.seed import Seed
from agentwire_tui.text.escapes import (
    ALTERNATE_SCREEN,
    CLEAR,
    COMMAND_ACCEPTED,
    DRAWS_NOTHING,
    KEYS_RETURNED,
    KEYS_TAKEN,
    PAINT,
    has_paint,
    split_cut_off,
)
from agentwire_tui.text.line_key import line_key
from agentwire_tui.text.screen import Screen
from agentwire_tui.text.stream import LineStream, styled_lines
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.watching.frame import Frame
from agentwire_tui.watching.frame_reader import FrameReader, Program
from agentwire_tui.watching.lines.line import LiveLine
from agentwire_tui.watching.lines.scanner import QUIET_SECONDS, Scanner
from agentwire_tui.watching.painted_output import PaintedOutput
from agentwire_tui.watching.screen.shown_lines import cursor_line
from agentwire_tui.watching.stream_lane import StreamLane

# A program that has left its cursor at the end of the text for this long is not about to repaint.
_PLAIN_AGAIN_SECONDS = 0.1
_LEAVES_STREAM = re.compile(f"{CLEAR.pattern}|{PAINT.pattern}")
_CHANGES_PROGRAM = re.compile(
    f"{ALTERNATE_SCREEN.pattern}|{re.escape(KEYS_TAKEN)}|{re.escape(KEYS_RETURNED)}"
)
# A plain program can print a menu too.
_MENU_HINT = re.compile(r"[☐❯›]|\n[ │]*(?:● )?2\. ")
_MENU_SECONDS, _MENU_AFTER_FLOOD_SECONDS, _FLOOD_CHARACTERS = 0.015, 0.04, 2048
# It erases the screen, or opens a frame at the top left in order to overwrite every cell.
_REPAINTS_SCREEN = re.compile(rf"{CLEAR.pattern}|\x1b\[H\x1b\[2K|\x1b\[\?2026h\x1b\[\?25l\x1b\[1;1H")
_REPAINT_SECONDS = 0.5  # after a resize, at the latest
_IGNORED_PROGRAM_SECONDS = 0.15
_MOST_UNREAD = 1 << 20
_OPEN_SEQUENCE_SECONDS = 5.0  # as in tmux


class PaneReader:
    """Chooses the lane for each part of a pane's output.

    Call `begin` once, `feed` with the output, and `tick` at `deadline`. A pane whose output cannot be had is
    given to `show_capture` instead, at each `capture_due`.
    """

    def __init__(
        self,
        scanner: Scanner,
        mirror: Mirror,
        read_screen: Callable[[Screen], ScreenState],
        on_frame: Callable[[Frame], None],
        ask_for_program: Callable[[], None] | None = None,
    ) -> None:
        """`ask_for_program` is called when another program may have the pane. `set_program` must follow."""
        self.scanner, self.mirror = scanner, mirror
        self._frames = FrameReader(scanner, mirror, read_screen, on_frame, self.doubt_program)
        self._painted = PaintedOutput(self._frames, mirror, self._start_flood)
        self.status = self._frames.status
        self.has_output = True  # else captures are all there is
        self.painted_at = -inf
        self._ask_for_program = ask_for_program
        self._program_known_at = -inf
        self._stream_lane: StreamLane | None = None
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._cut_off = ""  # an escape sequence that the last output has begun
        self._unread = ""  # output that waits until it is known whose it is
        self._is_flood = False  # the stream lane was entered without a pause, so this may be one tall frame
        self._menu_due = self._shrink_at = inf
        self._smaller_size: tuple[int, int] | None = None  # the pane's, while its mirror has yet to shrink

    @property
    def frame(self) -> Frame:
        """The last frame."""
        return self._frames.frame

    @property
    def program(self) -> Program:
        return self._frames.program

    @property
    def awaits_program(self) -> bool:
        return self._frames.awaits_program

    @property
    def is_streaming(self) -> bool:
        return self._stream_lane is not None

    @property
    def is_behind(self) -> bool:
        """Whether some of the output has yet to be read, or the last frame to be confirmed."""
        return self.awaits_program or self._frames.is_behind or self._menu_due < inf

    @property
    def plans_look(self) -> bool:
        """Whether the screen is to be read again even if nothing more is printed."""
        return self._frames.read_at < inf

    @property
    def is_full(self) -> bool:
        """Whether so much output waits for `set_program` that no more should be fed."""
        return len(self._unread) > _MOST_UNREAD

    @property
    def is_spinning(self) -> bool:
        """Whether an agent is at work, and its last frame has been read."""
        return self._frames.is_spinning

    @property
    def is_mid_frame(self) -> bool:
        """Whether the mirror may show half a frame."""
        return self._frames.timing.due < inf

    @property
    def holds_frame(self) -> bool:
        """Whether the last frame's lines wait until it is known that it is no old page."""
        return self._frames.lane.held is not None

    @property
    def deadline(self) -> float:
        """When `tick` must be called next."""
        deadline = min(self.scanner.deadline, self._menu_due, self._shrink_at)
        if self.awaits_program:
            return deadline
        if self._stream_lane:
            deadline = min(deadline, self._stream_lane.deadline)
        return min(deadline, self._plain_again_at, self._frames.deadline(self.has_output))

    @property
    def capture_due(self) -> float:
        return inf if self.has_output or self.awaits_program else self._frames.look_at

    @property
    def history_wanted(self) -> int:
        """How many rows of history the next capture needs."""
        return self._frames.history_wanted()

    def begin(
        self,
        seed: Seed,
        program: Program,
        now: float,
        earlier: Resumption | None = None,
        before_hits: Callable[[], None] = lambda: None,
    ) -> None:
        """Reads the pane as it is when its output begins to be fed.

        All that a new pane shows is output. Give `earlier` for an old one: nothing that it shows then fires.
        `before_hits` is called once `status` is known.
        """
        self._frames.program = program
        screen = self._frames.begin(seed, now, earlier, self.has_output, before_hits)
        if self._can_stream and (place := cursor_line(screen)):
            self._enter_stream(*place)

    def feed(self, data: bytes, now: float) -> None:
        frames = self._frames
        frames.is_old = False
        frames.activity.note_output(now)
        if frames.is_spinning and not (self._cut_off or self._unread) and DRAWS_NOTHING.fullmatch(data):
            frames.draw_nothing(data, now)
            return
        if self._stream_lane and (styled := styled_lines(data)):
            start, block, end = styled
            self._feed_text(data[:start], now)
            if self._stream_lane:
                self.mirror.write_plain(data[start:end])
                self._stream_lane.add_lines(block, now)
                self._note_plain(block, now)
            data = data[end if self._stream_lane else start :]
        self._feed_text(data, now)

    def tick(self, now: float) -> None:
        if self._smaller_size and self._shrink_at <= now:
            self._set_size(self._smaller_size, now)
        if self._menu_due <= now:
            self._menu_due = inf
            self.look(now)
        if not self.awaits_program:
            if self._stream_lane and self._stream_lane.deadline <= now:
                self._stream_lane.fall_quiet(now)
            if self.has_output and self._frames.read_at <= now:
                self._read_mirror(now)
            if self._plain_again_at <= now and (place := self._frames.cursor_at_end):
                self._enter_stream(*place[1:])
        self.scanner.tick(now)
        self._frames.tick(now, self.has_output)

    def with_activity(self, screen_state: ScreenState) -> ScreenState:
        """Returns the state of a capture of this moment, with the work that only the frames have shown."""
        return self._frames.activity.applied_to(screen_state)

    def look(self, when: float) -> None:
        """Has the screen read at this time, even if nothing is printed."""
        self._frames.look(when)

    def resize(self, width: int, height: int, now: float) -> None:
        """Takes a new size. The output that follows is drawn for it, or soon will be."""
        if (width, height) == (self._smaller_size or self.mirror.size) or not self.has_output:
            return
        # A full-screen agent has frames on their way that are drawn for the old size. A smaller mirror would
        # mix up their rows, so it shrinks only when the agent begins to repaint its whole screen.
        larger = max(width, self.mirror.size[0]), max(height, self.mirror.size[1])
        if self._frames.screen_state.is_agent and self._frames.is_alternate and larger != (width, height):
            self._set_size(larger, now)
            self._smaller_size, self._shrink_at = (width, height), now + _REPAINT_SECONDS
        else:
            self._set_size((width, height), now)

    def doubt_program(self) -> None:
        """Notes that another program may have the pane. Painted output waits until `set_program`."""
        if self._ask_for_program:
            self._frames.awaits_program = True
            self._ask_for_program()

    def set_program(self, program: Program, now: float) -> None:
        """Says which program has the pane now, and reads the output that has waited for that."""
        self._frames.program, self._program_known_at = program, now
        if self.awaits_program:
            self._frames.awaits_program = False
            self.look(now)
            self._read_unread(now)

    def set_matcher(self, matcher: Matcher, now: float, is_quiet: bool) -> None:
        """Switches to other triggers. A new persistent one is shown what is on the screen already."""
        known = {trigger.pattern for trigger in self.scanner.matcher.persistent}
        self.scanner.matcher = matcher
        self.scanner.blocks.adopt(matcher, self.scanner.next_number)
        self._frames.persistent_matches.adopt()
        if any(trigger.pattern not in known for trigger in matcher.persistent):
            if is_quiet:  # a busy pane soon refills the window by itself
                self._leave_stream(now)
            self.look(now)

    def pause_status(self, is_typing: Callable[[], bool]) -> None:
        """Keeps `status` as it is while `is_typing`, since the screen then passes through steps of ours."""
        self._frames.is_typing = is_typing

    def prompt_answered(self, now: float) -> None:
        """Closes the dialog at once, without waiting for a frame that shows it gone."""
        self.status.answered()
        self._frames.follow_dialog(now)

    def erased_lines(self) -> set[int]:
        """Returns the numbers of the recorded lines that have lately been painted over."""
        window = self._frames.lane.transcript.window
        return {line.number for line in window if line.number is not None and line.gone_since is not None}

    def forget(self) -> int:
        """Leaves out what the cursor's line holds, as the recording is erased. Returns the next number."""
        if line := self._stream_lane.line if self._stream_lane else self._frames.lane.cursor_line:
            line.omitted = line_key(self.scanner.redacted(line))
            line.number, line.recorded, line.fired_on = None, None, False
        self.scanner.blocks.forget()
        # The lab puts tmux's history before a recording that begins with line 0.
        self.scanner.next_number = max(1, self.scanner.next_number)
        return self.scanner.next_number

    def skip_gap(self, now: float) -> None:
        """Notes that some output was dropped, so the mirror may be wrong."""
        self._cut_off, self.painted_at = "", now
        self._frames.activity.forget_report()
        self.scanner.blocks.add_break()
        self.mirror.end_open_sequence()

    def reseed(self, seed: Seed, now: float) -> None:
        """Replaces the mirror's screen with tmux's. Call it only when no output is on its way."""
        self._leave_stream(now)
        self._smaller_size, self._shrink_at = None, inf
        self._frames.reseed(seed, now)

    def lose_output(self, now: float) -> None:
        """Reads what is left of the output, and goes on with captures."""
        self._finish_output(now)
        self._leave_stream(now)
        self.has_output = self._painted.has_moved_on = False
        self._smaller_size, self._shrink_at = None, inf
        self._frames.lane.lose_place()
        self._frames.activity.forget_report()
        self.look(now)

    def show_capture(self, screen: Screen, now: float) -> None:
        """Reads a capture of a pane whose output cannot be had."""
        self._frames.read_capture(screen, now)

    def regain_output(self, seed: Seed, now: float) -> None:
        """Reads the capture at which the output begins again, whose history has what was printed before."""
        self._frames.read_last_capture(seed.screen, now)
        self.has_output, self._cut_off = True, ""
        self._frames.continue_from(seed)

    def end(self, now: float, pane_closed: bool = False) -> None:
        """Stops waiting for anything, as no more output will come."""
        self._finish_output(now)
        self._frames.take_held()
        self.scanner.settle_all(now)
        self.scanner.search_blocks(now)
        self.scanner.blocks.settle()
        if pane_closed:
            self._frames.persistent_matches.end()

    @property
    def _can_stream(self) -> bool:
        frames = self._frames
        screen_state = frames.screen_state
        is_plain = not (screen_state.is_agent or screen_state.ignored or frames.is_alternate)
        return self.has_output and is_plain and not frames.lane.exit_reprint.text

    @property
    def _plain_again_at(self) -> float:
        at_end = self._frames.cursor_at_end
        return at_end[0] + _PLAIN_AGAIN_SECONDS if at_end and self._can_stream else inf

    def _set_size(self, size: tuple[int, int], now: float) -> None:
        self._smaller_size, self._shrink_at = None, inf
        if size == self.mirror.size:
            return
        if self._stream_lane:
            self._stream_lane.stream.width = size[0]
        else:
            self._frames.read_change(now, is_last_chance=True)
        self._frames.resize(*size)
        self.painted_at = now
        if not self._stream_lane or self.status.shows_dialog:
            self.look(now + QUIET_SECONDS)

    def _finish_output(self, now: float) -> None:
        ask, self._ask_for_program = self._ask_for_program, None
        self._frames.awaits_program = False
        self._read_unread(now)
        if self._stream_lane:
            self._stream_lane.fall_quiet(now)
        elif self.has_output:
            self._frames.read_mirror(now, is_whole=True)
        self._ask_for_program = ask

    def _feed_text(self, data: bytes, now: float) -> None:
        lane = self._stream_lane
        is_plain = lane and not has_paint(self._cut_off.encode() + data)
        text, self._cut_off = split_cut_off(self._cut_off + self._decode(data))
        if lane and is_plain:
            self._feed_stream(lane, text, self._frames.suggestions.blank_output(text), now)
            return
        if self._smaller_size and (repaint := _REPAINTS_SCREEN.search(text)):
            self._unread += text[: repaint.start()]
            self._read_unread(now)
            self._set_size(self._smaller_size, now)
            text = text[repaint.start() :]
        self._unread += text
        frames = self._frames
        if not lane and now - self.painted_at > _OPEN_SEQUENCE_SECONDS:
            self.mirror.end_open_sequence()
        # Only its end gives away an ignored program that shares the screen with its shell.
        may_have_ended = frames.screen_state.ignored and not (frames.is_alternate or self.awaits_program)
        if may_have_ended and now - self._program_known_at > _IGNORED_PROGRAM_SECONDS:
            self.doubt_program()
        self._read_unread(now)

    def _read_unread(self, now: float) -> None:
        """Gives each stretch of the output to its lane, up to where the program in doubt took over."""
        text, self._unread, frames = self._unread, "", self._frames
        is_shell = not (frames.screen_state.is_agent or frames.is_alternate)
        blanked = frames.suggestions.blank_output(text) if is_shell else text
        done, last_change = 0, None
        while done < len(text):
            if lane := self._stream_lane:
                paint = _LEAVES_STREAM.search(text, done)
                end = paint.start() if paint else len(text)
                self._feed_stream(lane, text[done:end], blanked[done:end], now)
                done = end
                if paint:
                    self._leave_stream(now)
                continue
            if self.awaits_program:
                if last_change is None:
                    last_change = max((found.end() for found in _CHANGES_PROGRAM.finditer(text)), default=0)
                if done >= last_change:
                    self._unread = text[done:]
                    return
            done, self.painted_at = self._painted.read(text, done, now), now
        if not (self._stream_lane or self.awaits_program):
            frames.output_paused(now, is_cut_off=bool(self._cut_off))

    def _feed_stream(self, lane: StreamLane, text: str, without_suggestions: str, now: float) -> None:
        self.mirror.write_plain(text)
        lane.feed(without_suggestions, now)
        self._note_plain(without_suggestions, now)

    def _note_plain(self, text: str, now: float) -> None:
        ends_line = not self._is_flood and "\n" in text
        self._painted.has_moved_on |= ends_line or COMMAND_ACCEPTED in text[-_FLOOD_CHARACTERS:]
        has_hint = _MENU_HINT.search(text, max(0, len(text) - _FLOOD_CHARACTERS))
        if len(text) > _FLOOD_CHARACTERS and (has_hint or self._menu_due < inf):
            self._menu_due = now + _MENU_AFTER_FLOOD_SECONDS  # a program that asks has stopped printing
        elif has_hint or self.status.shows_dialog:
            self._menu_due = min(self._menu_due, now + _MENU_SECONDS)

    def _start_flood(self, at_line_start: bool, now: float) -> bool:
        """Changes to the stream lane, as plain lines have filled the screen. Returns whether it could."""
        # Within a sequence, what looked like text is an image or another long string.
        if not self._can_stream or self.mirror.emulator.is_within_sequence:
            return False
        self._frames.read_mirror(now, is_whole=True)
        at_end = self._frames.cursor_at_end
        if not (self._can_stream and (at_end or at_line_start)):
            return False
        self._enter_stream(*(at_end[1:] if at_end else ("", 0)), is_flood=True)
        return True

    def _read_mirror(self, now: float) -> None:
        if self._stream_lane and self._frames.look_beside_stream(now):
            return
        self._leave_stream(now)
        self._frames.read_mirror(now)

    def _enter_stream(self, text: str, column: int, is_flood: bool = False) -> None:
        """Goes on from the cursor's line, which has this text."""
        stream = LineStream(self.mirror.size[0])
        stream.resume(text, column)
        line = self._frames.release_line(text)
        line = line if line.text or not text else LiveLine.old(text)
        self._stream_lane = StreamLane(self.scanner, self._frames.persistent_matches, stream, line)
        self._is_flood = is_flood

    def _leave_stream(self, now: float) -> None:
        if lane := self._stream_lane:
            lane.fall_quiet(now)
            self._stream_lane = None
            self._frames.take_over(lane.recent_lines, lane.line, now)
