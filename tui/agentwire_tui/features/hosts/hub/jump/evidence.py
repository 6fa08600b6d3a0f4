"""Decides which of a host's tmux clients runs in which local pane. Without proof, none does."""

import contextlib
import time
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import NamedTuple

from agentwire_tui.config.hosts import HostSettings
from agentwire_tui.features.hosts.hub.jump.attach_command import WindowMark, mark_in
from agentwire_tui.protocol.jump import TmuxClient
from agentwire_tui.tmux.jobs import terminal_size
from agentwire_tui.tmux.listing import ListedPane

# A login follows the start of its ssh within this time, unless it had to ask for something.
_LOGIN_SECONDS = (-1.5, 4.0)


class SshProcess(NamedTuple):
    arguments: Sequence[str]
    ports: Sequence[tuple[int, int]]  # of each of its connections, our own first
    age: float


class LocalPane(NamedTuple):
    """What runs in a local pane."""

    terminal: str
    size: tuple[int, int]
    mark: WindowMark | None = None
    processes: frozenset[int] = frozenset()
    ssh: Sequence[SshProcess] = ()


def mark_of(pid: int) -> WindowMark | None:
    import psutil  # only an engine with hosts needs it

    try:
        return mark_in(psutil.Process(pid).cmdline()) if pid else None
    except psutil.Error:
        return None


def look_into(pane: ListedPane) -> LocalPane:
    """Asks the system about the pane's processes. It blocks."""
    import psutil

    processes, ssh = [], []
    with contextlib.suppress(psutil.Error):
        processes = [first := psutil.Process(pane.pid), *first.children(recursive=True)]
    for process in processes:
        with contextlib.suppress(psutil.Error):
            if PurePath(process.name()).name == "ssh" and process.status() != psutil.STATUS_STOPPED:
                ends = [(each.laddr, each.raddr) for each in process.net_connections("tcp")]
                ports = [(ours[1], theirs[1]) for ours, theirs in ends if ours and theirs]
                ssh.append(SshProcess(process.cmdline(), ports, time.time() - process.create_time()))
    size = terminal_size(pane.tty) or pane.size
    return LocalPane(pane.tty, size, mark_of(pane.pid), frozenset(each.pid for each in processes), ssh)


def panes_of_clients(
    settings: HostSettings, clients: Sequence[TmuxClient], panes: Mapping[str, LocalPane]
) -> dict[int, str]:
    """Returns a local pane's id for the process id of each client that is known to run in one.

    The surest kind of proof comes first, and proof that fits two clients or two panes counts for none.
    """
    found: dict[int, str] = {}
    kinds = (_has_its_mark, _has_both, _has_its_connection, _began_with_it) if settings.ssh else (_runs_in,)
    for is_proof in kinds:
        pairs = [
            (client["pid"], id)
            for client in clients
            for id, pane in panes.items()
            if client["pid"] not in found and id not in found.values() and is_proof(settings, client, pane)
        ]
        found |= {pid: id for pid, id in pairs if sum(pid == p or id == i for p, i in pairs) == 1}
    return found


def _runs_in(settings: HostSettings, client: TmuxClient, pane: LocalPane) -> bool:
    return client["terminal"] == pane.terminal and client["pid"] in pane.processes


def _has_its_mark(settings: HostSettings, client: TmuxClient, pane: LocalPane) -> bool:
    return pane.mark is not None and pane.mark.id == client["window_id"]


def _has_both(settings: HostSettings, client: TmuxClient, pane: LocalPane) -> bool:
    """Tells apart the logins that share one connection."""
    return _has_its_connection(settings, client, pane) and _began_with_it(settings, client, pane)


def _has_its_connection(settings: HostSettings, client: TmuxClient, pane: LocalPane) -> bool:
    ports = tuple(client["ports"] or ())
    return tuple(client["size"]) == pane.size and any(ports in ssh.ports for ssh in pane.ssh)


def _began_with_it(settings: HostSettings, client: TmuxClient, pane: LocalPane) -> bool:
    """Stands in for the ports, which a jump host, a shared connection or a router hides."""
    login_age, (earliest, latest) = client["login_age"], _LOGIN_SECONDS
    if login_age is None or client["ports"] is None or tuple(client["size"]) != pane.size:
        return False
    machine = settings.ssh[-1].rpartition("@")[2]
    return any(
        earliest <= ssh.age - login_age <= latest
        and any(word.rpartition("@")[2] == machine for word in ssh.arguments[1:])
        for ssh in pane.ssh
    )
