from argparse import Namespace

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import DONE
from agentwire_tui.cli.connection import connect


def run(paths: EnginePaths, arguments: Namespace) -> int:
    with connect(paths) as client:
        client.request("forget", target=arguments.target)
    return DONE
