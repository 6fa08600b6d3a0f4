import socket
from argparse import Namespace

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import DONE
from agentwire_tui.cli.connection import greet
from agentwire_tui.protocol.launch import connect_unless_off
from agentwire_tui.protocol.wire import Json

# tmux runs this every few seconds, so it must not pile up behind an engine that is stuck.
_PATIENCE_SECONDS = 2


def run(paths: EnginePaths, arguments: Namespace) -> int:
    status = _status(paths)
    # An engine that was started for `queue` or `typing` watches nothing, and soon leaves.
    if status is None or status.get("watching") is False:
        print("agentwire off")
        return DONE
    panes, blocked, working = status["panes"], status["blocked"], status["working"]
    parts = [f"◆ {blocked} need{'s' * (blocked == 1)} you"] if blocked else []
    parts += [f"● {working} working"] if working else []
    parts += [f"{queued} queued"] if (queued := status.get("queued")) else []
    print(" · ".join([*parts, f"{panes} pane{'s' * (panes != 1)}"]))
    return DONE


def _status(paths: EnginePaths) -> Json | None:
    def impatient_connection() -> socket.socket | None:
        if connection := connect_unless_off(paths, _PATIENCE_SECONDS):
            connection.settimeout(_PATIENCE_SECONDS)
        return connection

    if (greeted := greet(impatient_connection)) is None:
        return None
    client, status = greeted
    client.close()
    return status
