"""Finds the outline round a place on the screen, in each of the ways that input boxes are drawn."""

import re
from collections.abc import Callable
from typing import NamedTuple

from agentwire_tui.agents.general.caret import Caret
from agentwire_tui.agents.rows import indent, style_at
from agentwire_tui.text.screen import Screen

TALLEST_BOX = 24
BARE_PROMPT = "after a prompt character"
PROMPT = re.compile(r" *(?:[❯›>»→▶➤λ$#!*]|>>>?|\w{1,12} ?[>❯›»▶➤])(?:[ \xa0]|$)")
_RULE = re.compile(r" *([─━═╌┄▄▀▔▁=_-])\1(?=.{16}).*\1{2}")  # it may hold a title
_SIDES = "│┃║"
_BLOCK_SIDES = {"▊": "▎", "█": "█", "▌": "▐", "▐": "▌", "▏": "▕", "▕": "▏"}  # the right side of each left one
_BLOCK_EDGE = re.compile("[▀-▟]{8}")
_GUTTER = re.compile(r" *(?:[│┃║▌▎▍▏]|[:.·∙]{2,3}(?= |$))")


class Outline(NamedTuple):
    """The rows of a box."""

    shape: str  # in words, for the user
    top: int  # its upper edge, or the row above it
    inside: range  # the rows that can hold text
    left: int = 0  # the index at which the inside of those rows begins
    has_right_side: bool = False
    has_top_edge: bool = False


def find_outline(screen: Screen, caret: Caret) -> Outline | None:
    """Returns the outline of the box that the caret is in."""
    for find in (_frame, _block_frame, _gutter, _rules, _shade, _bare_prompt):
        if outline := find(screen, caret):
            return outline
    return None


def _run(screen: Screen, row: int, belongs: Callable[[int], object]) -> range:
    """Returns the rows above and below this one that belong with it."""
    start, stop = row, row + 1
    while start > max(screen.top, row - TALLEST_BOX) and belongs(start - 1):
        start -= 1
    while stop < min(len(screen.rows), row + TALLEST_BOX) and belongs(stop):
        stop += 1
    return range(start, stop)


def _row(screen: Screen, index: int) -> str:
    return screen.rows[index] if screen.top <= index < len(screen.rows) else ""


def _frame(screen: Screen, caret: Caret) -> Outline | None:
    row = screen.rows[caret.row]
    left = indent(row)
    if not (left < caret.offset < len(row) - 1 and row[left] in _SIDES and row[-1] == row[left]):
        return None
    inside = _run(screen, caret.row, lambda index: screen.rows[index].startswith(row[: left + 1]))
    above, below = (_row(screen, index)[left : left + 1] for index in (inside.start - 1, inside.stop))
    if above and below and above in "╭┌┏╔" and below in "╰└┗╚":
        return Outline("in a frame", inside.start - 1, inside, left + 1, True, True)
    return None


def _block_frame(screen: Screen, caret: Caret) -> Outline | None:
    """A frame of block characters has no corners, and its sides may run on beside its edges."""
    row = screen.rows[caret.row]
    left = indent(row)
    if not (left < caret.offset < len(row) - 1 and _BLOCK_SIDES.get(row[left]) == row[-1]):
        return None

    def is_edge(index: int) -> bool:
        return bool(_BLOCK_EDGE.search(_row(screen, index), left))

    lead = row[: left + 1]
    inside = _run(screen, caret.row, lambda index: screen.rows[index].startswith(lead) and not is_edge(index))
    if is_edge(inside.start - 1) and is_edge(inside.stop) and not is_edge(caret.row):
        return Outline("in a frame", inside.start - 1, inside, left + 1, True, True)
    return None


def _gutter(screen: Screen, caret: Caret) -> Outline | None:
    """The first row may have a prompt character in place of the gutter's mark."""
    rows = screen.rows
    mark = _GUTTER.match(rows[caret.row])
    if not mark and PROMPT.match(rows[caret.row]):
        mark = _GUTTER.match(_row(screen, caret.row + 1))
    if not mark or caret.offset < mark.end() or rows[caret.row][mark.end() :].endswith(mark[0][-1] * 2):
        return None
    if mark[0][-1] in _SIDES and rows[caret.row][mark.end() :].endswith(mark[0][-1]):
        return None  # a table, or a frame with no corners
    lead = mark[0]
    start, stop = (run := _run(screen, caret.row, lambda index: rows[index].startswith(lead))).start, run.stop
    if not rows[caret.row].startswith(lead):
        start = caret.row
    elif (prompt := PROMPT.match(_row(screen, start - 1))) and len(prompt[0].rstrip()) == len(lead):
        start -= 1
    # A last row that stands apart names the model or the mode.
    if stop - 2 > caret.row and rows[stop - 2] == lead and rows[stop - 1] != lead:
        stop -= 1
    if not (rows[start].startswith(lead) or PROMPT.match(rows[start][: len(lead) + 1])):
        return None
    return Outline("behind a gutter", start - 1, range(start, stop), len(lead))


def _rules(screen: Screen, caret: Caret) -> Outline | None:
    inside = _run(screen, caret.row, lambda index: not _RULE.fullmatch(screen.rows[index]))
    above, below = _row(screen, inside.start - 1), _row(screen, inside.stop)
    if not (_RULE.fullmatch(above) and _RULE.fullmatch(below)) or _RULE.fullmatch(screen.rows[caret.row]):
        return None
    if indent(above) != indent(below) or abs(len(above) - len(below)) > 4 or caret.offset < indent(above):
        return None
    return Outline("between two rules", inside.start - 1, inside, has_top_edge=True)


def _shade(screen: Screen, caret: Caret) -> Outline | None:
    def shade_of(index: int) -> str:
        row = screen.rows[index]
        return style_at(screen.spans[index], indent(row) if row else caret.offset).background

    if not (shade := shade_of(caret.row)):
        return None
    inside = _run(screen, caret.row, lambda index: shade_of(index) == shade)
    if inside.start == screen.top or len(inside) >= TALLEST_BOX:
        return None  # it is the colour of the whole screen
    return Outline("on a shade", inside.start - 1, inside)


def _bare_prompt(screen: Screen, caret: Caret) -> Outline | None:
    """Later rows are indented as far as the text of the first."""
    rows, start = screen.rows, caret.row
    while not (prompt := PROMPT.match(rows[start])):
        if start <= max(screen.top, caret.row - TALLEST_BOX) or rows[start][:2].strip():
            return None
        start -= 1
    column = len(prompt[0].rstrip()) + 1
    if caret.offset < column or any(
        rows[index][:column].strip() for index in range(start + 1, caret.row + 1)
    ):
        return None
    stop = caret.row + 1
    while _row(screen, stop) and indent(rows[stop]) >= column:
        stop += 1
    return Outline(BARE_PROMPT, start - 1, range(start, stop))
