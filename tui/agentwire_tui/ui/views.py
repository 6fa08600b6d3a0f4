"""Lists the dashboard's views and all its key tables. A view is imported when it is first shown."""

from collections.abc import Sequence
from typing import NamedTuple

from agentwire_tui.ui import automation_keys, key_tables, review_keys
from agentwire_tui.ui.key_tables import KeyAction


class ViewKind(NamedTuple):
    """One view of the dashboard."""

    where: str  # its class, as `module:name` below this package
    table: Sequence[KeyAction]  # its own actions, whose keys go before the dashboard's while it shows


# By the id of the action that shows each.
KINDS = {
    "live": ViewKind("live.view:LiveView", key_tables.LIVE),
    "triggers": ViewKind("triggers.view:TriggersView", key_tables.TRIGGERS),
    "queue": ViewKind("queue.view:QueueView", key_tables.QUEUE),
    "automation": ViewKind("automation.view:AutomationView", automation_keys.AUTOMATION),
}
SHARED = (*key_tables.DASHBOARD, *review_keys.OPEN_REVIEW, *automation_keys.EVERYWHERE)
OF_DASHBOARD = (*(action for kind in KINDS.values() for action in kind.table), *SHARED)

SECTIONS: dict[str, Sequence[KeyAction]] = {
    "Dashboard": SHARED,
    **{f"{name.title()} view": kind.table for name, kind in KINDS.items() if kind.table},
    "Lab": key_tables.LAB,
    "Composer": key_tables.COMPOSER,
    "Prompt popup": key_tables.POPUP,
    "Typing through": key_tables.TYPE_THROUGH,
    "Review": review_keys.REVIEW,
    "Plan": automation_keys.PLAN,
    "Consent": automation_keys.CONSENT,
}


def owner(action: KeyAction) -> str | None:
    """Returns the view that this action belongs to, or None for a shared one."""
    return next((name for name, kind in KINDS.items() if action in kind.table), None)
