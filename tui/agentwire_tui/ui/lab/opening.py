"""The ways into the lab."""

from collections.abc import Callable

from agentwire_tui.protocol.editing import Listed
from agentwire_tui.protocol.lab import Source
from agentwire_tui.ui.key_tables import ViewSelection
from agentwire_tui.ui.lab.draft import NEW_ACTION, TriggerDraft
from agentwire_tui.ui.lab.screen import LabScreen
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.state.dashboard_state import DashboardState

ALL = (Source(kind="all"), "all panes")


def rooms(state: DashboardState) -> list[str]:
    return [pane["session"] for pane in state.panes.values()]


def edit(services: AppServices, draft: TriggerDraft, saved: Callable[[Listed], None]) -> LabScreen:
    source = (Source(kind="session", name=draft.room), draft.room) if draft.room else ALL
    return LabScreen(services, draft, source, "edit", saved)


def search(services: AppServices) -> LabScreen:
    fields = {"pattern": services.state.last_search, "action": NEW_ACTION}
    return LabScreen(services, TriggerDraft("", fields, rooms=rooms(services.state)), ALL, "search")


def from_line(services: AppServices, selection: ViewSelection) -> LabScreen:
    """A hit is a line already. In a pane, the user first picks one."""
    draft, source = TriggerDraft(rooms=rooms(services.state)), ALL
    if selection.pane:
        source = (Source(kind="pane", name=selection.pane["pane"]), selection.pane["label"])
    elif selection.hit:
        source = (Source(kind="recording", name=selection.hit["recording"]), selection.hit["label"])
    lab = LabScreen(services, draft, source, "pick")
    if hit := selection.hit:
        lab.line_given = hit["line"].split("\n")[hit["line"].count("\n", 0, hit["start"])]
    return lab
