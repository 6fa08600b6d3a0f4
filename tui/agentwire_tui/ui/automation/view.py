"""The Automation view."""

from textual.app import ComposeResult

from agentwire_tui.ui.actions import Situation
from agentwire_tui.ui.services import Services
from agentwire_tui.ui.widgets.rows import RowView
from agentwire_tui.ui.widgets.view import View


class AutomationView(View):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.list = RowView()

    def compose(self) -> ComposeResult:
        self.list.add_class("panel", "-active").border_title = "Automation"
        yield self.list

    @property
    def situation(self) -> Situation:
        return Situation(self.board, None, None, view="automation")

    @property
    def active(self) -> RowView:
        return self.list

    def redraw(self) -> None:
        self.list.show([])
