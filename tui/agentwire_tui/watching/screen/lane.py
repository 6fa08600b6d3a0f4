"""Finds the new and changed lines of a program that paints, by comparing each screen with those before."""

from collections.abc import Container, Sequence
from enum import Enum, auto
from itertools import dropwhile, takewhile
from math import inf

from agentwire_tui.agents.output import OutputLine, newest_line, output_lines, unchanged_lines
from agentwire_tui.agents.profile import Profile
from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.bookmarks.bookmark import ScreenText
from agentwire_tui.bookmarks.resuming import Resumed, Resumption
from agentwire_tui.text.line_key import line_key
from agentwire_tui.text.redact import NOTHING
from agentwire_tui.text.redact.lines import Carry, redact_lines
from agentwire_tui.text.screen import Screen, ShownLine
from agentwire_tui.triggers.persistent import WINDOW_LINES
from agentwire_tui.triggers.text_origin import PLAIN, TOOL_OUTPUT, TextOrigin
from agentwire_tui.watching.frame import Frame, FrameLine
from agentwire_tui.watching.lines.line import LiveLine
from agentwire_tui.watching.lines.persistent_matches import PersistentMatches
from agentwire_tui.watching.lines.scanner import Scanner
from agentwire_tui.watching.screen.dialog_text import DialogText
from agentwire_tui.watching.screen.edits import frame_lines, quiet_seconds, scan_edits
from agentwire_tui.watching.screen.exit_reprint_filter import ExitReprintFilter
from agentwire_tui.watching.screen.half_drawn import HalfDrawnCheck
from agentwire_tui.watching.screen.layout import changed_order, note_margins, numbers_of
from agentwire_tui.watching.screen.line_kinds import line_kinds, set_origins
from agentwire_tui.watching.screen.old_pages import OldPages
from agentwire_tui.watching.screen.old_text import as_block, record_missing, tie_to_recording
from agentwire_tui.watching.screen.paging import (
    HeldFrame,
    is_back_at_the_end,
    may_be_a_page,
    sign_may_be_late,
)
from agentwire_tui.watching.screen.relayout import Relayout
from agentwire_tui.watching.screen.scrollback import ScrollMark
from agentwire_tui.watching.screen.shown_lines import (
    agent_lines,
    from_last_copy,
    program_lines,
    rendered_lines,
    without_earlier_frames,
)
from agentwire_tui.watching.screen.transcript import Anchor, Transcript, TranscriptEdit, TranscriptView

_RECALLED_LINES = 300
_UNNAMED = "an agent with no profile"
_LONGEST_KEY_LINES = 200  # of a private key


class ScreenOutcome(Enum):
    """What the lane has done with a screen."""

    TAKEN = auto()
    SKIPPED = auto()  # an agent shows something other than its conversation
    LOOK_AGAIN = auto()  # it seems half drawn
    NEEDS_HISTORY = auto()  # more has scrolled away than it holds
    HELD = auto()  # until the next frame, or `held.until`


