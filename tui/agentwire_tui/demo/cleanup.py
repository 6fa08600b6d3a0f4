"""Waits in a process of its own for the demo to end, then removes its engine, tmux server and folder."""

import contextlib
import shutil
import signal
import sys
from pathlib import Path

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.protocol.client import Client
from agentwire_tui.protocol.control import Stop
from agentwire_tui.protocol.launch import connect_if_running
from agentwire_tui.protocol.wire import EngineUnavailable

STOP_SECONDS = 10.0


def paths_in(folder: Path) -> EnginePaths:
    return EnginePaths(folder / "tmux.sock", folder / ".agentwire/config.yaml")


def clear_away(folder: Path) -> None:
    import libtmux  # slow to import, and the demo should start first

    paths = paths_in(folder)
    with contextlib.suppress(EngineUnavailable, Refused, OSError):
        if connection := connect_if_running(paths):
            connection.settimeout(STOP_SECONDS)
            with Client(connection) as client:
                client.call(Stop())
                for _ in client.event_lines():  # until the engine has let go
                    pass
    libtmux.Server(socket_path=paths.tmux_socket).cmd("kill-server")
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, signal.SIG_IGN)
    sys.stdin.read()
    clear_away(Path(sys.argv[1]))
