"""Asks for a yes or no before something that a slip of the finger should not do."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from agentwire_tui.ui import key_tables
from agentwire_tui.ui.formatting import paragraphs
from agentwire_tui.ui.key_tables import KeyAction
from agentwire_tui.ui.modals.modal import Modal
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.widgets.rows import RowView
from agentwire_tui.ui.widgets.titles import set_title


class Confirmation(Modal):
    """The dialog that asks one question, and calls a function on yes."""

    WIDTH: ClassVar[int] = 52
    ACTIONS: ClassVar[Sequence[KeyAction]] = key_tables.CONFIRMATION
    BINDINGS: ClassVar[list[BindingType]] = key_tables.bindings(key_tables.CONFIRMATION)
    DEFAULT_CSS = "Confirmation #frame { border: round $error; border-title-color: $error; }"

    def __init__(self, services: AppServices, verb: str, question: str, go_ahead: Callable[[], None]) -> None:
        super().__init__(services)
        self._verb, self._question, self._go_ahead = verb, question, go_ahead
        self._view = RowView()

    def compose_body(self) -> ComposeResult:
        yield self._view

    def draw(self, width: int, height: int) -> None:
        set_title(self.frame, self._verb)
        question, _, details = self._question.partition("\n")
        rows = paragraphs(question, width - 2, "bold") + (paragraphs(details, width - 2) if details else [])
        self._view.show([row.pad_left(1) for row in rows])
        self._view.styles.height = min(len(self._view.rows), height)
        scroll = [self.move_hint("scroll")] if len(rows) > height else []
        self.key_bar.show([self.hint("confirm", self._verb.lower()), self.hint("back"), *scroll])

    async def perform(self, action: KeyAction, key: str = "") -> None:
        if action in key_tables.MOVEMENT:
            self._view.move(action.id)
            return
        self.close()
        if action.id == "confirm":
            self._go_ahead()
