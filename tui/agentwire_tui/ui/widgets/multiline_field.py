"""A text field of several lines."""

import re
from dataclasses import replace
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import TextArea

from agentwire_tui.ui.formatting import visible_line
from agentwire_tui.ui.widgets.text_field import TakesText

_KEPT = re.compile(r"[^\n\t]+")


class MultilineField(TextArea, TakesText):
    BINDINGS: ClassVar[list[BindingType]] = [
        replace(binding, priority=True) for binding in Binding.make_bindings(TextArea.BINDINGS)
    ]
    DEFAULT_CSS = """
    MultilineField, MultilineField:focus {
        padding: 0 1;
        background: $background;
        scrollbar-gutter: stable;
        scrollbar-size-vertical: 1;
        scrollbar-color: $foreground 25%;
        scrollbar-background: $background;
    }
    """

    def __init__(self, text: str, placeholder: str) -> None:
        super().__init__(
            _harmless(text), placeholder=Content(placeholder), compact=True, highlight_cursor_line=False
        )
        self.cursor_blink = self.match_cursor_bracket = False

    @property
    def before_cursor(self) -> str:
        return self.get_text_range((0, 0), self.cursor_location)

    def on_mount(self) -> None:
        self.move_cursor(self.document.end)

    def take(self, text: str) -> None:
        if not self.read_only:
            self.replace(_harmless(text), *self.selection, maintain_selection_offset=False)

    def take_instead(self, characters: int, text: str) -> None:
        """Puts the text in place of that many characters before the cursor."""
        row, column = self.cursor_location
        self.replace(text, (row, column - characters), (row, column), maintain_selection_offset=False)

    def rewrite(self, text: str) -> None:
        """Replaces everything, in one step that can be undone."""
        self.history.checkpoint()
        self.replace(_harmless(text), (0, 0), self.document.end, maintain_selection_offset=False)
        self.history.checkpoint()


def _harmless(text: str) -> str:
    return _KEPT.sub(lambda run: visible_line(run[0]), re.sub(r"\r\n?", "\n", text))
