"""Finds where a typed letter would appear: at the terminal's cursor, or at one that the program draws."""

import re
from typing import NamedTuple

from rich.cells import cell_len

from agentwire_tui.text.screen import Screen

_REVERSE = re.compile(r"\x1b\[(?:[\d;]*;)?7[;m]")
_WIDE_CARETS = ("  ", "   ")  # a repaint may leave the cells beside it in reverse video


class Caret(NamedTuple):
    """A place in `screen.rows`."""

    row: int
    offset: int  # in characters


def find_caret(screen: Screen, rows: range) -> Caret | None:
    """Returns the caret, if it is in these rows. A drawn one is a single cell in reverse video."""
    if screen.cursor_visible:
        column, row = screen.cursor[0], screen.top + screen.cursor[1]
        if row not in rows:
            return None
        text = screen.rows[row][:column]
        while cell_len(text) > column:
            text = text[:-1]
        return Caret(row, len(text) + column - cell_len(text))
    if not _REVERSE.search("".join(screen.styled_rows[rows.start : rows.stop])):
        return None
    for row in reversed(rows):
        offset = 0
        for text, style in screen.spans[row]:
            if "reverse" in style.flags and (len(text) == 1 or text in _WIDE_CARETS):
                return Caret(row, offset)
            offset += len(text)
    return None
