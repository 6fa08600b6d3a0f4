"""Finds where a typed letter would appear: at the terminal's cursor, or at one that the program draws."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from agentwire_tui.text.screen import Screen
from agentwire_tui.text.styles import StyleSpan

_REVERSE = re.compile(r"\x1b\[(?:[\d;]*;)?7[;m]")
_ONE_FILLED_CELL = re.compile(r"[\[;](?:4\d|10\d)[\d;:]*m[^\x1b]\x1b")
_WIDE_CARETS = ("  ", "   ")  # a repaint may leave the cells beside it in reverse video


class Caret(NamedTuple):
    """A place in `screen.rows`."""

    row: int
    offset: int  # in characters


def find_carets(screen: Screen, rows: range) -> Iterator[Caret]:
    """Yields what may be the caret in these rows: the cursor, else the last reversed and filled cells."""
    if screen.cursor_visible:
        column, row = screen.cursor[0], screen.top + screen.cursor[1]
        if row not in rows:
            return
        text = screen.rows[row][:column]
        while cell_len(text) > column:
            text = text[:-1]
        yield Caret(row, len(text) + column - cell_len(text))
        return
    styled = "".join(screen.styled_rows[rows.start : rows.stop])
    for sign, find in ((_REVERSE, _reversed_cell), (_ONE_FILLED_CELL, _filled_cell)):
        for row in reversed(rows) if sign.search(styled) else ():
            spans = screen.spans[row]
            if (index := find(spans)) is not None:
                yield Caret(row, sum(len(span.text) for span in spans[:index]))
                break


def _reversed_cell(spans: Sequence[StyleSpan]) -> int | None:
    for index, (text, style) in enumerate(spans):
        if "reverse" in style.flags and (_is_one_cell(text) or text in _WIDE_CARETS):
            return index
    return None


def _filled_cell(spans: Sequence[StyleSpan]) -> int | None:
    """Finds a cell with a background of its own inside a shaded field."""
    for index in range(1, len(spans) - 1):
        before, own, after = (span.style.background for span in spans[index - 1 : index + 2])
        if own and before and before == after != own and _is_one_cell(spans[index].text):
            return index
    return None


def _is_one_cell(text: str) -> bool:
    """Whether the text could lie under a caret. A block is part of a border or a scroll bar."""
    return len(text) == 1 and not "▀" <= text <= "▕"
