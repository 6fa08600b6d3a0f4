"""The ways into the lab."""

from collections.abc import Callable

from agentwire_tui.protocol.editing import Listed
from agentwire_tui.protocol.lab import Source
from agentwire_tui.ui.actions import Situation
from agentwire_tui.ui.lab.draft import NEW_ACTION, TriggerDraft
from agentwire_tui.ui.lab.screen import LabScreen
from agentwire_tui.ui.services import Services
from agentwire_tui.ui.state.board import Board

ALL = (Source(kind="all"), "all panes")


def rooms(board: Board) -> list[str]:
    return [pane["session"] for pane in board.panes.values()]


def edit(services: Services, draft: TriggerDraft, saved: Callable[[Listed], None]) -> LabScreen:
    source = (Source(kind="session", name=draft.room), draft.room) if draft.room else ALL
    return LabScreen(services, draft, source, "edit", saved)


def search(services: Services) -> LabScreen:
    fields = {"pattern": services.board.last_search, "action": NEW_ACTION}
    return LabScreen(services, TriggerDraft("", fields, rooms=rooms(services.board)), ALL, "search")


def from_line(services: Services, now: Situation) -> LabScreen:
    """A hit is a line already. In a pane, the user first picks one."""
    draft, source = TriggerDraft(rooms=rooms(services.board)), ALL
    if now.pane:
        source = (Source(kind="pane", name=now.pane["pane"]), now.pane["label"])
    elif now.hit:
        source = (Source(kind="recording", name=now.hit["recording"]), now.hit["label"])
    lab = LabScreen(services, draft, source, "pick")
    if hit := now.hit:
        lab.line_given = hit["line"].split("\n")[hit["line"].count("\n", 0, hit["start"])]
    return lab
