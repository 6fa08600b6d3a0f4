"""Builds the lab's screen for each way of opening it."""

import contextlib
from collections.abc import Callable
from functools import partial

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.editing import ListedTrigger, ListTriggers, Starter
from agentwire_tui.protocol.lab import SearchSource
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.ui.key_tables import ViewSelection
from agentwire_tui.ui.lab.draft import NEW_ACTION, TriggerDraft, near_sessions
from agentwire_tui.ui.lab.screen import LabScreen
from agentwire_tui.ui.modals.starters import StartersDialog
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.state.dashboard_state import DashboardState

ALL_PANES = (SearchSource(kind="all"), "all panes")


def rooms(state: DashboardState) -> list[str]:
    return near_sessions(state.panes.values())


def edit(services: AppServices, draft: TriggerDraft, saved: Callable[[ListedTrigger], None]) -> LabScreen:
    """Opens the lab on a trigger or a stream rule. `saved` is called after each save."""
    source = (SearchSource(kind="session", name=draft.room), draft.room) if draft.room else ALL_PANES
    return LabScreen(services, draft, source, "edit", saved)


def starter_pack(services: AppServices) -> StartersDialog:
    """Opens the starter pack, from which a starter can be tried in the lab."""

    async def try_out(starter: Starter) -> None:
        added = None
        with contextlib.suppress(Refused, EngineUnavailable):
            listed = (await services.engine.call(ListTriggers()))["triggers"]
            added = next((trigger for trigger in listed if trigger["name"] == starter["name"]), None)
        draft = TriggerDraft.of(added) if added else TriggerDraft(starter["name"], starter["fields"])
        services.app.push_screen(edit(services, draft, saved=lambda _: None))

    return StartersDialog(services, None, lambda starter: services.spawn(partial(try_out, starter)))


def search(services: AppServices) -> LabScreen:
    """Opens the lab as a plain search of all panes, starting from the last search."""
    fields = {"pattern": services.state.last_search, "action": NEW_ACTION}
    return LabScreen(services, TriggerDraft("", fields, rooms=rooms(services.state)), ALL_PANES, "search")


def from_line(services: AppServices, selection: ViewSelection) -> LabScreen:
    """Opens the lab to make a trigger from a hit's line, or from a line that the user will pick."""
    draft, source = TriggerDraft(rooms=rooms(services.state)), ALL_PANES
    if selection.pane:
        source = (SearchSource(kind="pane", name=selection.pane["pane"]), selection.pane["label"])
    elif selection.hit:
        source = (SearchSource(kind="recording", name=selection.hit["recording"]), selection.hit["label"])
    lab = LabScreen(services, draft, source, "pick")
    if hit := selection.hit:
        lab.first_line = hit["line"].split("\n")[hit["line"].count("\n", 0, hit["start"])]
    return lab
