"""Turns plain output to lines. It works on whole blocks; only lines that overwrite themselves cost more."""

import re

from agentwire_tui.text.escapes import INVISIBLE, LINE_EDIT, MORE_THAN_STYLES, OPEN_STRING, STYLES
from agentwire_tui.text.scan import LineFinder, decode, to_utf8

LONGEST_LINE = 2 << 20
_TIDY_ABOVE = 4096
_PIECE = re.compile(f"({INVISIBLE.pattern})")
_STRETCH = 1024  # less than this is not worth a change of method
_MORE_THAN_STYLES = LineFinder(MORE_THAN_STYLES)
_EDIT = re.compile(r"\x1b\[(\d{0,5})([CDGJKPX@])")


class LineStream:
    """Gathers a pane's plain output, and hands out each line once it is finished."""

    def __init__(self, width: int) -> None:
        self.width = width
        self._unfinished = ""
        self.has_split = False  # in the last `feed`

    def feed(self, text: str) -> str | None:
        """Returns the lines that `text` finishes, joined by newlines.

        A line over the limit counts as finished.
        """
        text = self._unfinished + text
        finished, newline, self._unfinished = text.rpartition("\n")
        if len(self._unfinished) > _TIDY_ABOVE and "\r" in self._unfinished:
            self._tidy()
        self.has_split = len(self._unfinished) > LONGEST_LINE
        if self.has_split:
            finished, self._unfinished = finished + newline + self._unfinished, ""
        elif not newline:
            return None
        return as_terminal_shows(finished, self.width)

    @property
    def unfinished(self) -> str:
        return as_terminal_shows(self._unfinished, self.width)

    @property
    def unfinished_size(self) -> int:
        return len(self._unfinished)

    def resume(self, text: str, column: int) -> None:
        """Carries on from a line that is already on the screen."""
        self._unfinished = text.ljust(column) + "\b" * (len(text) - column)

    def fall_quiet(self) -> None:
        """Drops an unterminated title when the output pauses, so that it cannot swallow what is printed
        later.
        """
        self._unfinished = OPEN_STRING.sub("", self._unfinished)

    def _tidy(self) -> None:
        """Forgets what a progress bar has overwritten."""
        self.resume(*_overwrite(self._unfinished, self.width))


def as_terminal_shows(text: str, width: int) -> str:
    """Returns what a terminal shows for text that stays on its own lines."""
    if len(text) < _STRETCH:
        return _render_any(text, width)
    pieces: list[str] = []
    data, done = to_utf8(text), 0
    while (found := _MORE_THAN_STYLES.first(data, done)) >= 0:
        start = data.rfind(b"\n", done, found) + 1 or done
        end = data.find(b"\n", found + _STRETCH) + 1 or len(data)
        pieces += decode(_without_styles(data[done:start])), _render_any(decode(data[start:end]), width)
        done = end
    return "".join([*pieces, decode(_without_styles(data[done:]))])


def styled_lines(data: bytes) -> tuple[int, str, int] | None:
    """Returns where a flood's whole lines start, their text, and where they end.

    None unless it has only colours.
    """
    start, end = data.find(b"\n") + 1, data.rfind(b"\n") + 1
    if end - start < _STRETCH or _MORE_THAN_STYLES.first(lines := data[start:end]) >= 0:
        return None
    return start, _without_styles(lines)[:-1].decode(errors="replace"), end


def _without_styles(data: bytes) -> bytes:
    """Removes the styles from lines that have only colours, as most do, at a quarter of the cost."""
    return b"".join(STYLES.split(data)).replace(b"\r", b"")


def _render_any(text: str, width: int) -> str:
    text = text.replace("\r\n", "\n").removesuffix("\r")
    pieces = []
    done = 0
    while edit := LINE_EDIT.search(text, done):
        start = text.rfind("\n", done, edit.start()) + 1 or done
        end = text.find("\n", edit.end())
        end = len(text) if end < 0 else end
        pieces += [text[done:start], _overwrite(text[start:end], width)[0].rstrip(" ")]
        done = end
    return INVISIBLE.sub("", "".join([*pieces, text[done:]]))


def _overwrite(line: str, width: int) -> tuple[str, int]:
    """Returns the line's text and the cursor's place in it. A line that wraps has several rows."""
    cells: list[str] = []
    column = 0
    for index, piece in enumerate(_PIECE.split(line)):
        row_start = max(0, column - 1) // width * width
        if index % 2 == 0:
            if piece:
                cells += " " * (column - len(cells))
                cells[column : column + len(piece)] = piece
                column += len(piece)
        elif piece == "\r":
            column = row_start
        elif piece == "\b":
            column = max(0, column - 1)
        elif edit := _EDIT.fullmatch(piece):
            column = _edit(cells, column, row_start, min(int(edit[1] or 0), width), edit[2])
    return "".join(cells), column


def _edit(cells: list[str], column: int, row_start: int, number: int, code: str) -> int:
    count = max(number, 1)
    match code:
        case "C":
            return column + count
        case "D":
            return max(row_start, column - count)
        case "G":
            return row_start + count - 1
        case "P":
            del cells[column : column + count]
        case "@":
            cells[column:column] = " " * count
        case "X":
            cells[column : column + count] = " " * len(cells[column : column + count])
        case _ if number == 1:
            cells[row_start : column + 1] = " " * len(cells[row_start : column + 1])
        case _:
            del cells[row_start if number else column :]
    return column
