"""The ways into the lab."""

from collections.abc import Callable

from agentwire_tui.protocol.editing import Listed
from agentwire_tui.protocol.lab import Source
from agentwire_tui.ui.actions import Situation
from agentwire_tui.ui.lab.draft import NEW_ACTION, Draft
from agentwire_tui.ui.lab.screen import Lab
from agentwire_tui.ui.services import Services
from agentwire_tui.ui.state.board import Board

ALL = (Source(kind="all"), "all panes")


def rooms(board: Board) -> list[str]:
    return [pane["session"] for pane in board.panes.values()]


def edit(services: Services, draft: Draft, saved: Callable[[Listed], None]) -> Lab:
    source = (Source(kind="session", name=draft.room), draft.room) if draft.room else ALL
    return Lab(services, draft, source, "edit", saved)


def search(services: Services) -> Lab:
    fields = {"pattern": services.board.last_search, "action": NEW_ACTION}
    return Lab(services, Draft("", fields, rooms=rooms(services.board)), ALL, "search")


def from_line(services: Services, now: Situation) -> Lab:
    """A hit is a line already. In a pane, the user first picks one."""
    draft, source = Draft(rooms=rooms(services.board)), ALL
    if now.pane:
        source = (Source(kind="pane", name=now.pane["pane"]), now.pane["label"])
    elif now.hit:
        source = (Source(kind="recording", name=now.hit["recording"]), now.hit["label"])
    lab = Lab(services, draft, source, "pick")
    if hit := now.hit:
        lab.line_given = hit["line"].split("\n")[hit["line"].count("\n", 0, hit["start"])]
    return lab
