"""Connects to the engine, and starts one when none runs."""

import os
import socket
import sys
import time
from pathlib import Path

from agentwire_tui.base.paths import EnginePaths, UnsafeFolder
from agentwire_tui.protocol.engine_lock import is_locked, lock_holder
from agentwire_tui.protocol.wire import BadConfig, EngineUnavailable

TYPE_CHECKING = False  # as in wire.py
if TYPE_CHECKING:
    from subprocess import Popen

START_SECONDS = 20.0
_BACKLOG_SECONDS = 5.0
# An engine makes its runtime folder again within a second, unless it is stuck or listens elsewhere.
_NEW_FOLDER_SECONDS = 3.0
# The exit status of an engine that found another one holding the lock.
ALREADY_RUNNING = 3
_BAD_CONFIG = 2


class EngineWithoutSocket(EngineUnavailable):
    """A process holds the engine's lock and does not listen where we look."""

    def __init__(self, paths: EnginePaths, lock: Path) -> None:
        self.lock, self.pid = lock, lock_holder(lock)
        problem = f"holds the engine's lock but does not listen on {paths.socket}"
        super().__init__(
            f"process {self.pid} {problem}; `agentwire-tui stop` ends it"
            if self.pid
            else f"a process that cannot be seen from here {problem}; end whatever has {lock} open"
        )


def connect_if_running(paths: EnginePaths) -> socket.socket | None:
    """Returns a connection, or None if nothing listens."""
    connection = socket.socket(socket.AF_UNIX)
    try:
        paths.check_runtime()
        _connect(connection, paths)
    except UnsafeFolder as error:
        connection.close()
        raise EngineUnavailable(str(error)) from None
    except OSError:
        connection.close()
        return None
    return connection


def _connect(connection: socket.socket, paths: EnginePaths) -> None:
    """Connects with a time limit. Once a suspended engine's backlog is full, a blocking call would wait for
    ever.
    """
    deadline = time.monotonic() + _BACKLOG_SECONDS
    connection.setblocking(False)
    while True:
        try:
            connection.connect(os.fsencode(paths.socket))
            break
        except BlockingIOError:
            if time.monotonic() > deadline:
                connection.close()
                raise EngineUnavailable(
                    "the engine takes no more connections: it is stuck or suspended"
                ) from None
            time.sleep(0.02)
    connection.setblocking(True)


def connect_unless_off(paths: EnginePaths, patience: float = START_SECONDS) -> socket.socket | None:
    """Returns a connection, or None if no engine holds the lock. It waits for one that is starting or
    leaving.
    """
    began = folder_locked_at = time.monotonic()
    while (connection := connect_if_running(paths)) is None:
        locks = [lock for lock in (paths.lock, paths.runtime) if is_locked(lock)]
        now = time.monotonic()
        if not locks:
            break
        if paths.runtime in locks:
            folder_locked_at = now
        if now - began > patience or now - folder_locked_at > _NEW_FOLDER_SECONDS:
            raise EngineWithoutSocket(paths, locks[0])
        time.sleep(0.01)
    return connection


def connect_or_start(paths: EnginePaths) -> socket.socket:
    deadline = time.monotonic() + START_SECONDS
    engine, logged = None, 0
    while (connection := connect_unless_off(paths)) is None:
        if time.monotonic() > deadline:
            break
        # The holder of the lock may have been on its way out, so try again.
        if engine is None or engine.poll() == ALREADY_RUNNING:
            engine, logged = _start_engine(paths)
        elif engine.returncode == _BAD_CONFIG:
            raise BadConfig(paths.log.read_bytes()[logged:].decode(errors="replace").strip())
        elif engine.returncode is not None:
            break
        time.sleep(0.01)
    if connection is None:
        raise EngineUnavailable(f"the engine did not start; its log is {paths.log}")
    return connection


def own_command(paths: EnginePaths) -> list[str]:
    """Returns the start of a command line of ours, for the same tmux server and config."""
    command = [sys.executable, "-P", "-m", "agentwire_tui", "-S", str(paths.tmux_socket)]
    return [*command, "--config", str(paths.config)] if paths.config_was_named else command


def _start_engine(paths: EnginePaths) -> tuple["Popen[bytes]", int]:
    """Starts an engine, and returns its process and the size of its log so far."""
    import subprocess  # slow to import, and most commands find an engine running

    paths.create()
    flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NONBLOCK  # or a FIFO would make us wait
    with os.fdopen(os.open(paths.log, flags, 0o600), "wb") as log:
        logged = os.fstat(log.fileno()).st_size
        engine = subprocess.Popen(
            [*own_command(paths), "serve", "--on-demand"],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd="/",
            start_new_session=True,
        )
    return engine, logged
