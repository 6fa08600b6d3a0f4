"""Checks that a program's input line holds our text, and no key that somebody else typed."""

import re
from collections.abc import Iterator
from dataclasses import replace

from rich.cells import cell_len, set_cell_size

from agentwire_tui.delivery.program_input import (
    after_prompt,
    at_local_shell_prompt,
    has_text_at_cursor,
    shell_edits_line,
)
from agentwire_tui.delivery.snapshot import TerminalSnapshot, comparable

_FOLDED = re.compile(r"(?i)\[pasted [^]]*\] *$")
_CONTINUATION = re.compile(r" *\.\.\.[:>]? |\w+[-'(][#>] ")
_DIGIT = re.compile(r"\d")
_PLAIN = re.compile(r"[ -~]*")
# Of a line that is taller than the screen, an editor may show no more than the end.
_VISIBLE_END = 200


def line_holds(text: str, start: str | None, snapshot: TerminalSnapshot) -> bool:
    """Whether the line at the cursor is `start` and the text. With no `start`, any known prompt will do."""
    screen = snapshot.screen
    # bash draws a text that is taller than the screen over its own earlier rows.
    is_tall = text.count("\n") + len(text) // screen.width >= screen.height - 2
    if has_text_at_cursor(snapshot) and not is_tall:
        return _rests_on_last_character(snapshot) and line_holds(text, start, _one_column_on(snapshot))
    if fold := _FOLDED.search(snapshot.before_cursor):
        text = fold[0]
    *earlier, last = text.split("\n")
    if len(last) > screen.width * (screen.height - 2):
        end = comparable(last)[-_VISIBLE_END:]
        return any(comparable(shown).endswith(end) for shown in _lines_to_cursor(snapshot, len(end)))
    for shown in _lines_to_cursor(snapshot, len(comparable(f"{start or ''}{last}")) + screen.width):
        if _shows_text(shown, f"{start or ''}{last}", snapshot):
            return True
        if start and _shows_text(
            _DIGIT.sub("0", shown[: len(start)]) + shown[len(start) :],
            _DIGIT.sub("0", start) + last,
            snapshot,
        ):
            return True  # a clock in the prompt has moved on
        # A prompt can change while we type, and the later lines of a text get other prompts.
        may_differ = earlier or start is None or after_prompt(start) == "" or at_local_shell_prompt(snapshot)
        if may_differ and (typed := after_prompt(shown)) is not None and _shows_text(typed, last, snapshot):
            return True
        if earlier and comparable(last) in (comparable(shown), comparable(_CONTINUATION.sub("", shown, 1))):
            return True
    return False


def _rests_on_last_character(snapshot: TerminalSnapshot) -> bool:
    """Whether a shell's cursor is on the last character of its line, where vi's normal mode leaves it."""
    rest = snapshot.screen.rows[snapshot.cursor_row][len(snapshot.row_before_cursor) :]
    return shell_edits_line(snapshot) and not rest[1:3].strip()


def _one_column_on(snapshot: TerminalSnapshot) -> TerminalSnapshot:
    column, row = snapshot.screen.cursor
    return replace(snapshot, screen=replace(snapshot.screen, cursor=(column + 1, row)))


def begins_in_place(text: str, before: TerminalSnapshot, snapshot: TerminalSnapshot) -> bool:
    """Whether a long text follows its prompt directly. True if that row cannot be seen any more."""
    if "\n" not in text and _is_reprinted(snapshot):
        return True  # output may have moved it, but all of it shows
    start, first = comparable(before.before_cursor), comparable(text.partition("\n")[0])
    row = _line_at_same_row(before, snapshot)
    if row is None or not (start or before.modes.cooked) or _FOLDED.search(snapshot.before_cursor):
        return True
    shown = comparable(row)
    rest = shown.removeprefix(start)
    return not shown.startswith(start) or rest.startswith(first) or first.startswith(rest)


