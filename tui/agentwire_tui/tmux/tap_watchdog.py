"""Runs a small process that closes the taps of an engine which has stopped reading them.

tmux buffers without limit what a pipe does not take, so a suspended engine would make it grow. This file is
run as a script, without the package, and sleeps for as long as the engine's beats arrive on its input. If
the engine dies of a crash in native code, the script becomes a command that starts the next one.
"""

import contextlib
import os
import select
import signal
import sys
import time

BEAT_SECONDS = 2.0
_SILENCE_SECONDS = 4.0
_SHORTEST_LIFE_SECONDS = 10.0  # or an engine that crashes as it starts would be restarted without a pause
_ROUND_SECONDS = 0.25
_ROUNDS_WHILE_BUSY = 64  # on a loaded machine, an engine that still works may be silent for long


def end_helper(helper: int, server: int) -> None:
    """Closes our pipe by killing its `cat`. Unlike `pipe-pane`, that cannot close a pipe that replaced it."""
    with contextlib.suppress(OSError):
        # Proof that tmux's process numbers are ours too, which they are not across containers.
        if os.getsid(helper) == os.getsid(server) == server:
            os.kill(helper, signal.SIGKILL)


def _watch(folder: str) -> None:
    timeout, rounds, ended = _SILENCE_SECONDS, 0, set[str]()
    while True:
        if not select.select([0], [], [], timeout)[0]:
            timeout, rounds = _ROUND_SECONDS, rounds + 1
            if rounds > _ROUNDS_WHILE_BUSY or not _engine_is_busy():
                _end_blocked_helpers(folder, ended)
        elif os.read(0, 4096):
            timeout, rounds = _SILENCE_SECONDS, 0
        else:
            return


def _engine_is_busy() -> bool:
    """Returns whether the engine is running, and not suspended. Only Linux can tell this cheaply."""
    with contextlib.suppress(OSError), open(f"/proc/{os.getppid()}/stat", "rb") as stat:  # noqa: PTH123
        return not stat.read().rpartition(b") ")[2].lower().startswith(b"t")
    return False


def _end_blocked_helpers(folder: str, ended: set[str]) -> None:
    """Kills the `cat` of each FIFO that is full.

    A FIFO is named `SERVER-STARTED_PANE_TOKEN.HELPER.fifo` once its `cat` runs.
    """
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            match entry.name.split("."):
                case [stem, helper, "fifo"] if entry.name not in ended and _is_full(entry.path):
                    ended.add(entry.name)
                    end_helper(int(helper), int(stem.partition("-")[0]))


def _is_full(fifo: str) -> bool:
    try:
        descriptor = os.open(fifo, os.O_WRONLY | os.O_NONBLOCK)
    except OSError:
        return False
    try:
        return not select.select([], [descriptor], [], 0)[1]
    finally:
        os.close(descriptor)


def main(folder: str, crash_report: str, *restart_command: str) -> None:
    started_at = time.monotonic()
    _watch(folder)
    with contextlib.suppress(OSError):
        if restart_command and os.stat(crash_report).st_size:  # noqa: PTH116
            time.sleep(max(0, started_at + _SHORTEST_LIFE_SECONDS - time.monotonic()))
            os.execv(restart_command[0], restart_command)


if __name__ == "__main__":
    main(*sys.argv[1:])
