"""Marks what is listed from a host that is not up, for `panes` and `prompts`."""

import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from agentwire_tui.cli import complain
from agentwire_tui.cli.printing import printable
from agentwire_tui.protocol.host_names import split_host
from agentwire_tui.protocol.hosts import HostHealth
from agentwire_tui.text.durations import duration

_STATES = {"connecting": "is not connected yet", "attention": "needs attention"}


class StaleMarks:
    def __init__(self, hosts_not_up: Sequence[HostHealth]) -> None:
        self._hosts = {host["host"]: host for host in hosts_not_up}

    def note_for(self, pane: str) -> str:
        """Returns `stale (5m old)`, or an empty text for a pane that is up to date."""
        if (host := self._hosts.get(split_host(pane)[1] or "")) is None:
            return ""
        return f"stale ({duration(time.time() - host['last_heard'])} old)" if host["last_heard"] else "stale"

    def added_to(self, listed: Iterable[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
        return [{**each, "stale": True} if self.note_for(each["pane"]) else each for each in listed]

    def explain(self) -> None:
        """Says on stderr why, as a host that has never been up has no rows to mark."""
        for name, host in self._hosts.items():
            reason = f": {printable(host['reason'])}" if host["reason"] else ""
            complain(f"{name} {_STATES.get(host['state'], 'is down')}{reason}")
