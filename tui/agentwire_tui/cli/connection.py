import socket
from collections.abc import Callable

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import complain
from agentwire_tui.protocol.client import Client
from agentwire_tui.protocol.greeting import other_release
from agentwire_tui.protocol.launch import connect_or_start
from agentwire_tui.protocol.wire import EngineLeft, EngineUnavailable, Json

_TRIES = 3


def connect(paths: EnginePaths) -> Client:
    """Connects to the engine, and starts one if none runs."""
    greeted = greet(lambda: connect_or_start(paths))
    assert greeted
    client, status = greeted
    if notice := other_release(status):
        complain(notice)
    if paths.config_was_named and status["config"] != str(paths.config):
        complain(f"the running engine uses {status['config']}; `agentwire-tui stop` ends it")
    return client


def greet(open_connection: Callable[[], socket.socket | None]) -> tuple[Client, Json] | None:
    """Asks for the status first, so that no order is left waiting for a suspended engine to wake.

    An idle engine may leave just as we connect, so that is tried again. None if there is no connection.
    """
    for _ in range(_TRIES):
        if (connection := open_connection()) is None:
            return None
        client = Client(connection)
        try:
            return client, client.request("status")
        except EngineLeft:
            client.close()
    raise EngineUnavailable(
        "the engine keeps stopping before it answers; `agentwire-tui doctor` names its log"
    )
