"""`status`: prints one short line for tmux's status bar."""

import socket
from argparse import Namespace

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.base.plurals import counted
from agentwire_tui.cli import DONE
from agentwire_tui.cli.connection import connect_and_get_status
from agentwire_tui.protocol.control import StatusReply
from agentwire_tui.protocol.launch import connect_unless_off

# tmux runs this every few seconds, so it must not pile up behind an engine that is stuck.
_PATIENCE_SECONDS = 2


def run(paths: EnginePaths, arguments: Namespace) -> int:
    status = _status(paths)
    # An engine that was started for `queue` or `typing` watches nothing, and soon leaves.
    if status is None or status.get("watching") is False:
        print("agentwire off")
        return DONE
    panes, blocked, working = status["panes"], status["blocked"], status["working"]
    parts = [f"◆ {blocked} {'needs' if blocked == 1 else 'need'} you"] if blocked else []
    parts += [f"◈ {unsure} may need you"] if (unsure := status.get("may_need_you")) else []
    parts += [f"✓ {done} done"] if (done := status.get("done")) else []
    parts += [f"● {working} working"] if working else []
    parts += [f"{queued} queued"] if (queued := status.get("queued")) else []
    if down := [name for name, state in status.get("hosts_not_up", {}).items() if state != "connecting"]:
        parts.append(f"✗ {down[0] if len(down) == 1 else counted(len(down), 'host')} down")
    print(" · ".join([*parts, counted(panes, "pane")]))
    return DONE


def _status(paths: EnginePaths) -> StatusReply | None:
    def impatient_connection() -> socket.socket | None:
        if connection := connect_unless_off(paths, _PATIENCE_SECONDS):
            connection.settimeout(_PATIENCE_SECONDS)
        return connection

    if (connected := connect_and_get_status(impatient_connection)) is None:
        return None
    client, status = connected
    client.close()
    return status
