"""Decides whether the keys go to some options on the screen, or these are only text.

An agent's reply, a log and a file can all show a menu. A live one is the last thing on the screen or floats
over it, nothing else has the cursor, and its chosen option is drawn unlike the others.
"""

import re
from typing import Literal, NamedTuple

from agentwire_tui.agents.general.drawn_options import DrawnOptions
from agentwire_tui.agents.general.grid import Grid
from agentwire_tui.agents.general.key_hints import is_hint, says_how_to_choose
from agentwire_tui.agents.general.panel import SIDES, is_rule
from agentwire_tui.agents.general.question import Question
from agentwire_tui.agents.shell_prompt import starts_with_prompt
from agentwire_tui.text.styles import Style

Focus = Literal["certain", "doubtful", "none"]

INPUT_LINE = re.compile(rf"[ {SIDES}]*(?:[\w.-]*>|[❯›»λ]|:::|\(\w+\) >)(?: |$)")
_MOST_ROWS_BELOW, _MOST_ROWS_BEFORE_INPUT, _FRAME_END = 6, 2, re.compile(r"\W*[╰└╚┗╹]\W*")


class _Below(NamedTuple):
    """What lies under the options."""

    rows: int  # with text other than key hints, down to the input box if there is one
    has_hint: bool  # it says how to choose
    has_any_hint: bool  # before any rule, so that it is not the input box's own
    input_row: int | None


def focus_on(grid: Grid, drawn: DrawnOptions, question: Question) -> Focus:
    """Returns how certain it is that the options take the keys."""
    below = _look_below(grid, drawn)
    floats = any(panel.floats for panel in drawn.panels)
    has_hint = below.has_hint or any(
        says_how_to_choose(drawn.panels[0].line(row)) for row in (drawn.rows.start - 1, drawn.rows.start)
    )
    if not _reads_as_dialog(drawn, question, has_hint, floats):
        return "none"
    is_operable = drawn.marked is not None or bool(drawn.keys)
    is_styled = drawn.mark in ("style", "coloured pointer")
    has_cursor = not grid.screen.cursor_visible or _holds_cursor(grid, drawn, question, below)
    if floats and (is_styled or drawn.layout != "list"):
        return "none" if not has_cursor else "certain" if is_operable else "doubtful"
    if below.input_row is not None:
        return _above_input_box(grid, drawn, question, below)
    if below.rows > (_MOST_ROWS_BELOW if drawn.layout != "line" or grid.screen.alternate else 1):
        return "none"
    if not has_cursor or (drawn.layout == "list" and not drawn.is_numbered and _is_being_typed(grid, drawn)):
        return "none"
    if drawn.mark == "plain pointer" and not question.is_marked and _has_styles(grid, question):
        return "none"  # a program that has colours would use them on its pointer
    if is_operable:
        return "certain"
    return "doubtful" if has_hint or drawn.is_decision else "none"


def has_drawn_cursor(grid: Grid, row: int) -> bool:
    """Whether the row has a single cell in reverse, which stands for the cursor where that is hidden."""
    return any(
        "reverse" in style.flags and len(text) == 1 and text not in SIDES
        for text, style in grid.screen.spans[row]
    )


def _reads_as_dialog(drawn: DrawnOptions, question: Question, has_hint: bool, floats: bool) -> bool:
    """Whether the words make it a question, and not a table, a tab bar or a list of files."""
    if drawn.layout == "line":
        return True
    if drawn.layout == "buttons":
        if _is_tab_bar(drawn):
            return False
        return drawn.is_decision or (question.asks and (has_hint or floats or question.is_marked))
    if not drawn.has_pointer:
        if drawn.marked is None:
            return question.asks
        return (question.asks or drawn.is_numbered) and (has_hint or floats)
    if question.asks:
        # Otherwise it could be the user's own message of two lines, after its `❯`.
        is_long = drawn.mark == "plain pointer" and len(drawn.options) > 2
        return (
            has_hint
            or floats
            or drawn.is_numbered
            or question.is_adjacent
            or drawn.mark == "style"
            or is_long
        )
    if drawn.is_numbered and any(panel.is_closed for panel in drawn.panels):
        return True
    return has_hint or (drawn.mark == "style" and (drawn.is_numbered or floats))


