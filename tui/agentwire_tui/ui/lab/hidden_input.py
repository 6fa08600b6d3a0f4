"""The lab's one text field. It is never seen: the panels draw its text, wrapped and in colour."""

from collections.abc import Callable

from rich.cells import cell_len
from textual.content import Content
from textual.widgets.input import Selection

from agentwire_tui.ui.widgets.text_field import TextField

LONGEST = 10_000  # as for a pattern


class HiddenInput(TextField):
    def __init__(self, typed: Callable[[str], None], moved: Callable[[], None]) -> None:
        self._typed: Callable[[str], None] | None = None
        self._moved = moved
        super().__init__("")
        self.styles.height = 0
        self._typed = typed

    def load(self, text: str, selected: bool = False) -> None:
        typed, self._typed = self._typed, None
        self.value = text
        self.selection = Selection(0 if selected else len(text), len(text))
        self._typed = typed

    def take(self, text: str) -> None:
        if len(self.value) + len(text) <= LONGEST:
            super().take(text)
        else:
            self.notify(f"A field holds at most {LONGEST:,} characters.", severity="warning")

    def watch_value(self, value: str) -> None:
        if self._typed:
            self._typed(value)

    def watch_selection(self) -> None:
        if self._typed:
            self._moved()

    def drawn_on(self, text: Content) -> Content:
        """`text`, which is the value in any colours, with the selection and the cursor."""
        start, end = sorted(self.selection)
        at = self.cursor_position
        text = (text + Content(" ")).stylize("underline on $primary 35%", start, end)
        return text.stylize("reverse not underline", at, at + 1)


def row_starts(text: str, width: int) -> list[int]:
    """The offset at which each row starts, when every row is filled."""
    starts, used = [0], 0
    for offset, character in enumerate(text):
        cells = cell_len(character)
        if used + cells > width:
            starts.append(offset)
            used = 0
        used += cells
    return starts


def offset_at(text: str, start: int, x: int) -> int:
    """Of the character `x` cells into the row that begins at `start`."""
    return start + [*row_starts(text[start : start + x + 2], x), len(text) - start][1] if x > 0 else start
