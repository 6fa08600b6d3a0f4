"""Declares what the dashboard asks of each of its views."""

from collections.abc import Callable

from textual.containers import Container
from textual.message import Message

from agentwire_tui.ui.key_tables import KeyAction, ViewSelection
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.widgets.base_screen import BaseScreen
from agentwire_tui.ui.widgets.key_bar import Hint
from agentwire_tui.ui.widgets.rows import RowView

# A handler returns the screen that it wants opened.
KeyHandler = Callable[[], BaseScreen | None]


class DashboardView(Container):
    """The base of the Live, Triggers, Queue and Automation views."""

    DEFAULT_CSS = """
    DashboardView .panel {
        border: round $foreground 22%;
        border-title-color: $foreground 80%;
        border-title-style: bold;
    }
    DashboardView .panel.-active { border: round $primary 80%; border-title-color: $primary; }
    """

    class Changed(Message):
        """The mouse changed the selection. `opened` asks for what Enter does."""

        def __init__(self, opened: bool = False) -> None:
            super().__init__()
            self.opened = opened

    def __init__(self, services: AppServices) -> None:
        super().__init__()
        self.services, self.state = services, services.state
        self.zoomed = False

    @property
    def selection(self) -> ViewSelection:
        raise NotImplementedError

    @property
    def active(self) -> RowView:
        """Where the movement keys go."""
        raise NotImplementedError

    def redraw(self) -> None:
        raise NotImplementedError

    def handlers(self, selection: ViewSelection) -> dict[str, KeyHandler]:
        """Returns handlers by action id: for the view's own table, and for shared actions that it does its
        own way.
        """
        return {}

    def hints(self, selection: ViewSelection) -> list[Hint]:
        return []

    def acted(self, action: KeyAction) -> None:
        """Is called once an action of the user's has been carried out and drawn."""

    def enter(self) -> None:
        """Is called when the view comes into sight."""

    @property
    def busy(self) -> bool:
        """What is selected is about to change, so the next key waits for `ready`."""
        return False

    async def ready(self) -> None:
        """Returns once it is no longer busy."""

    def leave(self) -> None:
        """Is called when another view takes its place."""

    def zoom(self) -> None:
        self.screen.set_focus(None)
        self.zoomed = not self.zoomed

    def back(self) -> bool:
        """Leaves one level. False if there is none, and the Live view is to show."""
        zoomed, self.zoomed = self.zoomed, False
        return zoomed

    def hint(self, action_id: str, label: str = "", key: str = "", essential: bool = False) -> Hint:
        assert isinstance(self.screen, BaseScreen)
        return self.screen.hint(action_id, label, key, essential)

    def on_resize(self) -> None:
        if self.display:
            self.redraw()
