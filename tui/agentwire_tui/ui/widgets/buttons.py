"""Pieces of text that flow over a few rows, and that run an action when clicked."""

from collections.abc import Sequence
from typing import NamedTuple

from textual import events
from textual.content import Content
from textual.message import Message

from agentwire_tui.ui.formatting import fit
from agentwire_tui.ui.theme import MUTED
from agentwire_tui.ui.widgets.rows import RowView


class TextButton(NamedTuple):
    """A piece of text that runs an action when it is clicked."""

    content: Content
    action: str
    value: str = ""


class ButtonRows(RowView):
    """A label and buttons, wrapped into rows."""

    class Clicked(Message):
        def __init__(self, button: TextButton) -> None:
            super().__init__()
            self.button = button

    def __init__(self, label: Content, id: str) -> None:
        super().__init__(id)
        self._label = label.pad_left(1)
        self._lines: list[list[TextButton]] = []

    def show_buttons(self, buttons: Sequence[TextButton], width: int, most_rows: int) -> None:
        """Lays the buttons out. Those that do not fit are counted."""
        room = width - self._label.cell_length - 1
        for shown in range(len(buttons), -1, -1):
            hidden = buttons[shown:]
            more = [
                TextButton(Content.styled(f"+{len(hidden)} more", MUTED), each.action) for each in hidden[:1]
            ]
            self._lines = _flowed([*buttons[:shown], *more], room)
            if len(self._lines) <= most_rows:
                break
        rows = [Content(" ").join(button.content for button in line) for line in self._lines]
        self.show([self._label + rows[0], *(row.pad_left(self._label.cell_length) for row in rows[1:])])
        self.styles.width, self.styles.height = width, len(rows)

    def on_click(self, event: events.Click) -> None:
        row, left = self.clicked_row(event), self._label.cell_length
        for button in self._lines[row] if row is not None and row < len(self._lines) else ():
            if left <= event.x < left + button.content.cell_length:
                self.post_message(self.Clicked(button))
            left += button.content.cell_length + 1


def _flowed(buttons: Sequence[TextButton], width: int) -> list[list[TextButton]]:
    lines: list[list[TextButton]] = [[]]
    for button in buttons:
        content = fit(button.content, min(width, button.content.cell_length))
        if (
            lines[-1]
            and sum(each.content.cell_length + 1 for each in lines[-1]) + content.cell_length > width
        ):
            lines.append([])
        lines[-1].append(button._replace(content=content))
    return lines
