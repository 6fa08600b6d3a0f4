from argparse import Namespace

from agentwire_tui.cli import DONE
from agentwire_tui.cli.connection import connect
from agentwire_tui.paths import Places


def run(places: Places, arguments: Namespace) -> int:
    with connect(places) as client:
        client.request("forget", target=arguments.target)
    return DONE
