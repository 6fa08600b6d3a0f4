"""Connects a command to the engine."""

import socket
from collections.abc import Callable

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import complain
from agentwire_tui.protocol.client import Client
from agentwire_tui.protocol.control import GetStatus, StatusReply, version_mismatch
from agentwire_tui.protocol.launch import connect_or_start
from agentwire_tui.protocol.wire import EngineLeft, EngineUnavailable

_TRIES = 3


def connect(paths: EnginePaths) -> Client:
    """Connects to the engine, and starts one if none runs."""
    connected = connect_and_get_status(lambda: connect_or_start(paths))
    assert connected
    client, status = connected
    if notice := version_mismatch(status):
        complain(notice)
    if paths.config_was_named and status["config"] != str(paths.config):
        complain(f"the running engine uses {status['config']}; `agentwire-tui stop` ends it")
    return client


def connect_and_get_status(
    open_connection: Callable[[], socket.socket | None],
) -> tuple[Client, StatusReply] | None:
    """Returns a client and the engine's status, or None if there is no connection.

    The status comes first, so that no order is left waiting for a suspended engine to wake. An idle engine
    may leave just as we connect, so that is tried again.
    """
    for _ in range(_TRIES):
        if (connection := open_connection()) is None:
            return None
        client = Client(connection)
        try:
            return client, client.call(GetStatus())
        except EngineLeft:
            client.close()
    raise EngineUnavailable(
        "the engine keeps stopping before it answers; `agentwire-tui doctor` names its log"
    )
