"""Takes the lab's typing in one invisible field, whose text the panels draw wrapped and in colour."""

from collections.abc import Callable

from rich.cells import cell_len
from textual.content import Content
from textual.widgets.input import Selection

from agentwire_tui.ui.widgets.text_field import TextField

LONGEST_TEXT = 10_000  # characters, which is also the limit for a pattern


class HiddenInput(TextField):
    """An input of no height, which edits the text of whichever row has the cursor."""

    def __init__(self, on_typed: Callable[[str], None], on_moved: Callable[[], None]) -> None:
        self._on_typed: Callable[[str], None] | None = None  # None while the value is set by code
        self._on_moved = on_moved
        super().__init__("")
        self.styles.height = 0
        self._on_typed = on_typed

    def load(self, text: str, selected: bool = False) -> None:
        """Replaces the value without reporting that as typing."""
        on_typed, self._on_typed = self._on_typed, None
        self.value = text
        self.selection = Selection(0 if selected else len(text), len(text))
        self._on_typed = on_typed

    def take(self, text: str) -> None:
        if len(self.value) + len(text) <= LONGEST_TEXT:
            super().take(text)
        else:
            self.notify(f"A field holds at most {LONGEST_TEXT:,} characters.", severity="warning")

    def watch_value(self, value: str) -> None:
        if self._on_typed:
            self._on_typed(value)

    def watch_selection(self) -> None:
        if self._on_typed:
            self._on_moved()

    def drawn_on(self, text: Content) -> Content:
        """Draws the selection and the cursor on `text`, which is the value in any colours."""
        start, end = sorted(self.selection)
        at = self.cursor_position
        text = (text + Content(" ")).stylize("underline on $primary 35%", start, end)
        return text.stylize("reverse not underline", at, at + 1)


def row_starts(text: str, width: int) -> list[int]:
    """Returns the offset at which each row starts, if the text is cut at `width` cells."""
    starts, used = [0], 0
    for offset, character in enumerate(text):
        cells = cell_len(character)
        if used + cells > width:
            starts.append(offset)
            used = 0
        used += cells
    return starts


def offset_at(text: str, start: int, x: int) -> int:
    """Returns the offset of the character that lies `x` cells into the row that begins at `start`."""
    if x <= 0:
        return start
    starts = row_starts(text[start : start + x + 2], x)
    return start + starts[1] if len(starts) > 1 else len(text)
