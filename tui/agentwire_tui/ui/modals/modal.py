"""The frame that every modal screen shares."""

from collections.abc import Sequence
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen

from agentwire_tui.ui import key_tables
from agentwire_tui.ui.key_tables import KeyAction
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.widgets.base_screen import NARROWEST, BaseScreen
from agentwire_tui.ui.widgets.rows import RowView

SHORT, ROOMY = 16, 30


class Modal(BaseScreen, ModalScreen[None]):
    """A dialog in a frame. It never covers the top row, by which the engine knows a dashboard's pane."""

    WIDTH: ClassVar[int] = 76
    FILLS_SCREEN: ClassVar[bool] = False
    DEFAULT_CSS = """
    Modal {
        align: center middle;
        overflow: hidden hidden;
        background: $background 65%;
        #frame {
            height: auto;
            margin-top: 1;
            background: $surface;
            border: round $primary;
            border-title-color: $primary;
            border-title-style: bold;
            border-subtitle-color: $foreground 62%;
            padding: 1 1 0 1;
        }
        KeyBar { margin-top: 1; }
        &.-short #frame, &.-narrow #frame { padding: 0; }
        &.-short KeyBar { margin-top: 0; }
    }
    """

    def __init__(self, services: AppServices) -> None:
        super().__init__(services)
        self.frame = Vertical(id="frame")
        self._composed = False

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from self.compose_body()
            yield from self.compose_keys()

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def compose_keys(self) -> ComposeResult:
        yield self.key_bar

    def draw(self, width: int, height: int) -> None:
        """Fills the body, which may take this many cells."""
        raise NotImplementedError

    @property
    def short(self) -> bool:
        return self.app.size.height < SHORT

    def on_mount(self) -> None:
        self._composed = True
        self.redraw()

    def on_resize(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        if not self._composed:
            return
        columns, rows = max(self.app.size.width, NARROWEST), self.app.size.height
        narrow = columns < 60
        self.set_class(self.short, "-short")
        self.set_class(narrow, "-narrow")
        self.set_class(rows < ROOMY, "-cramped")  # a toast would cover the dialog
        width = columns if narrow or self.short or self.FILLS_SCREEN else min(self.WIDTH, columns - 2)
        self.frame.styles.width = width
        padding = 0 if narrow or self.short else 1
        margins = 3 if rows >= ROOMY else 1
        hints = 1 if self.short else 2
        self.draw(width - 2 - 2 * padding, max(1, rows - margins - 2 - padding - hints))

    def close(self) -> None:
        if self.app.screen is self:
            self.app.pop_screen()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self and not self.frame.region.contains_point(event.screen_offset):
            self.app.call_later(self.action_perform, "back", "")


class ListModal(Modal):
    """A dialog around one scrolling view."""

    ACTIONS: ClassVar[Sequence[KeyAction]] = key_tables.DIALOG
    BINDINGS: ClassVar[list[BindingType]] = key_tables.bindings(key_tables.DIALOG)
    view: RowView

    def compose_body(self) -> ComposeResult:
        yield self.view

    async def choose(self) -> None:
        self.close()

    def fit_view(self, height: int) -> None:
        self.view.styles.height = max(1, min(len(self.view.rows), height))

    async def perform(self, action: KeyAction, key: str = "") -> None:
        if action in key_tables.MOVEMENT:
            self.view.move(action.id)
        elif action.id == "confirm":
            await self.choose()
        else:
            self.close()
