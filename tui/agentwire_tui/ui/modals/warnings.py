"""Lists the warnings so far, newest first."""

from textual.content import Content

from agentwire_tui.ui.formatting import paragraphs, time_of_day
from agentwire_tui.ui.modals.modal import ListModal
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.widgets.rows import RowView
from agentwire_tui.ui.widgets.titles import set_title


class WarningsModal(ListModal):
    """The dialog that shows the warnings, and marks them as read."""

    def __init__(self, services: AppServices) -> None:
        super().__init__(services)
        self.view = RowView()

    def on_mount(self) -> None:
        self.app.clear_notifications()

    def draw(self, width: int, height: int) -> None:
        set_title(self.frame, "Warnings")
        self.state.unread_warnings.clear()
        rows: list[Content] = []
        for warning in reversed(self.state.warnings.values()):
            when = time_of_day(warning.time, self.state.now())
            repeats = f" · {warning.times:,} times" if warning.times > 1 else ""
            if rows and not self.short:
                rows.append(Content())
            rows.append(Content.assemble((" ▲ ", "$warning"), (when + repeats, FAINT)))
            rows += [row.pad_left(3) for row in paragraphs(warning.message, width - 4)]
        self.view.show(rows or [Content.styled(" No warnings.", MUTED)])
        self.fit_view(height)
        scroll = [self.move_hint("scroll")] if len(rows) > height else []
        self.key_bar.show([*scroll, self.hint("back")])
