"""Connecting to the engine, and starting one when none runs."""

import os
import socket
import sys
import time

from agentwire_tui.paths import Places
from agentwire_tui.protocol.wire import BadConfig, EngineUnavailable

TYPE_CHECKING = False  # as in wire.py
if TYPE_CHECKING:
    from subprocess import Popen

START_SECONDS = 20.0
_BACKLOG_SECONDS = 5.0
# The exit status of an engine that found another one holding the lock.
ALREADY_RUNNING = 3
_BAD_CONFIG = 2


def connect_if_running(places: Places) -> socket.socket | None:
    connection = socket.socket(socket.AF_UNIX)
    try:
        # In a shared temporary folder, another user could be listening under our name.
        if places.socket.stat().st_uid != os.getuid():
            raise EngineUnavailable(f"{places.socket} belongs to another user")
        _connect(connection, places)
    except OSError:
        connection.close()
        return None
    return connection


def _connect(connection: socket.socket, places: Places) -> None:
    """Once a suspended engine's backlog is full, a blocking call would wait for ever."""
    deadline = time.monotonic() + _BACKLOG_SECONDS
    connection.setblocking(False)
    while True:
        try:
            connection.connect(os.fsencode(places.socket))
            break
        except BlockingIOError:
            if time.monotonic() > deadline:
                connection.close()
                raise EngineUnavailable(
                    "the engine takes no more connections: it is stuck or suspended"
                ) from None
            time.sleep(0.02)
    connection.setblocking(True)


def connect_or_start(places: Places) -> socket.socket:
    deadline = time.monotonic() + START_SECONDS
    engine, logged = None, 0
    while (connection := connect_if_running(places)) is None:
        # The holder of the lock may have been on its way out, so try again.
        if time.monotonic() > deadline:
            break
        if engine is None or engine.poll() == ALREADY_RUNNING:
            engine, logged = _start_engine(places)
        elif engine.returncode == _BAD_CONFIG:
            raise BadConfig(places.log.read_bytes()[logged:].decode(errors="replace").strip())
        elif engine.returncode is not None:
            break
        time.sleep(0.01)
    if connection is None:
        raise EngineUnavailable(f"the engine did not start; its log is {places.log}")
    return connection


def _start_engine(places: Places) -> tuple["Popen[bytes]", int]:
    """Also returns the size of its log so far."""
    import subprocess  # slow to import, and most commands find an engine running

    places.create()
    command = [sys.executable, "-P", "-m", "agentwire_tui", "-S", str(places.tmux_socket)]
    if places.config_was_named:
        command += ["--config", str(places.config)]
    with os.fdopen(os.open(places.log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "wb") as log:
        logged = os.fstat(log.fileno()).st_size
        engine = subprocess.Popen(
            [*command, "serve", "--on-demand"],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd="/",
            start_new_session=True,
        )
    return engine, logged
