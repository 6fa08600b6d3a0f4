"""Finds out from tmux's clients when the user was last in a pane."""

from typing import NamedTuple

from agentwire_tui.tmux.server import Tmux, TmuxError

_FORMAT = "#{client_pid} #{pane_id} #{client_activity} #{client_flags}"
# Someone who pressed a key this shortly before a pane came into view is still at the keyboard.
_PRESENT_SECONDS = 10.0
_UNATTENDED_SECONDS = 2.0


class ClientView(NamedTuple):
    """What one attached client shows."""

    pane: str  # the one that gets its keys
    key_at: int  # its last key, click or change of focus, or its attaching, in whole seconds
    focused: bool


async def list_clients(tmux: Tmux) -> dict[str, ClientView]:
    """Returns the clients by process id, except those of programs and onlookers."""
    try:
        listed = await tmux.run(["list-clients", "-F", _FORMAT])
    except TmuxError:
        return {}
    rows = (line.split(" ") for line in listed.splitlines() if line.count(" ") == 3)
    return {
        pid: ClientView(pane, int(key_at), "focused" in flags)
        for pid, pane, key_at, flags in rows
        if "control-mode" not in flags and "read-only" not in flags
    }


class Visits:
    """Compares each list of the clients with the last. A client that only sits on a pane is no visit."""

    def __init__(self) -> None:
        self._clients: dict[str, ClientView] = {}
        self._listed_at = 0.0

    def can_wait(self, now: float) -> bool:
        """Whether the next list can be put off, as every client has been left alone for a while."""
        is_unattended = all(now - client.key_at > _PRESENT_SECONDS for client in self._clients.values())
        return bool(self._clients) and is_unattended and now - self._listed_at < _UNATTENDED_SECONDS

    def reset(self) -> None:
        """Forgets the last list. Call it when the next will not follow on from it."""
        self._clients = {}

    def follow(self, clients: dict[str, ClientView], arrivals: set[str], now: float) -> dict[str, float]:
        """Returns the panes that the user has been in, each with a time at or before that visit.

        `arrivals` is the panes that have only just come into view.
        """
        visits: list[tuple[float, str]] = []
        for pid, client in clients.items():
            before = self._clients.get(pid)
            if before is None:
                visits.append((client.key_at, client.pane))
            # tmux counts the terminal's report of a lost focus as a key.
            elif client.key_at != before.key_at and (client.focused or not before.focused):
                at = max(client.key_at, self._listed_at)
                visits += [(at, before.pane), (at, client.pane)]
            if client.pane in arrivals and now - client.key_at < _PRESENT_SECONDS:
                visits.append((now, client.pane))
        self._clients, self._listed_at = clients, now
        return {pane: at for at, pane in sorted(visits)}
