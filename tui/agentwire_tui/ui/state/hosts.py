"""Holds each host's health, and says which panes are only as their host last described them."""

from collections.abc import Callable, Iterator

from agentwire_tui.protocol.host_names import split_host
from agentwire_tui.protocol.hosts import HostHealth
from agentwire_tui.text.durations import duration

_TROUBLE = {"connecting": "is connecting", "down": "is down", "attention": "needs attention"}


class HostTable:
    """The hosts, by name. Its methods take a pane's id, and a near pane's host is the empty name."""

    def __init__(self, now: Callable[[], float]) -> None:
        self._now = now
        self.by_name: dict[str, HostHealth] = {}
        self._down_since: dict[str, float] = {}

    def __len__(self) -> int:
        return len(self.by_name)

    def __iter__(self) -> Iterator[HostHealth]:
        return iter(sorted(self.by_name.values(), key=lambda host: host["host"].lower()))

    def update(self, host: HostHealth) -> None:
        name = host["host"]
        self.by_name[name] = host
        if host["state"] == "up" or host["removed"]:
            self._down_since.pop(name, None)
        elif host["last_heard"] is not None:
            self._down_since[name] = host["last_heard"]
        elif host["state"] != "connecting":
            self._down_since.setdefault(name, host["time"])
        if host["removed"]:
            del self.by_name[name]

    def newly_needs_attention(self, host: HostHealth) -> bool:
        """Whether this event, which has not been applied yet, gives a new cause that the user must mend."""
        known = self.by_name.get(host["host"])
        is_known = known is not None and (known["state"], known["reason"]) == ("attention", host["reason"])
        return host["state"] == "attention" and not (host["removed"] or is_known)

    def clear(self) -> None:
        self.by_name.clear()
        self._down_since.clear()

    def name_of(self, pane: str) -> str:
        """Returns the name of the pane's host, even if that has left the config since."""
        return (split_host(pane)[1] or "") if "@" in pane else ""

    def of(self, pane: str) -> HostHealth | None:
        return self.by_name.get(self.name_of(pane)) if self.by_name else None

    def is_down(self, pane: str) -> bool:
        """Whether the pane's host is not up, so that all which is known of the pane may be out of date."""
        host = self.of(pane)
        return host is not None and host["state"] != "up"

    def age(self, name: str) -> str:
        """Returns how long a host has been down, such as `4m`, or nothing if that is not known."""
        return duration(self._now() - self._down_since[name]) if name in self._down_since else ""

    def trouble_of(self, pane: str) -> str:
        """Returns words such as `build is down`, or nothing for a pane that can be reached."""
        host = self.of(pane)
        return f"{host['host']} {_TROUBLE[host['state']]}" if host and host["state"] != "up" else ""
