"""The Automation view: what is switched on, and what was done without the user."""

import contextlib

from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.automation import ListKeystrokes, TypingChoice
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.rules import ListInterventions
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.ui.automation.activity_log import ActivityLog, entry_details
from agentwire_tui.ui.automation.commands import set_typing
from agentwire_tui.ui.automation.status_panel import status_rows
from agentwire_tui.ui.formatting import plain, time_of_day
from agentwire_tui.ui.key_tables import ViewSelection
from agentwire_tui.ui.live.view import NARROW, SHORT
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.state.automation import MOST_ACTIVITY_ROWS
from agentwire_tui.ui.theme import FAINT, MUTED
from agentwire_tui.ui.widgets.dashboard_view import DashboardView, KeyHandler
from agentwire_tui.ui.widgets.key_bar import Hint
from agentwire_tui.ui.widgets.rows import RowView
from agentwire_tui.ui.widgets.titles import set_subtitle, set_title

_SIDE_BY_SIDE = 100
_STATUS_WIDTH = 40


class AutomationView(DashboardView):
    """The status panel, the activity log, and the selected entry in full."""

    DEFAULT_CSS = f"""
    AutomationView {{
        #status, #entry {{ padding-left: 1; }}
        #log, #activity {{ height: 1fr; }}
        &.-beside {{ layout: horizontal; }}
        &.-beside #status {{ width: {_STATUS_WIDTH}; }}
        &.-beside #log {{ width: 1fr; }}
    }}
    """

    def __init__(self, services: AppServices) -> None:
        super().__init__(services)
        self._automation = services.automation
        self.status = RowView("status").add_class("panel")
        self.activity = ActivityLog(services).add_class("panel")
        self.detail = RowView("entry").add_class("panel")
        self._on_standing = False

    def compose(self) -> ComposeResult:
        self.status.border_title, self.activity.border_title = "Switches", "Done for you"
        yield self.status
        yield Container(self.activity, self.detail, id="log")

    def on_mount(self) -> None:
        self.services.events.subscribe(self._event_received)
        self.services.spawn(self._load)

    @property
    def selection(self) -> ViewSelection:
        entry = self.activity.selected
        pane = self.state.panes.get(entry["pane"]) if entry else None
        if entry and pane and pane["label"] != entry["label"]:
            pane = None  # a restarted tmux reuses ids
        return ViewSelection(self.state, pane, None, view="automation", subject=entry)

    @property
    def active(self) -> RowView:
        return self.detail if self.zoomed else self.status if self._on_standing else self.activity

    def redraw(self) -> None:
        self.activity.redraw()
        entry, (width, height) = self.activity.selected, self.size
        self.zoomed &= entry is not None
        short = height < SHORT
        beside = width >= (NARROW if short else _SIDE_BY_SIDE) and not self.zoomed
        self.set_class(beside, "-beside")
        rows = status_rows(self._automation, (_STATUS_WIDTH if beside else width) - 4, beside and not short)
        self.status.show(rows)
        self.status.styles.height = "100%" if beside else min(len(rows) + 2, max(3, height // 2))
        self.status.display = self.activity.display = not self.zoomed
        self.detail.display = entry is not None and (self.zoomed or height >= SHORT + (0 if beside else 10))
        if entry:
            when = time_of_day(entry["time"], self.state.now()).strip()
            set_title(
                self.detail, plain(self.state.mention_in(entry)) + plain(f" {when}", f"not bold {MUTED}")
            )
            self.detail.show(entry_details(entry, width - (_STATUS_WIDTH if beside else 0) - 4))
            self.detail.styles.height = "100%" if self.zoomed else max(6, height // 4)
        entries = len(self._automation.activity)
        set_subtitle(self.activity, Content.styled(f"last {entries}" if entries else "", FAINT))
        for panel in (self.status, self.activity, self.detail):
            panel.set_class(self.active is panel, "-active")

    def handlers(self, selection: ViewSelection) -> dict[str, KeyHandler]:
        mode: TypingChoice = "on" if self._automation.typing == "dry-run" else "dry-run"
        return {"dry_run": lambda: set_typing(self.services, mode), "switch": self._switch}

    def hints(self, selection: ViewSelection) -> list[Hint]:
        typing, presence = self._automation.typing, self._automation.presence
        return [
            *([self.hint("back")] if self.zoomed else []),
            self.hint("pause_typing", "resume typing" if typing == "paused" else ""),
            self.hint("dry_run", "end dry run" if typing == "dry-run" else ""),
            self.hint("away", "back" if presence and presence["state"] == "away" else ""),
            *([self.hint("plan")] if self._automation.plans else []),
            self.hint("jump"),
            self.hint("zoom", "details"),
        ]

    def on_choice_view_clicked(self, message: ActivityLog.Clicked) -> None:
        self._on_standing = False
        self.activity.select_index(message.index)
        self.post_message(self.Changed(opened=message.twice))

    def _switch(self) -> None:
        self._on_standing = not self._on_standing

    def _event_received(self, event: Event) -> None:
        if event["type"] in ("ready", "forgot"):
            self.services.spawn(self._load)

    async def _load(self) -> None:
        with contextlib.suppress(Refused, EngineUnavailable):
            engine = self.services.engine
            self._automation.add((await engine.call(ListKeystrokes(limit=MOST_ACTIVITY_ROWS)))["keystrokes"])
            self._automation.add(
                (await engine.call(ListInterventions(limit=MOST_ACTIVITY_ROWS)))["interventions"]
            )
        if self.display:
            self.redraw()
