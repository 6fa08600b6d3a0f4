"""Switches the user's tmux client to a pane."""

from collections.abc import Sequence
from typing import NamedTuple

from agentwire_tui.tmux.listing import ListedPane
from agentwire_tui.tmux.server import Tmux

_CLIENT_FIELDS = "client_control_mode client_readonly client_activity session_id client_name"


class AttachedClient(NamedTuple):
    session: int
    name: str


async def asking_client(tmux: Tmux, asked_from: Sequence[int]) -> AttachedClient | None:
    """Returns the client that most likely asked, or None if none is attached.

    `asked_from` is the sessions that show the asking dashboard.
    """
    listed = await tmux.run(
        ["list-clients", "-F", " ".join(f"#{{{name}}}" for name in _CLIENT_FIELDS.split())]
    )
    rows = (line.split(" ", 4) for line in listed.splitlines() if line)
    clients = [
        (int(session[1:]) in asked_from, control == readonly == "0", int(activity), int(session[1:]), name)
        for control, readonly, activity, session, name in rows
    ]
    return AttachedClient(*max(clients)[3:]) if clients else None


async def show_pane(tmux: Tmux, pane: ListedPane, asked_from: Sequence[int]) -> bool:
    """Shows the pane in the `asking_client`. Returns False if there is none."""
    sessions = [address.session_number for address in pane.addresses]
    if (client := await asking_client(tmux, asked_from)) is None:
        await tmux.run(["select-window", "-t", f"${sessions[0]}:.{pane.id}"], ["select-pane", "-t", pane.id])
        return False
    session, name = client
    target = f"${session if session in sessions else sessions[0]}:.{pane.id}"
    await tmux.run(["switch-client", "-c", name, "-t", target])
    return True
