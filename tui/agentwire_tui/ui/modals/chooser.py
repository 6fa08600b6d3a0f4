"""Lets the user pick one of a few named things, or enter one line of text."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import ClassVar

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from agentwire_tui.ui import key_tables
from agentwire_tui.ui.formatting import fit, paragraphs, plain
from agentwire_tui.ui.key_tables import KeyAction
from agentwire_tui.ui.modals.modal import Modal
from agentwire_tui.ui.modals.search import SearchModal
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.theme import MUTED
from agentwire_tui.ui.widgets.key_bar import Hint
from agentwire_tui.ui.widgets.rows import Rows, RowView
from agentwire_tui.ui.widgets.text_field import TextField
from agentwire_tui.ui.widgets.titles import set_title


class ChoiceModal(SearchModal[str]):
    """The dialog that picks one name from a list."""

    HEADING: ClassVar[str] = ""
    PLACEHOLDER: ClassVar[str] = "Type a few letters"

    def __init__(
        self,
        services: AppServices,
        heading: str,
        choices: Mapping[str, str],
        current: str,
        done: Callable[[str], None],
    ) -> None:
        """`choices` are names, each with a description."""
        super().__init__(services)
        self.heading, self._choices, self._done = heading, choices, done
        self._name_width = min(max(map(cell_len, choices), default=0), 28) + 2
        self.view.cursor = list(choices).index(current) if current in choices else 0

    def entries(self) -> list[tuple[Content, str]]:
        return [(plain(name or "none", "bold"), name) for name in self._choices]

    def rows(self, title: Content, subject: str, width: int) -> Rows:
        title = fit(title, max(self._name_width, title.cell_length + 1))
        return [fit(title + plain(self._choices[subject][: 2 * width], MUTED), width)]

    def hints(self) -> list[Hint]:
        return [self.hint("confirm"), self.move_hint(), self.hint("back")]

    async def choose(self) -> None:
        self.redraw()  # the last letters may not have been searched for yet
        if (name := self.current) is not None:
            self.close()
            self._done(name)


class TextInputModal(Modal):
    """The dialog that asks for one line, and stays open if that is refused."""

    WIDTH: ClassVar[int] = 56
    ACTIONS: ClassVar[Sequence[KeyAction]] = key_tables.DIALOG
    BINDINGS: ClassVar[list[BindingType]] = key_tables.bindings(key_tables.DIALOG)

    def __init__(
        self, services: AppServices, verb: str, text: str, attempt: Callable[[str], Awaitable[str]]
    ) -> None:
        """`attempt` gives the reason why it refuses a text, and the dialog then stays."""
        super().__init__(services)
        self._verb, self._text, self._attempt = verb, text, attempt
        self._field, self._view, self._refusal = TextField(""), RowView(), ""

    def compose_body(self) -> ComposeResult:
        yield self._field
        yield self._view

    def on_mount(self) -> None:
        self._field.value = self._text
        self._field.select_all()
        self.set_focus(self._field)

    def draw(self, width: int, height: int) -> None:
        set_title(self.frame, self._verb)
        rows = paragraphs(self._refusal, width - 2, "$error") if self._refusal else []
        self._view.show([row.pad_left(1) for row in rows])
        self._view.styles.height = min(len(rows), height - 1)
        self.key_bar.show([self.hint("confirm", self._verb.lower()), self.hint("back", "cancel")])

    async def perform(self, action: KeyAction, key: str = "") -> None:
        if action.id == "back":
            self.close()
        elif action.id == "confirm":
            await self.run_before_next_key(self._confirm())

    async def _confirm(self) -> None:
        text = self._field.value.strip()
        self._refusal = "" if text == self._text else await self._attempt(text)
        self.redraw() if self._refusal else self.close()
