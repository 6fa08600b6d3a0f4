"""`start`: starts an engine that stays, or makes the running one stay."""

from argparse import Namespace

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import DONE, complain
from agentwire_tui.cli.connection import connect
from agentwire_tui.protocol.control import Stay


def run(paths: EnginePaths, arguments: Namespace) -> int:
    with connect(paths) as client:
        if not client.call(Stay())["tmux_running"]:
            complain(f"no tmux server runs on {paths.tmux_socket} yet, so the engine waits for one")
    return DONE