class ScreenLane:
    """Keeps a transcript of the main and of the alternate screen, and gives their edits to the scanner."""

    def __init__(self, scanner: Scanner, persistent_matches: PersistentMatches) -> None:
        self._scanner, self._persistent_matches = scanner, persistent_matches
        self.main, self._alternate = Transcript(), Transcript()
        self.transcript = self.main
        self.dialog_text = DialogText(scanner)
        self.output: Sequence[OutputLine] = ()
        self._output_of: tuple[Screen | None, Profile | None] = None, None
        self.conversation: tuple[FrameLine, ...] | None = None  # of the last screen that was taken
        self.last_output_time = float("-inf")
        self.held: HeldFrame | None = None
        self._old_pages = OldPages()
        self._screen_state = ScreenState(state="unknown")  # of the last screen that was taken
        self._mark: ScrollMark | None = None
        self._relayout, self._half_drawn = Relayout(), HalfDrawnCheck()
        self._agent: str | None = None
        self.exit_reprint = ExitReprintFilter()
        self._doubted = False
        self._added_early: LiveLine | None = None  # by `search_newest_row`, since the last frame
        self._request: LiveLine | None = None  # the user's message that opened the agent's turn
        self._erased_history = 0  # rows of the history that came before the last clear

    @property
    def cursor_line(self) -> LiveLine | None:
        last = next((line for line in reversed(self.main.window) if line.gone_since is None), None)
        return last if last and last.being_written else None

    @property
    def dialog_lines(self) -> list[str]:
        return [line.text for line in self.output if line.role == "dialog"]

    def begin(
        self,
        screen: Screen,
        screen_state: ScreenState,
        main_screen: Sequence[str],
        now: float,
        earlier: Resumption | None,
    ) -> None:
        """Takes the first capture, with all its history.

        With `earlier`, nothing fires, and only the lines that the recording lacks are recorded.
        """
        self._begin_hidden(main_screen, screen, earlier)
        if not screen_state.ignored:
            self._begin_visible(screen, screen_state, now, earlier)
            return
        self._relayout.set_size(screen)
        if not screen.alternate:
            self.main.absorb(TranscriptView(program_lines(screen, screen.top)), [], now)
            self._mark = ScrollMark(screen)
        if earlier:
            earlier.is_complete = screen.alternate

    def _begin_visible(
        self, screen: Screen, screen_state: ScreenState, now: float, earlier: Resumption | None
    ) -> None:
        fire = earlier is None
        self.transcript = self._alternate if screen.alternate else self.main
        self._relayout.set_size(screen)
        self._agent = _who(screen_state)
        lines = self._lines(screen, screen_state, 0)
        is_the_end = lines is not None and not screen_state.scrolled
        if lines is None:
            # Nothing of this can be told from old text later on, so it is all remembered as such.
            lines, fire = program_lines(screen, 0), False
        history = [shown.text for shown in lines if shown.in_history and not shown.echo]
        if history:
            self.transcript.remember(history)
        on_screen = [shown for shown in lines if not shown.in_history]
        edits = self.transcript.apply(TranscriptView(on_screen, same_top=True), [], now)
        self._set_origins(screen_state, edits)
        if earlier is None:
            block = as_block(history, from_agent=screen_state.is_agent)
            origin = TOOL_OUTPUT if screen_state.agent else PLAIN
            note_margins(self._scanner, [shown for shown in lines if shown.in_history and not shown.echo])
            carry = self._scanner.scan_block(block, fire=fire, origin=origin)[1] if history else NOTHING
            self._scan(edits, now, screen_state, fire, carry)
        else:
            text = ScreenText.of(lines, screen, screen_state.is_agent)
            if is_the_end or not earlier.knew_an_agent:
                resumed, earlier.is_complete = earlier.compare(text, screen), is_the_end
            else:
                resumed = [Resumed(is_new=False)] * len(text.lines)
            record_missing(self._scanner, text.lines[: len(history)], resumed, text.agent)
            carry = redact_lines("\n".join(history[-_LONGEST_KEY_LINES:]))[1]
            old = tie_to_recording(
                [edit.line for edit in edits], text.lines[len(history) :], resumed[len(history) :]
            )
            self._scan(edits, now, screen_state, False, carry, already_recorded=old)
        self._scanner.search_blocks(now)
        self._describe_conversation(screen_state, edits, known=set())
        self._remember_taken(screen, screen_state, now, cleared=False)

    def _begin_hidden(self, rows: Sequence[str], screen: Screen, earlier: Resumption | None) -> None:
        """Takes the main screen and its history, while the alternate screen hides them."""
        lines = [text.rstrip(" ") for text in rows if text.strip()]
        self.main.remember(lines)
        self.lose_place()
        if earlier and screen.alternate:
            text = ScreenText.behind(rows, screen)
            record_missing(self._scanner, text.lines, earlier.compare(text, screen), from_agent=False)
        elif lines:
            self._scanner.scan_block("\n".join(lines), fire=earlier is None)

    def take_over(
        self, plain_lines: Sequence[str], cursor_line: LiveLine, screen: Screen, now: float
    ) -> None:
        """Goes on from the stream lane, whose last lines were these, and which has left this screen."""
        main = self.transcript = self.main
        if plain_lines:
            end = self._scanner.next_number if cursor_line.number is None else cursor_line.number
            main.remember(plain_lines, end - len(plain_lines))
            main.recall(screen.height)
        if cursor_line.text.strip():
            main.window.append(cursor_line)
        view = TranscriptView(program_lines(screen, screen.top))
        main.absorb(view, main.align(view), now)
        main.retire(len(list(takewhile(lambda line: line.gone_since == now, main.window))))
        self._relayout.set_size(screen)
        self._mark = ScrollMark(screen)
        if len(plain_lines) > WINDOW_LINES:
            self._erased_history = 0

    def mark_place(self, screen: Screen) -> None:
        """Notes the same screen as the last, from a source that counts its history otherwise."""
        self._mark, self._erased_history = None if screen.alternate else ScrollMark(screen), 0
        if screen.alternate:
            self.lose_place()

    def lose_place(self) -> None:
        """Has the next screen placed by its text alone."""
        self._mark = None
        self.main.recall(_RECALLED_LINES - len(self.main.window))

    def expect_other_layout(self) -> None:
        """Notes that the next screen may show the old text in other places and other rows."""
        self._relayout.is_expected = True
        self.lose_place()

    def rows_scrolled(self, history_size: int) -> int:
        """Returns by how many rows the history has grown since the last screen that was taken."""
        return max(0, history_size - self._mark.history_size) if self._mark else 0

    def shed_history(self, rows: int) -> None:
        """Notes that this many of the oldest rows of the history were dropped."""
        self._erased_history = max(0, self._erased_history - rows)
        if self._mark:
            self._mark.shed(rows)

    def suggests_clear(self, screen: Screen, screen_state: ScreenState) -> bool:
        return self._mark is not None and self._mark.suggests_clear(screen, screen_state.is_agent)

    def release_line(self, text: str) -> LiveLine:
        """Hands the cursor's line, which now reads `text`, to the stream lane."""
        if (line := self.cursor_line) and line_key(text).startswith(line.key):
            self.main.window.remove(line)
            return line
        return LiveLine(
            carry_in=self._scanner.carry_from(self.main.window[-1]) if self.main.window else NOTHING
        )

    def forget_screen(self, now: float) -> None:
        """Notes that the screen was cleared for something else, so that the same text is new again."""
        self._scanner.settle_all(now)
        self._scanner.notes.erase_all(self._scanner.next_number, now)
        self.main.retire(len(self.main.window))

    def take(
        self, screen: Screen, screen_state: ScreenState, now: float, cleared: bool, is_whole: bool
    ) -> ScreenOutcome:
        """Finds the screen's new and changed lines, and gives them to the scanner.

        `cleared` says that the main screen was cleared since the last one that was taken.
        """
        ignored = screen_state.ignored
        if ignored and screen.alternate:
            return ScreenOutcome.SKIPPED
        if self.held:
            return ScreenOutcome.HELD
        if self._half_drawn.is_being_drawn(screen, screen_state, now):
            return ScreenOutcome.LOOK_AGAIN
        self._notice_changes(screen, screen_state, now)
        view = self._view(screen, screen_state, now, cleared)
        if isinstance(view, ScreenOutcome):
            return view
        anchors = self.transcript.align(view)
        if (marked := self._old_pages.new_part(self.transcript, view, anchors, now)) is None:
            return ScreenOutcome.SKIPPED
        view = marked
        is_unsure = (
            not (ignored or view.reshaped)
            and sign_may_be_late(screen, screen_state, self._screen_state)
            and may_be_a_page(self.transcript, view, anchors)
        )
        if screen.alternate and not is_unsure:
            anchors = self._after_request(view, anchors, screen_state)
        if not (anchors or view.same_top) and _has_more_history(screen):
            return ScreenOutcome.NEEDS_HISTORY
        self._doubted = not (is_whole or self._doubted) and self.transcript.looks_torn(view, anchors)
        if self._doubted:
            return ScreenOutcome.LOOK_AGAIN
        if is_unsure:
            self.held = HeldFrame(screen, screen_state, self.output, view, now)
            return ScreenOutcome.HELD
        if ignored:
            self.transcript.absorb(view, anchors, now)
            self._mark, self.conversation = ScrollMark(screen), None
            return ScreenOutcome.TAKEN
        self._warn_of_overflow(screen, view, anchors, cleared)
        if cleared and not screen.alternate:
            self._scanner.notes.erase_all(self._scanner.next_number, now)
        self._commit(view, anchors, screen_state, now)
        self._note_erasures(screen.alternate or view.same_top, now)
        self._remember_taken(screen, screen_state, now, cleared)
        return ScreenOutcome.TAKEN

    def search_newest_row(self, row_number: int, row: str, now: float) -> None:
        """Searches a working agent's newest line at once, when its row is all that has changed.

        Most of a reply comes that way. The rest of the frame, which follows, takes longer than this search.
        """
        (screen, _), transcript = self._output_of, self.transcript
        if (
            not (screen and self.conversation and transcript.window)
            or self._screen_state.scrolled
            or self._relayout.awaits_repaint(now)
        ):
            return
        last, live, index = self.conversation[-1], transcript.window[-1], screen.top + row_number
        # The row may be a line that has vanished, drawn again.
        if (
            live.identity != last.identity
            or live.echo
            or any(line.has_just_vanished(now) for line in transcript.window)
        ):
            return
        is_next = index > last.shown.last_row
        if is_next and self._scanner.deadline < inf:
            return  # a match in an earlier line is waiting, and must fire first
        if not (text := newest_line(screen, self._screen_state, last.shown, index, row)):
            return
        if is_next and (profile := self._screen_state.profile):
            shown = OutputLine(text, "output", index, index, row[: row.find(text)])
            origin = TextOrigin("screen", line_kinds(profile, [shown], live.origin.kind)[0])
            edit = TranscriptEdit(
                LiveLine(text, line_key(text), being_written=True, origin=origin),
                self.dialog_text.replaced(now),
                live,
                added=True,
            )
            edit.line.lay_out(ShownLine(text, blanks_above=1, lead=shown.lead), live)
            transcript.window.append(edit.line)
            self._added_early = edit.line
        else:
            live.rewrite(text)
            edit = TranscriptEdit(live, self.dialog_text.replaced(now), None, added=False)
        self._scan([edit], now, self._screen_state, fire=True)
        self._scanner.search_blocks(now, quiet_seconds(self._screen_state))

    def judge_held(self, screen: Screen, screen_state: ScreenState, now: float) -> Frame | None:
        """Decides by a later screen whether the held one is an old page. Returns its frame if it is taken."""
        if self.held is None or (
            screen.styled_rows == self.held.screen.styled_rows and now < self.held.until
        ):
            return None
        lines = self._lines(screen, screen_state, 0) if screen.alternate and screen_state.is_agent else None
        if screen_state.scrolled or (
            lines and is_back_at_the_end(self.transcript, TranscriptView(lines, agent=True))
        ):
            self.held = None
            return None
        return self.take_held()

    def take_held(self) -> Frame | None:
        """Takes the held screen as of its own time, so that the wait lets no vanished line lapse."""
        if self.held is None:
            return None
        (screen, screen_state, self.output, view, then), self.held = self.held, None
        self._output_of = screen, screen_state.profile
        self._commit(
            view, self._after_request(view, self.transcript.align(view), screen_state), screen_state, then
        )
        self._note_erasures(True, then)
        self._remember_taken(screen, screen_state, then, cleared=False)
        return Frame(screen, screen_state, self.conversation)

    def _warn_of_overflow(
        self, screen: Screen, view: TranscriptView, anchors: Sequence[Anchor], cleared: bool
    ) -> None:
        anchored = 2 * len(anchors) >= len(view.lines) or any(v == 0 for _, v in anchors)
        if not (cleared or screen.alternate) and self._mark and self._mark.has_overflowed(screen, anchored):
            self._scanner.sink.warn(
                "printed more than its history holds between two frames; lines were missed"
            )

    def _view(
        self, screen: Screen, screen_state: ScreenState, now: float, cleared: bool
    ) -> TranscriptView | ScreenOutcome:
        """Returns the part of the screen that can hold something new."""
        agent, cleared = screen_state.is_agent, cleared and not screen.alternate
        # An agent that clears its screen prints its whole conversation again, into the history.
        self._relayout.is_expected |= agent and cleared
        mark = None if screen.alternate or (agent and cleared) else self._mark
        start = mark.find(screen) if mark else None
        if mark and not cleared and start is None and _has_more_history(screen):
            return ScreenOutcome.NEEDS_HISTORY
        lines = self._lines(screen, screen_state, start or 0)
        if lines is None or (screen_state.scrolled and not self.transcript.continues_in(lines)):
            return ScreenOutcome.SKIPPED
        if agent and start is None:
            lines = from_last_copy(lines, {line.key for line in self.transcript.window})
        elif cleared:
            lines = without_earlier_frames(lines, self.transcript.known_keys(), start is not None)
        same_top = start is not None or (not agent and (cleared or mark is not None))
        reshaped = self._relayout.is_expected or (agent and self._relayout.awaits_repaint(now))
        # A full-screen agent repaints every row, and a turn that began after the resize has the new size.
        may_repeat = agent and reshaped and self._relayout.was_resized_in_turn and not screen.alternate
        return TranscriptView(lines, agent, same_top, reshaped, self.exit_reprint.text, may_repeat)

    def _notice_changes(self, screen: Screen, screen_state: ScreenState, now: float) -> None:
        """Notices another screen, another size or another program."""
        # An agent with no profile may take its box off the main screen for each turn, and reprints nothing.
        is_inline = self._agent == _UNNAMED and self.transcript is self.main
        self.exit_reprint.observe(
            None if is_inline else self._agent, _who(screen_state), self.transcript, now
        )
        if screen.alternate != (self.transcript is self._alternate):
            self._relayout.is_expected |= screen_state.is_agent
            self._scanner.settle_all(now)
            self._scanner.notes.erase_all(self._scanner.next_number, now)
            if screen_state.agent and screen_state.agent == self._agent and not screen.alternate:
                self.exit_reprint.leave_alternate_screen(self._alternate, now)
            self._alternate.retire(len(self._alternate.window))
            self.transcript = self._alternate if screen.alternate else self.main
        if self._relayout.notice_resize(screen, screen_state, now):
            self.lose_place()
        if _who(screen_state) != self._agent:
            self._agent, self._relayout.is_expected = _who(screen_state), True
            self._old_pages = OldPages()
        self._old_pages.observe(screen, screen_state, now)

    def _lines(self, screen: Screen, screen_state: ScreenState, start: int) -> list[ShownLine] | None:
        if not screen_state.is_agent:
            self.output, self._output_of = (), (None, None)
            return program_lines(screen, start)
        before, profile = self._output_of
        is_same_agent = profile is screen_state.profile
        unchanged = (
            unchanged_lines(before, self.output, screen, screen_state) if before and is_same_agent else ()
        )
        output = output_lines(screen, screen_state, unchanged)
        if output is None:
            return None
        self.output, self._output_of = output, (screen, screen_state.profile)
        return agent_lines(output, screen, start, screen_state.state == "working")

    def _after_request(
        self, view: TranscriptView, anchors: list[Anchor], screen_state: ScreenState
    ) -> list[Anchor]:
        """Returns the anchors, less those above the user's last message if that has scrolled away."""
        window, request = self.transcript.window, self._request
        if not (anchors and request and request.gone_since is None and request in window):
            return anchors
        # A message leaves the screen only by the top, or back into the input box. So if it is missing, what
        # looks like the lines above it is a reply that repeats them.
        pushed_off = not (screen_state.draft or view.reshaped or any(shown.echo for shown in view.lines))
        if pushed_off and anchors[-1][0] < window.index(request):
            self.transcript.retire(window.index(request) + 1)
            return self.transcript.align(view)
        return anchors

    def _commit(
        self, view: TranscriptView, anchors: Sequence[Anchor], screen_state: ScreenState, now: float
    ) -> None:
        known = set(self.transcript.window)
        echoes = {line for line in known if line.echo}
        before, first_new = numbers_of(self.transcript.showing), self._scanner.next_number
        edits = self.transcript.apply(view, anchors, now)
        self._set_origins(screen_state, edits)
        new_echoes = [line for line in self.transcript.window if line.echo and line not in echoes]
        if new_echoes and self._screen_state.state == "idle":
            self._request = new_echoes[-1]
        if repeated := self.dialog_text.replaced(now):
            edits = [edit._replace(replaced=[*edit.replaced, *repeated]) for edit in edits]
        self._scan(edits, now, screen_state, fire=True)
        self._scanner.notes.order(
            first_new, changed_order(before, numbers_of(self.transcript.in_view), first_new)
        )
        self._scanner.search_blocks(now, quiet_seconds(screen_state))
        self._describe_conversation(screen_state, edits, known)

    def _set_origins(self, screen_state: ScreenState, edits: list[TranscriptEdit]) -> None:
        """Gives an agent's new lines their kinds, and adds an edit for each other line whose kind changes."""
        if edits and screen_state.profile and not screen_state.is_unfamiliar:
            shown, edited = (
                [line for line in self.output if line.role != "dialog"],
                [edit.line for edit in edits],
            )
            changed = set_origins(screen_state.profile, shown, self.transcript.in_view, edited)
            edits += (TranscriptEdit(line, (), None, added=False) for line in changed if line not in edited)

    def _describe_conversation(
        self, screen_state: ScreenState, edits: Sequence[TranscriptEdit], known: set[LiveLine]
    ) -> None:
        """Sets `conversation` from the view that was just applied. `known` is the window before that."""
        if not screen_state.is_agent or screen_state.is_unfamiliar:
            self.conversation = None
            return
        added = {edit.line for edit in edits if edit.added} | set(filter(None, [self._added_early]))
        self._added_early = None
        self.conversation = frame_lines(self.output, self.transcript.in_view, known, added)

    def _note_erasures(self, top_is_known: bool, now: float) -> None:
        """Notes which lines have vanished. Unless `top_is_known`, those above may only have scrolled."""
        window = self.transcript.window
        if not top_is_known:
            window = list(dropwhile(lambda line: line.gone_since is not None, window))
        self._scanner.notes.observe(window, self._scanner.next_number, now)

    def _scan(
        self,
        edits: Sequence[TranscriptEdit],
        now: float,
        screen_state: ScreenState,
        fire: bool,
        carry: Carry = NOTHING,
        already_recorded: Container[LiveLine] = (),
    ) -> None:
        if edits:
            self.last_output_time = now
            self._old_pages.note_output(now)
        scan_edits(self._scanner, edits, now, screen_state, fire, carry, already_recorded)

    def _remember_taken(self, screen: Screen, screen_state: ScreenState, now: float, cleared: bool) -> None:
        self._relayout.is_expected = False
        self._screen_state = screen_state
        self._half_drawn.note_taken(screen, screen_state)
        if screen_state.is_agent and not self.exit_reprint.is_leaving(now):
            self.exit_reprint = ExitReprintFilter()
        if not screen.alternate:
            self._mark = ScrollMark(screen)
            if cleared or screen.history_size < self._erased_history:
                self._erased_history = screen.history_size if cleared else 0
        if self._persistent_matches.needed and not screen_state.scrolled:
            start = max(0, screen.top - screen.history_size + self._erased_history)
            self._persistent_matches.show_screen(
                *rendered_lines(screen, min(start, screen.top), screen_state, self.output),
                screen_state.is_agent,
                now,
            )


def _who(screen_state: ScreenState) -> str | None:
    return _UNNAMED if screen_state.unnamed else screen_state.agent


def _has_more_history(screen: Screen) -> bool:
    return not screen.alternate and screen.top < screen.history_size
