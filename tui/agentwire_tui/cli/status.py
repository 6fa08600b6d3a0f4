from argparse import Namespace

from agentwire_tui.cli import DONE
from agentwire_tui.paths import Places
from agentwire_tui.protocol.client import Client
from agentwire_tui.protocol.launch import connect_unless_off

# tmux runs this every few seconds, so it must not pile up behind an engine that is stuck.
_PATIENCE_SECONDS = 2


def run(places: Places, arguments: Namespace) -> int:
    connection = connect_unless_off(places, _PATIENCE_SECONDS)
    if connection is None:
        print("agentwire off")
        return DONE
    connection.settimeout(_PATIENCE_SECONDS)
    with Client(connection) as client:
        status = client.request("status")
    panes, blocked, working = status["panes"], status["blocked"], status["working"]
    parts = [f"◆ {blocked} need{'s' * (blocked == 1)} you"] if blocked else []
    parts += [f"● {working} working"] if working else []
    parts += [f"{queued} queued"] if (queued := status.get("queued")) else []
    print(" · ".join([*parts, f"{panes} pane{'s' * (panes != 1)}"]))
    return DONE
