"""Announces a host that needs attention, and sums up the late rows that one has sent."""

from collections import Counter

from agentwire_tui.base.plurals import counted
from agentwire_tui.protocol.events import Event
from agentwire_tui.ui.key_tables import key_name
from agentwire_tui.ui.services import AppServices

_GATHER_SECONDS = 1.0


class HostNews:
    """A late row takes the place of its own time in the feed, which may be out of sight. So it says so."""

    def __init__(self, services: AppServices) -> None:
        self._services, self._hosts = services, services.state.hosts
        self._late: dict[str, Counter[str]] = {}  # by host, then by `hit`, `turn` or `prompt`

    def note(self, event: Event) -> None:
        """Takes each event, before the state does."""
        if event["type"] == "host" and event["state"] == "attention" and not event["removed"]:
            known = self._hosts.by_name.get(event["host"])
            if known is None or (known["state"], known["reason"]) != ("attention", event["reason"]):
                self._services.toasts.announce(f"{event['host']} needs attention", event["reason"], "error")
        elif (event["type"] == "hit" or event["type"] == "feed_entry") and event.get("late"):
            if not self._late:
                self._services.app.set_timer(_GATHER_SECONDS, self._sum_up)
            kind = "hit" if event["type"] == "hit" else event["kind"]
            self._late.setdefault(self._hosts.name_of(event["pane"]), Counter())[kind] += 1

    def _sum_up(self) -> None:
        late, self._late = self._late, {}
        for host, kinds in late.items():
            what = ", ".join(counted(number, kind) for kind, number in sorted(kinds.items()))
            advice = f"Press {key_name('filter')} and type late to list them."
            self._services.toasts.announce(f"While {host} was down", f"{what}. {advice}")
