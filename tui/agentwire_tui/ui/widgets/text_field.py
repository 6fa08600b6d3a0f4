"""A one-line text field."""

from dataclasses import replace
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widgets import Input

from agentwire_tui.ui.formatting import visible_line


class TakesText:
    """The app hands it text through `take`, so that an Enter right behind the text cannot overtake it."""

    def take(self, text: str) -> None:
        raise NotImplementedError


class TextField(Input, TakesText):
    BINDINGS: ClassVar[list[BindingType]] = [
        replace(binding, priority=True) for binding in Binding.make_bindings(Input.BINDINGS)
    ]
    DEFAULT_CSS = """
    TextField, TextField:focus {
        height: 1;
        border: none;
        padding: 0 1;
        background: $foreground 8%;
        background-tint: transparent;
    }
    """

    def __init__(self, placeholder: str) -> None:
        super().__init__(placeholder=placeholder, select_on_focus=False, compact=True)
        self.cursor_blink = False

    def take(self, text: str) -> None:
        self.replace(visible_line(" ".join(text.splitlines())), *self.selection)
