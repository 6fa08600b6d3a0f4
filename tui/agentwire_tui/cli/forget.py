"""`forget`: erases recordings, hits and finished messages."""

from argparse import Namespace

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import DONE
from agentwire_tui.cli.connection import connect
from agentwire_tui.protocol.control import Forget


def run(paths: EnginePaths, arguments: Namespace) -> int:
    with connect(paths) as client:
        client.call(Forget(target=arguments.target))
    return DONE
