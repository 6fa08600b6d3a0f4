"""`stop`: stops the engine, also one that can no longer be reached."""

import contextlib
import os
import signal
import time
from argparse import Namespace

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import DONE, complain
from agentwire_tui.cli.connection import connect_and_get_status
from agentwire_tui.protocol.control import Stop
from agentwire_tui.protocol.engine_lock import is_locked, lock_holder
from agentwire_tui.protocol.launch import EngineWithoutSocket, connect_unless_off

_LEAVING_SECONDS = 10.0


def run(paths: EnginePaths, arguments: Namespace) -> int:
    try:
        connected = connect_and_get_status(lambda: connect_unless_off(paths))
    except EngineWithoutSocket as lost:
        if lost.pid is None:
            raise
        _end_by_signal(lost, lost.pid)
        complain(f"ended process {lost.pid}, an engine that could not be reached")
        return DONE
    if connected is None:
        complain("no engine is running")
        return DONE
    with connected[0] as client:
        client.call(Stop())
        # The engine closes the connection last of all.
        list(client.event_lines())
    return DONE


def _end_by_signal(lost: EngineWithoutSocket, pid: int) -> None:
    """Lets the engine close its taps and its store, and kills it only if it does not leave."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)
            os.kill(pid, signal.SIGCONT)
        deadline = time.monotonic() + _LEAVING_SECONDS
        while is_locked(lost.lock) and time.monotonic() < deadline:
            time.sleep(0.02)
        if lock_holder(lost.lock) != pid:
            return
    raise OSError(f"process {pid} holds the engine's lock and could not be ended")