def field_holds(text: str, before: TerminalSnapshot, snapshot: TerminalSnapshot) -> bool:
    """Whether the text has appeared with nothing beside it, in a program that draws a cursor of its own."""
    wanted = comparable(text)
    if snapshot.copies_of(text) <= before.copies_of(text):
        return False
    rows, labels = list(map(comparable, snapshot.screen.rows)), set(map(comparable, before.screen.rows))
    for last in range(snapshot.screen.top, len(rows)):
        shown, first = rows[last], last
        while len(shown) < len(wanted) and first:
            first -= 1
            shown = rows[first] + shown
        label = shown.removesuffix(wanted)
        if shown.endswith(wanted) and any(row.startswith(label) for row in labels):
            return True
    return False


def was_changed_before_enter(before_enter: TerminalSnapshot, snapshot: TerminalSnapshot) -> bool:
    """Whether the submitted line shows a key that slipped in after the last look before Enter."""
    if before_enter.screen_state.box:
        return _transcript_shows_extra_keys(before_enter, snapshot)
    ours, shown = before_enter.before_cursor, _line_at_same_row(before_enter, snapshot)
    if shown is None or before_enter.modes.hides_typing or not before_enter.screen.cursor_visible:
        return False
    if shown.startswith(ours):
        if before_enter.screen.cursor[0] in (0, before_enter.screen.width):
            return False  # after a line that fills its row, tmux cannot tell a key from the next line
        return bool(shown[len(ours) :][:2].strip()) and shown != before_enter.cursor_line
    typed = after_prompt(shown)
    return bool(typed) and ours.rstrip().startswith(shown) and shown != ours.rstrip()


def _transcript_shows_extra_keys(before_enter: TerminalSnapshot, snapshot: TerminalSnapshot) -> bool:
    """Whether the agent has got more than our text.

    An agent repeats a message in its transcript, after the sign with which its input box begins.
    """
    assert before_enter.screen_state.box is not None
    end = comparable(before_enter.screen_state.draft.rpartition("\n")[2])
    sign = before_enter.screen.rows[before_enter.screen_state.box.row].lstrip()[:1]
    old = set(before_enter.screen.rows[: before_enter.screen_state.box.top])
    stop = snapshot.screen_state.box.top if snapshot.screen_state.box else len(snapshot.screen.rows)
    echoes = [
        comparable(row.lstrip().removeprefix(sign))
        for row in snapshot.screen.rows[:stop]
        if row not in old and ("\n" in before_enter.screen_state.draft or row.lstrip().startswith(sign))
    ]
    is_echoed = any(echo.endswith(end) for echo in echoes)
    return not is_echoed and any(echo.startswith(end) for echo in echoes)


def _is_reprinted(snapshot: TerminalSnapshot) -> bool:
    """Whether the terminal driver has drawn the cursor's line again, at a Ctrl-R."""
    return (
        snapshot.modes.cooked
        and snapshot.line_row > 0
        and snapshot.screen.rows[snapshot.line_row - 1].endswith("^R")
    )


def _lines_to_cursor(snapshot: TerminalSnapshot, enough: int) -> Iterator[str]:
    """Yields the cursor's row with ever more rows above it. tmux does not always know where a line begins."""
    rows, row, width = snapshot.screen.rows, snapshot.cursor_row, snapshot.screen.width
    shown = snapshot.row_before_cursor
    yield shown
    size = len(comparable(shown))
    while row and size < enough and (row > snapshot.line_row or cell_len(rows[row - 1]) >= width // 2):
        above = rows[row - 1]
        shown, row, size = set_cell_size(above, width) + shown, row - 1, size + len(comparable(above))
        yield shown


def _shows_text(shown: str, wanted: str, snapshot: TerminalSnapshot) -> bool:
    """Returns whether the line shows the wanted text.

    Spaces count too where the screen shows them reliably, which is in plain text on a single row.
    """
    if _PLAIN.fullmatch(wanted) and len(shown) <= snapshot.screen.cursor[0] < snapshot.screen.width:
        return shown in (wanted, wanted.lstrip())
    return comparable(shown) == comparable(wanted)


def _line_at_same_row(earlier: TerminalSnapshot, snapshot: TerminalSnapshot) -> str | None:
    """Returns the line that now begins where the cursor's line began in the earlier look."""
    if snapshot.screen.history_is_full or snapshot.screen.alternate != earlier.screen.alternate:
        return None
    place = earlier.history_row_of(earlier.line_row)
    return next(
        (text for first, text in snapshot.screen.lines() if snapshot.history_row_of(first) == place), None
    )
