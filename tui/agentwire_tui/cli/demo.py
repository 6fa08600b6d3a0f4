"""`demo`: the real dashboard and engine, on a private tmux server with scripted panes."""

import argparse
import signal
import sys

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import DONE, FAILED
from agentwire_tui.cli.dashboard import choose_colours, forget_inherited_size, has_terminal

_ENDINGS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT)


def run(paths: EnginePaths, arguments: argparse.Namespace) -> int:
    if not has_terminal():
        return FAILED
    choose_colours()
    forget_inherited_size()
    from agentwire_tui.demo.private_server import private_server  # slow to import, so not before the check
    from agentwire_tui.ui.app import AgentWireApp
    from agentwire_tui.ui.engine_client import ReconnectingClient

    for number in _ENDINGS:
        signal.signal(number, lambda *_: sys.exit(FAILED))
    with private_server() as private:
        app = AgentWireApp(ReconnectingClient(private), config=private.config)
        app.run_until_quit()
    return app.return_code or DONE
