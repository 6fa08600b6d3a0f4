"""Draws the pattern, and under it what is wrong with it or how its search is going."""

from bisect import bisect_right

from rich.cells import cell_len
from textual import events
from textual.content import Content
from textual.message import Message

from agentwire_tui.protocol.lab import FieldError
from agentwire_tui.ui.formatting import fit, plain, wrapped
from agentwire_tui.ui.lab.hidden_input import HiddenInput, offset_at, row_starts
from agentwire_tui.ui.theme import FAINT
from agentwire_tui.ui.widgets.highlight import highlighted
from agentwire_tui.ui.widgets.rows import RowView


class PatternBox(RowView):
    """Draws the pattern with its groups in colour, the cursor, and any error at its column."""

    DEFAULT_CSS = "PatternBox { padding-left: 1; }"

    class Clicked(Message):
        def __init__(self, offset: int) -> None:
            super().__init__()
            self.offset = offset

    def __init__(self) -> None:
        super().__init__("pattern")
        self._text = ""
        self._starts = [0]

    def draw(
        self,
        pattern: str,
        text_input: HiddenInput | None,
        error: FieldError | None,
        notes: list[Content],
        placeholder: str,
        room: tuple[int, int],
    ) -> None:
        """Draws the panel. With too few rows the pattern scrolls, so that the first note always shows."""
        width, height = room
        text = highlighted(pattern)
        text = text_input.drawn_on(text) if text_input else text + Content(" ")
        column = None if not error or error["column"] is None else min(error["column"], len(pattern))
        if column is not None:
            text = text.stylize("bold underline $error on $error 25%", column, column + 1)
        starts = row_starts(text.plain, width)
        rows = text.divide(starts[1:]) if len(starts) > 1 else [text]
        if not pattern:
            rows = [fit(rows[0] + Content.styled(placeholder, FAINT), width)]
        shown = max(1, min(len(rows), height - max(1, min(len(notes), height // 2))))
        at = bisect_right(starts, text_input.cursor_position if text_input else column or 0) - 1
        first = max(0, at - shown + 1)
        self._text = text.plain
        self._starts = starts[first : first + shown]
        rows = rows[first : first + shown]
        below = [row for note in notes for row in wrapped(note, width)]
        if error:
            row = -1 if column is None else bisect_right(starts, column) - 1 - first
            if column is not None and 0 <= row < shown:
                pointer = _pointer(error["message"], cell_len(text.plain[self._starts[row] : column]), width)
                rows[row + 1 : row + 1] = pointer
                self._starts[row + 1 : row + 1] = [column] * len(pointer)
            else:
                below[:0] = wrapped(plain(f"✗ {error['message']}", "$error"), width)
        rows += below
        if len(rows) > height:
            rows[height - 1 :] = [fit(Content(" ").join(rows[height - 1 :]), width)]
        self.show(rows)

    def on_click(self, event: events.Click) -> None:
        spot, offset = event.get_content_offset(self), len(self._text)
        if spot and spot.y < len(self._starts):
            offset = offset_at(self._text, self._starts[spot.y], spot.x)
        self.post_message(self.Clicked(offset))


def _pointer(message: str, x: int, width: int) -> list[Content]:
    """Returns an arrow at column `x`, with the message on whichever side has room."""
    arrow, words = Content.styled("▲", "bold $error"), plain(message, "$error")
    if x + 2 + words.cell_length <= width:
        return [Content.assemble(" " * x, arrow, " ", words)]
    if words.cell_length < x:
        return [Content.assemble(" " * (x - words.cell_length - 1), words, " ", arrow)]
    return [arrow.pad_left(x), *wrapped(words, width)]
