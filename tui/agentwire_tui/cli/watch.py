"""`watch`: prints the engine's events as JSON lines."""

import os
import stat
import sys
from argparse import Namespace

from agentwire_tui.base.paths import EnginePaths, own_pane
from agentwire_tui.cli import DONE
from agentwire_tui.cli.connection import connect
from agentwire_tui.protocol.control import Subscribe
from agentwire_tui.protocol.wire import EngineUnavailable


def run(paths: EnginePaths, arguments: Namespace) -> int:
    # Through a pipe, our events may still end up in our own pane.
    to_file = stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    with connect(paths) as client:
        client.call(Subscribe(pane=None if to_file else own_pane(paths)))
        line = b""
        for line in client.event_lines():
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()
    if not line.startswith(b'{"type": "stopping"'):
        raise EngineUnavailable(
            f"the engine has gone, or cut us off for reading too slowly; its log is {paths.log}"
        )
    return DONE
