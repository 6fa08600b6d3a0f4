"""Finds a side bar on the right, and tells it from the last column of a table."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from rich.cells import cell_len

from agentwire_tui.agents.rows import style_at
from agentwire_tui.text.screen import Screen

GAP = 2  # blank columns before its text
_NARROWEST, _WIDEST, _LEAST_BESIDE = 18, 64, 48
_TOP_ROWS, _BOTTOM_ROWS, _FEWEST_ROWS = 4, 4, 4
_DIVIDERS = ("│", "┃", "║", "▏", "▕")
_START = re.compile(r"(?<=  )\S|[│┃║▏▕]")
_RULE = re.compile(r"([^\w\s.])\1{5}$")
# A dialog that floats over both the conversation and the bar.
_FLOATING = re.compile(r".{5}[^╭╰┌└│├]*+[╭╰┌└│├].*[╮╯┐┘│┤]")
_FILLER = "\0"  # stands for the second cell of a wide character


class SideBar(NamedTuple):
    """Where a side bar is."""

    column: int
    ends: Mapping[int, int]  # the index at which it begins, for each row that it shares


def find_side_bar(screen: Screen, earlier: Screen | None) -> SideBar | None:
    """Finds a column of text that runs down from the top, apart from the rest.

    A table can do so too, so there must be one more sign of a bar. `earlier` is the pane's last screen,
    without its bars.
    """
    width = screen.width
    first, last = max(width - _WIDEST, _LEAST_BESIDE, width * 3 // 5), width - _NARROWEST
    columns = {
        found.start()
        for row in screen.rows[:_TOP_ROWS]
        if 2 * len(row) > first and not _is_framed(row)
        for found in _START.finditer(_by_cell(row), first, last + 1)
    }
    if earlier and (earlier.as_drawn.width, earlier.height) != (width, screen.height):
        earlier = None
    known = earlier.width + GAP if earlier and earlier.width < width else None
    for column in ([known] if known else []) + sorted(columns):
        beside = _rows_beside(screen, column)
        starts = [index for index, (row, end) in beside.items() if end == column and row[column] != " "]
        if len(starts) >= _FEWEST_ROWS and (column == known or _is_bar(screen, column, starts, earlier)):
            return SideBar(column, {i: _index_at(screen.rows[i], end) for i, (_, end) in beside.items()})
    return None


def _rows_beside(screen: Screen, column: int) -> dict[int, tuple[str, int]]:
    """Returns the rows with text from this column on, by cell, down to the first that runs through it."""
    beside: dict[int, tuple[str, int]] = {}
    for index, text in enumerate(screen.rows):
        if 2 * len(text) < column or len(row := _by_cell(text)) <= column - GAP:
            continue
        is_divided = row[column : column + 1] in _DIVIDERS
        end = column if is_divided or row[column - GAP : column].isspace() else 0
        if not is_divided and (floating := _FLOATING.match(row)) and floating.end() > column - GAP:
            end = floating.end()
        if not end and index > 1:  # a title may span both
            return beside if 2 * index >= screen.height else {}
        if 0 < end < len(row):
            beside[index] = row, end
    return beside


def _is_bar(screen: Screen, column: int, starts: Sequence[int], earlier: Screen | None) -> bool:
    rows = [_by_cell(screen.rows[index]) for index in starts]
    if any(_is_framed(row) and row[column + 1 :] for row in rows):
        return False  # the cells of a table, or two framed panels
    reaches_footer = starts[-1] >= screen.height - _BOTTOM_ROWS
    has_own_rules = sum(bool(_RULE.search(row) and not _RULE.search(row[:column].rstrip())) for row in rows)
    return (
        reaches_footer
        or has_own_rules >= 2
        or all(_has_own_shade(screen, index, column) for index in starts)
        or (earlier is not None and _stood_still(screen, earlier.as_drawn, column, starts))
    )


def _is_framed(row: str) -> bool:
    return row[-1] in _DIVIDERS and row.lstrip(" ")[:-1].startswith(_DIVIDERS)


def _has_own_shade(screen: Screen, index: int, column: int) -> bool:
    spans, start = screen.spans[index], _index_at(screen.rows[index], column)
    shade = style_at(spans, start).background
    return bool(shade) and shade not in (
        style_at(spans, start - 2 * GAP).background,
        spans[0].style.background,
    )


def _stood_still(screen: Screen, earlier: Screen, column: int, starts: Sequence[int]) -> bool:
    """Whether different texts have kept their rows while the text on their left has scrolled."""
    now, then = ([_by_cell(row) for row in each.rows] for each in (screen, earlier))
    still = [index for index in starts if now[index][column:] == then[index][column:]]
    if len({now[index][column:] for index in still}) < _FEWEST_ROWS:
        return False
    left_now, left_then = ([row[:column].rstrip(" ") for row in rows] for rows in (now, then))
    moved = [i for i in still if left_now[i] != left_then[i] and left_now[i] and left_now[i] in left_then]
    return len(moved) >= 2


def _by_cell(row: str) -> str:
    """Returns the row with one character for each cell."""
    return row if row.isascii() else _with_fillers(row)


@lru_cache(maxsize=512)
def _with_fillers(row: str) -> str:
    if cell_len(row) == len(row):
        return row
    return "".join((char + _FILLER)[: cell_len(char)] for char in row)


def _index_at(row: str, column: int) -> int:
    if _by_cell(row) == row:
        return column
    return sum(end <= column for end in accumulate(map(cell_len, row)))
