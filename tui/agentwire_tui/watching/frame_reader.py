"""Reads a pane's screen, from its mirror or from a capture, and makes a `Frame` of each picture."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple

from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.bookmarks.resuming import Resumption
from agentwire_tui.mirror.frame_timing import FrameTiming, on_the_beat
from agentwire_tui.mirror.mirror import HISTORY_ROWS, Mirror
from agentwire_tui.mirror.seed import Seed
from agentwire_tui.text.screen import Screen
from agentwire_tui.triggers.persistent import WINDOW_LINES
from agentwire_tui.triggers.text_origin import TextOrigin
from agentwire_tui.watching.activity import ActivityTracker
from agentwire_tui.watching.frame import Frame
from agentwire_tui.watching.lines.line import LiveLine
from agentwire_tui.watching.lines.persistent_matches import PersistentMatches
from agentwire_tui.watching.lines.scanner import Scanner
from agentwire_tui.watching.screen.lane import ScreenLane, ScreenOutcome
from agentwire_tui.watching.screen.layout import blanks_above_cursor
from agentwire_tui.watching.screen.line_kinds import dialog_kind
from agentwire_tui.watching.screen.scrollback import MARK_ROWS
from agentwire_tui.watching.screen.shown_lines import cursor_line
from agentwire_tui.watching.spinners import SpinnerFilter
from agentwire_tui.watching.status import BUSY_SECONDS, Status
from agentwire_tui.watching.stillness import Stillness
from agentwire_tui.watching.suggestions import Suggestions

# The rows above the new ones say whose those are, and where their line began.
_SPARE_ROWS = MARK_ROWS + 24
_SECOND_LOOK_SECONDS = 0.015
_WHILE_TYPING_SECONDS = 0.1
_UNKNOWN_SECONDS = 0.1  # longer than the blank between two repaints
_ERASE_HISTORY = "\x1b[3J"
_IGNORED_SECONDS = 1.0


class Program(NamedTuple):
    """What runs in a pane."""

    command: str = ""  # the leader of its foreground job
    foreground: tuple[str, ...] = ()  # all the programs of that job
    has_suspended_job: bool = False
    script: str = ""  # what the job runs, if its leader is only `node`, `npx` or the like


class FrameReader:
    """Gives each picture to the profiles, the screen lane and the status, in that order."""

    def __init__(
        self,
        scanner: Scanner,
        mirror: Mirror,
        read_screen: Callable[[Screen], ScreenState],
        on_frame: Callable[[Frame], None],
        doubt_program: Callable[[], None],
    ) -> None:
        self._scanner, self._mirror = scanner, mirror
        self._read_screen, self._on_frame, self.doubt_program = read_screen, on_frame, doubt_program
        self.persistent_matches = PersistentMatches(scanner)
        self.lane = ScreenLane(scanner, self.persistent_matches)
        self.status, self.timing, self.suggestions = Status(), FrameTiming(), Suggestions()
        self.activity = ActivityTracker()
        self.frame = Frame(Screen([""], *mirror.size), ScreenState())
        self.screen_state = ScreenState()
        self.program = Program()
        self.is_typing: Callable[[], bool] = lambda: False
        self.is_alternate = self.awaits_program = False
        self.is_old = False  # the pane has printed nothing since we came
        self.look_at = inf
        self.cursor_at_end: tuple[float, str, int] | None = None  # since when, its line, and its column
        self._drawn = 0  # characters, since the screen was last checked for a change
        self._sets_title = self._cleared = False
        self._last_seen: tuple[bytes, int] | None = None  # the mirror's text, and the size of its history
        self._spinner: SpinnerFilter | None = None
        self._stillness = Stillness()
        self._more_history = 0
        self._unknown_until: float | None = None
        self._dialog_id: str | None = None  # of the dialog whose text has been searched
        self._recorded_dialog_id: str | None = None  # of one that an earlier engine has recorded

    @property
    def is_behind(self) -> bool:
        return self.timing.due < inf or self.status.look_again is not None

    @property
    def read_at(self) -> float:
        """When the mirror is to be read next. Half a frame puts off any other reason to."""
        timing = self.timing
        return timing.due if timing.due < inf else min(timing.recheck_at, self.look_at)

    def deadline(self, has_output: bool) -> float:
        if not has_output:
            return inf
        if self.timing.due < inf:
            return self.timing.due
        return min(self.read_at, self.persistent_matches.deadline, self._scanner.notes.deadline)

    def tick(self, now: float, has_output: bool) -> None:
        if has_output and self.timing.due == inf:
            self._judge_waiting(now)

    def look(self, when: float) -> None:
        self.look_at = min(self.look_at, when)

    def history_wanted(self) -> int:
        searched = WINDOW_LINES - self.frame.screen.height if self.persistent_matches.needed else 0
        may_be_tall = self.screen_state.state not in ("idle", "working")
        return max(_SPARE_ROWS + self._more_history, searched, HISTORY_ROWS if may_be_tall else 0)

    def begin(
        self,
        seed: Seed,
        now: float,
        earlier: Resumption | None,
        has_output: bool,
        before_hits: Callable[[], None],
    ) -> Screen:
        """Reads the first capture, and returns it without a shell's suggestion."""
        self.is_old, self.is_alternate = earlier is not None, seed.screen.alternate
        screen_state = self.screen_state = self._read_screen(seed.screen)
        shown = screen_state.as_read(seed.screen)
        screen = self.suggestions.blank_screen(shown, screen_state)
        self.status.observe(screen_state, now, transcript_grows=False, first=True)
        before_hits()
        self.lane.begin(screen, screen_state, seed.main_screen, now, earlier)
        dialog = screen_state.dialog
        if earlier and dialog and earlier.has_dialog(dialog.id, self.lane.dialog_lines):
            self._recorded_dialog_id = dialog.id
        if has_output:
            self.continue_from(seed)
        # The frame is kept, and a history is large. But an agent's or a dialog's rows count from its start.
        has_rows = screen_state.is_agent or screen_state.on_screen
        shown = shown if has_rows else shown.with_history(HISTORY_ROWS)
        self._publish(Frame(shown, screen_state, self.lane.conversation), now)
        return screen

    def continue_from(self, seed: Seed) -> None:
        """Seeds the mirror with the capture that the lane has just taken."""
        self._mirror.reseed(seed)
        self.is_alternate, self._last_seen, self._spinner = seed.screen.alternate, None, None
        self.timing.is_open = False
        self.lane.mark_place(self._mirror.screen(MARK_ROWS))

    def reseed(self, seed: Seed, now: float) -> None:
        self.continue_from(seed)
        self.lane.expect_other_layout()
        self.read_mirror(now, is_whole=True)

    def resize(self, width: int, height: int) -> None:
        self._mirror.resize(width, height)
        self._last_seen = self._spinner = None

    def draw(self, text: str) -> None:
        if text:
            self._mirror.write(text)
            self._drawn += len(text)
            self.activity.read_output(text)
            self._sets_title |= "\x1b]" in text
            self.cursor_at_end = None

    def draw_nothing(self, data: bytes, now: float) -> None:
        """Takes a working agent's output that changes no cell. Only its title can then end the work."""
        emulator = self._mirror.emulator
        emulator.feed(data)
        if b"\a" in data and not (self._spinner and self._spinner.title_says_the_same(emulator.title)):
            self.look(now)

    @property
    def is_spinning(self) -> bool:
        """Whether an agent is at work, and its last frame has been read."""
        return self._spinner is not None and not (self._drawn or self.timing.is_open)

    def output_paused(self, now: float, is_cut_off: bool) -> None:
        """Reads what has been drawn, now or once the rest of its frame has had time to come."""
        if not self._drawn:
            return
        self.timing.output_paused(self._drawn, is_cut_off, now)
        if self.timing.due <= now:
            self.read_change(now, is_whole=False)

    def read_change(self, now: float, is_whole: bool = True, is_last_chance: bool = False) -> None:
        """Reads a frame, unless nothing that matters has changed or frames come too fast."""
        screen_state = self.screen_state
        # An alternate screen that comes and goes before its program is known may be an editor's.
        if not self._drawn or (self.awaits_program and self.is_alternate and not screen_state.is_agent):
            return
        if screen_state.ignored and self.is_alternate and self.frame.screen.alternate:
            self.timing.skip(until=on_the_beat(now, _IGNORED_SECONDS))
        elif not self.timing.allows_frame(now, is_last_chance):
            return
        elif (changed_rows := self._changed_rows(now)) != {}:
            if changed_rows and len(changed_rows) == 1 and self.frame.conversation:
                self.lane.search_newest_row(*changed_rows.popitem(), now)
            self.read_mirror(now, is_whole)
        self._drawn = 0

    def read_mirror(self, now: float, is_whole: bool = False) -> None:
        """Reads the mirror's screen. Unless it is known to be whole, one that seems torn is read again."""
        mirror = self._mirror
        if self.timing.due <= now and not is_whole:
            self.timing.is_open = False  # if the program has left a frame open, it has had time enough
        self.timing.frame_read(now)
        self._drawn, self.look_at, self._sets_title = 0, inf, False
        history_size = mirror.history_size
        scrolled = self.lane.rows_scrolled(history_size)
        outcome = ScreenOutcome.NEEDS_HISTORY
        while outcome is ScreenOutcome.NEEDS_HISTORY:
            screen = mirror.screen(scrolled + self.history_wanted(), self.program.command)
            outcome = self._take(screen, now, is_whole)
        self.is_alternate = screen.alternate
        if outcome is ScreenOutcome.TAKEN and (dropped := mirror.drop_old_history()):
            self.lane.shed_history(dropped)
            history_size -= dropped
        text = mirror.emulator.visible_text()
        is_settled = outcome in (ScreenOutcome.TAKEN, ScreenOutcome.SKIPPED)
        self._last_seen, self._spinner = (text, history_size) if is_settled else None, None
        screen_state = self.screen_state
        profile = None if self.activity.needs_every_frame else screen_state.profile_or_general
        if is_settled and profile and screen_state.state == "working":
            self._spinner = SpinnerFilter(text, screen, profile, self.lane.output)

    def read_capture(self, screen: Screen, now: float, is_whole: bool = False) -> ScreenOutcome:
        last = self.frame.screen.as_drawn
        self.is_old &= screen.styled_rows[screen.top :] == last.styled_rows[last.top :]
        self.look_at, self.is_alternate = inf, screen.alternate
        self.program = self.program._replace(command=screen.command)
        outcome = self._take(screen, now, is_whole, is_capture=True)
        if outcome is ScreenOutcome.NEEDS_HISTORY:
            self.look(now)
        self._judge_waiting(now)
        return outcome

    def read_last_capture(self, screen: Screen, now: float) -> None:
        """Reads a capture that no other will follow, with such history as it has."""
        if self.read_capture(screen, now, is_whole=True) is ScreenOutcome.NEEDS_HISTORY:
            self.lane.lose_place()
            self.read_capture(replace(screen, history_size=screen.top), now, is_whole=True)

    def look_beside_stream(self, now: float) -> bool:
        """Reads the screen of a pane in the stream lane. Returns False if it belongs in the screen lane."""
        self.look_at = inf
        screen = self._mirror.screen(self.history_wanted(), self.program.command)
        screen_state = self._read_screen(screen)
        if screen_state.is_agent or screen_state.ignored:
            return False
        self.screen_state = screen_state
        self._publish(Frame(screen, screen_state), now)
        return True

    def note_clear(self, now: float, is_repaint: bool) -> None:
        """Notes that the main screen was cleared. Unless that is a repaint, the same text is new again."""
        self._cleared, self._last_seen = True, None
        if self.screen_state.is_agent:
            return
        if not is_repaint:
            self.lane.forget_screen(now)
        # The history has been read, and may end in the first rows of a line whose rest has just been erased.
        self._mirror.write(_ERASE_HISTORY)
        self.lane.mark_place(self._mirror.screen())

    def release_line(self, text: str) -> LiveLine:
        """Hands the cursor's line, which now reads `text`, to the stream lane."""
        self.cursor_at_end, self._cleared = None, False
        self.timing.skip(until=inf)
        line = self.lane.release_line(text)
        if line.number is None:  # the screen lane has not recorded the blank lines above it
            self._scanner.notes.margin(self._scanner.next_number, blanks_above_cursor(self.frame.screen), 0)
        return line

    def take_over(self, plain_lines: Sequence[str], cursor_line: LiveLine, now: float) -> None:
        """Goes on from the stream lane, which has searched all that the mirror shows."""
        screen = self.suggestions.blank_screen(self._mirror.screen(_SPARE_ROWS), ScreenState())
        self.lane.take_over(plain_lines, cursor_line, screen, now)
        self._last_seen = None

    def take_held(self) -> None:
        if frame := self.lane.take_held():
            self._emit(frame)

    def follow_dialog(self, now: float) -> None:
        """Searches a dialog's text once, when the status has settled on it."""
        # With no profile, a trigger's pattern is the only way to tell one of an agent's dialogs from another.
        live = self.status.live if self.screen_state.unnamed else None
        dialog, lane = live.dialog if live else self.status.dialog, self.lane
        if self._dialog_id == (dialog.id if dialog else None):
            return
        if self._dialog_id is not None:
            lane.dialog_text.closed(now)
        self._dialog_id = dialog.id if dialog else None
        if dialog is None:
            return
        is_recorded, self._recorded_dialog_id = dialog.id == self._recorded_dialog_id, None
        if lines := live.lines if live else lane.dialog_lines:
            lane.dialog_text.opened(
                lines,
                TextOrigin("screen", dialog_kind(dialog)),
                lane.transcript.window,
                now,
                not self.is_old,
                record=not is_recorded,
            )
            if not is_recorded:
                self._scanner.notes.command(dialog, lines, self._scanner.next_number)
            self._scanner.search_blocks(now)

    def _changed_rows(self, now: float) -> dict[int, str] | None:
        """Returns the rows whose text has changed, but for a spinner's, or None if all must be read.

        If there are none, it plans a later look, for what only colours or the cursor say.
        """
        if self._last_seen is None:
            return None
        emulator, (last_text, last_history_size) = self._mirror.emulator, self._last_seen
        if emulator.history_size != last_history_size:
            return None
        text, spinner = emulator.visible_text(), self._spinner
        if self._sets_title and not (spinner and spinner.title_says_the_same(emulator.title)):
            return None
        self._sets_title = False
        if spinner is None:
            if text != last_text:
                return None
            self.timing.only_restyled(now)
            return {}
        if (changed_rows := spinner.changed_rows(text)) == {}:
            self.timing.only_spun(now)
        return changed_rows

    def _take(self, shown: Screen, now: float, is_whole: bool, is_capture: bool = False) -> ScreenOutcome:
        before, lane = self.screen_state, self.lane
        if not is_capture and self._stillness.is_moving(now):
            shown = replace(shown, is_moving=True)
        screen_state = self._read_screen(shown)
        self._stillness.frame_read(now, screen_state.look.is_put_off)
        self.look(self._stillness.due)
        shown = screen_state.as_read(shown)
        screen_state = self.screen_state = self.activity.observe(shown, screen_state, now)
        screen = self.suggestions.blank_screen(shown, screen_state)
        if held := lane.judge_held(screen, screen_state, now):
            self._emit(held)
        lane.exit_reprint.suspended = self.program.has_suspended_job
        self._cleared |= is_capture and lane.suggests_clear(screen, screen_state)
        outcome = lane.take(screen, screen_state, now, self._cleared, is_whole)
        self.cursor_at_end = None
        if lane.last_output_time == now and lane.conversation:
            self.activity.note_output_line(lane.conversation[-1].shown.text, screen_state, now)
        self.look(self.activity.look_at)
        self._follow_agent(before, now)
        if outcome is ScreenOutcome.NEEDS_HISTORY:
            self._more_history = 8 * (screen.top + _SPARE_ROWS)
            return outcome
        if outcome is ScreenOutcome.TAKEN:
            self._cleared, self._more_history = False, 0
            if not (screen_state.is_agent or is_capture) and (place := cursor_line(screen)):
                self.cursor_at_end = now, *place
        elif outcome is ScreenOutcome.LOOK_AGAIN:
            self.look(now + _SECOND_LOOK_SECONDS)
        elif lane.held:
            self.look(lane.held.until)
        conversation = lane.conversation if outcome is ScreenOutcome.TAKEN else None
        self._publish(Frame(shown, screen_state, conversation), now)
        return outcome

    def _follow_agent(self, before: ScreenState, now: float) -> None:
        """Doubts the program when an agent comes or goes, or stays unreadable as one that has left does."""
        if (self.screen_state.agent, self.screen_state.unnamed) != (before.agent, before.unnamed):
            self.doubt_program()
        if self.screen_state.state != "unknown":
            self._unknown_until = None
        elif self._unknown_until is None:
            self._unknown_until = now + _UNKNOWN_SECONDS
        elif self._unknown_until <= now:
            self._unknown_until = inf
            self.doubt_program()
        self.look(self._unknown_until or inf)

    def _publish(self, frame: Frame, now: float) -> None:
        """Brings the status up to date with the frame, and hands the frame to the owner."""
        if self.is_typing():
            self.look(now + _WHILE_TYPING_SECONDS)
        else:
            grows = now - self.lane.last_output_time < BUSY_SECONDS
            self.status.observe(frame.screen_state, now, grows)
            self.follow_dialog(now)
            if self.status.look_again is not None:
                self.look(self.status.look_again)
            elif grows and frame.screen_state.draft:
                self.look(now + BUSY_SECONDS)
        self._emit(frame)

    def _emit(self, frame: Frame) -> None:
        self.frame = frame
        self._on_frame(frame)

    def _judge_waiting(self, now: float) -> None:
        self.persistent_matches.tick(now)
        self._scanner.notes.tick(self._scanner.next_number, now)
