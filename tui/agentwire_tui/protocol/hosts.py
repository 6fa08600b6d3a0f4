"""Events and requests about hosts: the other tmux servers whose panes this engine shows."""

from typing import Literal, TypedDict

from agentwire_tui.protocol.request import Request

# `attention` is down for a cause that only the user can mend, such as a changed host key.
HostState = Literal["connecting", "up", "down", "attention"]


class HostHealth(TypedDict):
    """Sent before `ready` for each host, and on change. A host that is not `up` keeps its last panes."""

    type: Literal["host"]
    time: float
    host: str
    state: HostState
    reason: str
    last_heard: float | None  # unless it is up: when it last said anything
    ssh: list[str]  # ssh's arguments; none for a server on this machine
    version: str | None
    tmux_server: str | None  # as in `overview`; give it as `server` for a pane of this host
    removed: bool  # it has left the config, and this is its last event


Event = HostHealth


class HostsReply(TypedDict):
    hosts: list[HostHealth]


class ListHosts(Request[HostsReply], name="hosts"):
    """Lists the hosts, once each has been tried. One that is not up is tried again first."""
