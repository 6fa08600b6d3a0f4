"""Lists the targets for completion: from the engine if one runs, and else from tmux."""

import contextlib
from pathlib import Path

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.paths import EnginePaths, ask_tmux
from agentwire_tui.protocol.client import Client
from agentwire_tui.protocol.control import ListTargets
from agentwire_tui.protocol.launch import connect_if_running
from agentwire_tui.protocol.wire import EngineUnavailable

_PATIENCE_SECONDS = 0.5
_FIELDS = (
    *("pane_id", "session_name", "session_windows", "window_index", "pane_index"),
    *("automatic-rename", "window_name", "pane_current_command"),
)
_FORMAT = "\t".join(f"#{{{name}}}" for name in _FIELDS)


def targets(tmux_socket: Path, partial: str) -> dict[str, str]:
    """Returns the targets that begin with `partial`, each with a description.

    Each pane has many, so the others are offered only once no pane's name fits.
    """

    def fitting(found: dict[str, str]) -> dict[str, str]:
        return {name: about for name, about in found.items() if name.startswith(partial)}

    if found := fitting(_from_engine(tmux_socket)):
        return found
    names, others = _from_tmux(tmux_socket)
    return fitting(names) or fitting(others)


def _from_engine(tmux_socket: Path) -> dict[str, str]:
    with contextlib.suppress(EngineUnavailable, Refused, OSError):
        if connection := connect_if_running(EnginePaths(tmux_socket)):
            connection.settimeout(_PATIENCE_SECONDS)
            with Client(connection) as client:
                return client.call(ListTargets())["targets"]
    return {}


def _from_tmux(tmux_socket: Path) -> tuple[dict[str, str], dict[str, str]]:
    """Returns a name for each window, and the other ways to name a pane."""
    listed = ask_tmux(tmux_socket, "list-panes", "-a", "-F", _FORMAT).split("\n")
    rows = [row.split("\t") for row in listed if row.count("\t") == len(_FIELDS) - 1]
    names, others = {}, {}
    for pane, session, windows, window, index, automatic, name, command in reversed(rows):
        if name and automatic in ("0", "off"):
            names[name] = others[f"{session}:{name}"] = command
        else:
            names[session if windows == "1" else f"{session}:{window}"] = command
        others[pane] = others[f"{session}:{window}.{index}"] = command
    return names, others
