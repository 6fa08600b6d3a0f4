from argparse import Namespace

from agentwire_tui.cli import DONE, complain
from agentwire_tui.paths import Places
from agentwire_tui.protocol.client import Client
from agentwire_tui.protocol.launch import connect_if_running


def run(places: Places, arguments: Namespace) -> int:
    connection = connect_if_running(places)
    if connection is None:
        complain("no engine is running")
        return DONE
    with Client(connection) as client:
        client.request("status")  # or a suspended engine would find the order when it wakes
        client.request("stop")
        # The engine closes the connection last of all.
        list(client.event_lines())
    return DONE
