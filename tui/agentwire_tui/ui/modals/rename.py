"""Asks for a pane's new name."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.events import Pane
from agentwire_tui.protocol.panes import RenamePane
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.ui import key_tables
from agentwire_tui.ui.formatting import cut_name, fit, paragraphs, plain
from agentwire_tui.ui.key_tables import KeyAction
from agentwire_tui.ui.modals.modal import Modal
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.theme import MUTED
from agentwire_tui.ui.widgets.rows import RowView
from agentwire_tui.ui.widgets.text_field import TextField
from agentwire_tui.ui.widgets.titles import set_title

_HELP = "Commands take the name too. tmux keeps its own."


class RenameModal(Modal):
    """The dialog with a field for the name. It stays open if the engine refuses that."""

    WIDTH: ClassVar[int] = 56
    ACTIONS: ClassVar[Sequence[KeyAction]] = key_tables.DIALOG
    BINDINGS: ClassVar[list[BindingType]] = key_tables.bindings(key_tables.DIALOG)
    DEFAULT_CSS = "RenameModal TextField { margin: 0 1; }"

    def __init__(self, services: AppServices, pane: Pane) -> None:
        super().__init__(services)
        self._pane, self._target = pane, self.state.target(pane)
        self.field = TextField("Empty for the name that it has in tmux")
        self._notes = RowView()
        self._refusals: dict[str, str] = {}  # by the name that was refused
        self._host, self._is_renaming = self.state.hosts.name_of(pane["pane"]), False

    @property
    def waits_for_replies(self) -> bool:
        return not self._host

    def compose_body(self) -> ComposeResult:
        yield self.field
        yield self._notes

    def on_mount(self) -> None:
        self.field.value = self.state.own_name(self._pane)
        self.field.select_all()
        self.set_focus(self.field)

    def on_input_changed(self) -> None:
        self.redraw()

    def draw(self, width: int, height: int) -> None:
        name = cut_name(self._pane["name"], width - 11, self._host)
        title = plain(f"Rename {name}") + plain(f" {self._pane['label']}", f"not bold {MUTED}")
        set_title(self.frame, fit(title, width - 4).rstrip())
        refusal = self._refusals.get(self.field.value)
        rows = paragraphs(refusal or _HELP, width - 3, "$error" if refusal else MUTED)
        self._notes.show([row.pad_left(1) for row in rows])
        self._notes.styles.height = max(1, min(len(rows), height - 1))
        notice = f"Waiting for {self._host}…" if self._host and self._is_renaming else ""
        self.key_bar.show([self.hint("confirm", "rename"), self.hint("back")], notice)

    async def perform(self, action: KeyAction, key: str = "") -> None:
        is_same = self.field.value == self.state.own_name(self._pane)
        if action.id == "back" or (action.id == "confirm" and is_same):
            self.close()
        elif action.id == "confirm":
            await self.run_before_next_key(self._rename())

    async def _rename(self) -> None:
        name, self._is_renaming = self.field.value, True
        self.redraw()
        try:
            if self.state.pane_for(self._target) is None:
                raise Refused("The pane has closed.")
            await self.services.engine.call(RenamePane(target=self._pane["pane"], name=name))
        except (Refused, EngineUnavailable) as error:
            self._refusals[name], self._is_renaming = str(error), False
            if self in self.services.app.screen_stack:
                self.redraw()
            else:
                self.services.toasts.reply(f"Renaming {self._target.label}: {error}", "error")
        else:
            self.close()
