"""The dashboard's views and all its key tables. A view is imported when it is first shown."""

from collections.abc import Sequence
from typing import NamedTuple

from agentwire_tui.ui import actions
from agentwire_tui.ui.actions import Action
from agentwire_tui.ui.automation import actions as automation


class ViewKind(NamedTuple):
    where: str  # its class, as `module:name` below this package
    table: Sequence[Action]  # its own actions, whose keys go before the dashboard's while it shows


# By the id of the action that shows each.
KINDS = {
    "live": ViewKind("live.view:LiveView", ()),
    "triggers": ViewKind("triggers.view:TriggersView", actions.TRIGGERS),
    "queue": ViewKind("queue.view:QueueView", actions.QUEUE),
    "automation": ViewKind("automation.view:AutomationView", automation.AUTOMATION),
}
SHARED = (*actions.DASHBOARD, *automation.EVERYWHERE)
OF_DASHBOARD = (*(action for kind in KINDS.values() for action in kind.table), *SHARED)

SECTIONS: dict[str, Sequence[Action]] = {
    "Dashboard": SHARED,
    **{f"{name.title()} view": kind.table for name, kind in KINDS.items() if kind.table},
    "Lab": actions.LAB,
    "Composer": actions.COMPOSER,
    "Prompt popup": actions.POPUP,
    "Plan": automation.PLAN,
    "Consent": automation.CONSENT,
}


def owner(action: Action) -> str | None:
    """The view whose own action it is."""
    return next((name for name, kind in KINDS.items() if action in kind.table), None)
