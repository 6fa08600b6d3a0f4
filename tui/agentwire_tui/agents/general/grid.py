"""Gives a screen's text and styles by column, since a dialog may cover only a part of each row."""

from collections import Counter

from rich.cells import cell_len

from agentwire_tui.text.screen import Screen
from agentwire_tui.text.styles import Style

_SECOND_HALF = "\0"  # of a wide character
_SAMPLE = 5


class Grid:
    """A screen's cells. Rows are numbered as in `Screen.rows`, and are laid out only when asked for."""

    def __init__(self, screen: Screen) -> None:
        self.screen = screen
        self.visible = range(screen.top, len(screen.rows))
        self.cursor = screen.top + screen.cursor[1], screen.cursor[0]  # its row and column
        self._texts: dict[int, str] = {}
        self._cells: dict[int, list[str]] = {}  # of the rows in which a character is not one column wide
        self._styles: dict[int, list[Style]] = {}

    def text(self, row: int) -> str:
        """Returns the row with one character for each column, or "" for a row that is not on the screen."""
        if (text := self._texts.get(row)) is None:
            rows = self.screen.rows
            text = rows[row].expandtabs().replace("\xa0", " ") if 0 <= row < len(rows) else ""
            if not text.isascii() and cell_len(text) != len(text):
                cells = self._cells[row] = _cells_of(text)
                text = "".join(cell[:1] or _SECOND_HALF for cell in cells)
            self._texts[row] = text
        return text

    def at(self, row: int, column: int) -> str:
        return self.text(row)[column : column + 1] or " "

    def read(self, row: int, start: int, stop: int) -> str:
        """Returns the text that these columns show."""
        text = self.text(row)
        return "".join(self._cells[row][start:stop]) if row in self._cells else text[start:stop]

    def styles(self, row: int) -> list[Style]:
        """Returns the style of each column, as far as the row is drawn."""
        if row not in self._styles:
            spans = self.screen.spans[row] if 0 <= row < len(self.screen.rows) else ()
            self._styles[row] = [style for text, style in spans for style in [style] * cell_len(text)]
        return self._styles[row]

    def style_at(self, row: int, column: int) -> Style:
        styles = self.styles(row)
        return styles[column] if 0 <= column < len(styles) else Style()

    def style_of(self, row: int, start: int, stop: int) -> Style:
        """Returns the style in which the text in these columns begins, but for a hot key's."""
        cells = zip(self.text(row)[start:stop], self.styles(row)[start:stop], strict=False)
        counts = Counter([style for character, style in cells if character != " "][:_SAMPLE])
        return max(counts, key=counts.__getitem__, default=Style())


def _cells_of(text: str) -> list[str]:
    cells: list[str] = []
    for character in text:
        if width := cell_len(character):
            cells += [character, *[""] * (width - 1)]
        elif cells:
            cells[-1 if cells[-1] else -2] += character
    return cells
