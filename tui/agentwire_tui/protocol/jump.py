"""What a hub asks of a host in order to go to one of its panes."""

from collections.abc import Sequence
from typing import TypedDict

from agentwire_tui.protocol.request import Request

WINDOW_VARIABLE = "AGENTWIRE_WINDOW"  # in the environment of a tmux client that a hub has attached


class TmuxClient(TypedDict):
    """A client that is attached to the host's tmux server, with what tells a hub whether it is its own."""

    pid: int
    terminal: str
    size: tuple[int, int]
    window_id: str | None  # what the hub that attached it has put in its environment
    ports: tuple[int, int] | None  # of its ssh connection, the caller's first
    login_age: float | None  # the seconds since its terminal's first process started


class TmuxClientsReply(TypedDict):
    clients: list[TmuxClient]


class ListTmuxClients(Request[TmuxClientsReply], name="tmux_clients"):
    """Lists the clients of the host's tmux server in which a person can type."""


class Selected(TypedDict):
    session_number: int
    shown_in: int | None  # the one of `own_clients` that now shows the pane
    is_shared: bool  # somebody else is using that session
    would_move: bool  # nothing was done, since that would have taken somebody else to the pane


class SelectPane(Request[Selected], name="select_pane"):
    """Makes a pane the current one of its session, and shows it in one of the hub's own clients."""

    target: str
    own_clients: Sequence[int] = ()  # their process ids


class SetClientsOutOfSight(Request[None], name="link_out_of_sight"):
    """Names the hub's own tmux clients that nobody is at, so that their panes do not count as attended."""

    clients: Sequence[int] = ()  # their process ids
