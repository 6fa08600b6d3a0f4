"""Draws a row of keys and what they do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual import events
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from agentwire_tui.ui.key_tables import KeyAction
from agentwire_tui.ui.theme import FAINT, KEY, MUTED

GAP = 2


@dataclass(frozen=True)
class Hint:
    """One key and its label. An `essential` one is the last to be left out."""

    action: KeyAction
    label: str = ""  # instead of the action's own
    key: str = ""
    enabled: bool = True
    essential: bool = False  # the last to be left out of a narrow bar

    @property
    def content(self) -> Content:
        key = Content.styled(self.key or self.action.key_names[0], KEY if self.enabled else FAINT)
        return Content.assemble(key, " ", (self.label or self.action.label, MUTED if self.enabled else FAINT))


class KeyBar(Widget):
    """The row of hints at the bottom of a screen. A click on one runs its action."""

    ALLOW_SELECT: ClassVar[bool] = False
    DEFAULT_CSS = "KeyBar { height: 1; padding: 0 1; text-wrap: nowrap; text-overflow: clip; }"

    class Clicked(Message):
        def __init__(self, action: KeyAction) -> None:
            super().__init__()
            self.action = action

    def __init__(self) -> None:
        super().__init__()
        self._hints: Sequence[Hint] = ()
        self._notice = ""

    def show(self, hints: Sequence[Hint], notice: str = "") -> None:
        """Shows the hints. A `notice` stands in for the hints while their keys would do nothing."""
        hints = () if notice else hints
        if (hints, notice) != (self._hints, self._notice):
            self._hints, self._notice = hints, notice
            self.refresh()

    def render(self) -> Content:
        if self._notice:
            return Content.styled(self._notice, "italic $primary")
        return Content(" " * GAP).join(hint.content for hint in self._fitting())

    def on_click(self, event: events.Click) -> None:
        left = self.gutter.left
        for hint in self._fitting():
            if left <= event.x < left + hint.content.cell_length:
                self.post_message(self.Clicked(hint.action))
            left += hint.content.cell_length + GAP

    def _fitting(self) -> list[Hint]:
        hints = list(self._hints)
        while hints and sum(hint.content.cell_length + GAP for hint in hints) - GAP > self.size.width:
            hints.remove(min(reversed(hints), key=lambda hint: (hint.essential, hint.enabled)))
        return hints