def _is_tab_bar(drawn: DrawnOptions) -> bool:
    """Whether the row is the first in its panel and has text under it, which buttons never have."""
    panel = drawn.panels[0]
    worded = [
        row for row in panel.rows if any(map(str.isalpha, line := panel.line(row))) and not is_hint(line)
    ]
    return not panel.is_screen and len(worded) > 1 and worded[0] == drawn.marked_row


def _look_below(grid: Grid, drawn: DrawnOptions) -> _Below:
    frame = next((panel for panel in reversed(drawn.panels) if not panel.is_screen), None)
    inside = range(drawn.rows.stop, frame.rows.stop) if frame else range(0)
    lines = [frame.line(row) for row in inside] if frame else []
    has_hint, has_any_hint = any(map(says_how_to_choose, lines)), any(map(is_hint, lines))
    count = 0 if frame and frame.is_closed else sum(bool(line) and not is_hint(line) for line in lines)
    start = max(inside.stop, drawn.rows.stop)
    rules: list[int] = []
    for row in range(start, grid.visible.stop):
        line = grid.text(row).rstrip(f" {SIDES}")
        if not line or (frame and row == start and (frame.is_closed or _FRAME_END.fullmatch(line))):
            continue
        if starts_with_prompt(line):
            return _Below(len(grid.visible), False, False, None)  # its program has left it to a shell
        if INPUT_LINE.match(line) or has_drawn_cursor(grid, row) or (is_rule(line) and rules):
            return _Below(count, has_hint, has_any_hint, rules[0] + 1 if is_rule(line) and rules else row)
        if is_rule(line):
            rules.append(row)
        elif is_hint(line):
            has_hint, has_any_hint = has_hint or says_how_to_choose(line), has_any_hint or not rules
        else:
            count += 1
    return _Below(count, has_hint, has_any_hint, None)


def _above_input_box(grid: Grid, drawn: DrawnOptions, question: Question, below: _Below) -> Focus:
    """Judges options that have an input box under them, as nearly all quoted ones do."""
    assert below.input_row is not None
    is_framed = any(panel.is_closed for panel in drawn.panels)
    if below.rows > _MOST_ROWS_BEFORE_INPUT or not question.asks or not (below.has_any_hint or is_framed):
        return "none"
    if drawn.mark != "style":
        # An agent may keep its dialog without a pointer while the user finishes a draft.
        has_own_rule = is_framed or any(is_rule(grid.text(question.row - step)) for step in (1, 2))
        return "doubtful" if drawn.marked is None and below.has_any_hint and has_own_rule else "none"
    in_input = range(below.input_row, grid.visible.stop)
    has_cursor = grid.screen.cursor_visible or grid.cursor[0] == below.input_row
    return "doubtful" if has_cursor or any(has_drawn_cursor(grid, row) for row in in_input) else "certain"


def _holds_cursor(grid: Grid, drawn: DrawnOptions, question: Question, below: _Below) -> bool:
    """Whether a visible cursor is where a dialog leaves it, and not where something else is typed."""
    row, column = grid.cursor
    if drawn.layout == "line":
        return row == drawn.marked_row and column >= len(drawn.panels[0].line(row))
    if row >= drawn.rows.stop and not column and not any(grid.screen.rows[row:]):
        return not below.rows and (question.is_marked or drawn.mark == "style")
    if question.is_marked:
        return question.question_row <= row < drawn.rows.stop
    if frame := next((panel for panel in reversed(drawn.panels) if panel.floats), None):
        is_within = drawn.rows.start <= row < frame.rows.stop and column in frame.columns
        return is_within and (row in drawn.rows or not INPUT_LINE.match(frame.line(row)))
    return drawn.mark == "style" and drawn.is_numbered and row == drawn.marked_row and column <= drawn.column


def _is_being_typed(grid: Grid, drawn: DrawnOptions) -> bool:
    """Whether the list is really a draft of several lines after an input box's `>`."""
    marked = drawn.options[drawn.marked or 0]
    return (
        drawn.marked == 0 and not marked.free_text and any(has_drawn_cursor(grid, row) for row in drawn.rows)
    )


def _has_styles(grid: Grid, question: Question) -> bool:
    rows = grid.screen.spans[question.question_row :]
    return any(span.style != Style() and span.text.strip() for row in rows for span in row)
