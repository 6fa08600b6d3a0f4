"""Shows that the engine is alive, so that its suspension or crash does no harm and is noticed."""

import asyncio
import contextlib
import os
import subprocess
import sys
import time
from pathlib import Path

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.engine.event_bus import EventBus
from agentwire_tui.tmux import tap_watchdog

_CRASH_NOTICE_SECONDS = 300.0


class Heartbeat:
    """Sends beats to the tap watchdog, and keeps a file that tells the next engine of a crash.

    Enter it under the engine's lock, for as long as the engine runs.
    """

    def __init__(self, paths: EnginePaths, events: EventBus) -> None:
        self._paths, self._events = paths, events
        self._running_file = paths.state / "engine.running"
        self._loop = asyncio.get_running_loop()
        self._watchdog: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> None:
        if self._running_file.exists():
            self._warn_of_crash()
        with contextlib.suppress(OSError):  # the store will say that the disk is full
            self._running_file.touch()
        self._beat()

    def __exit__(self, error_kind: object, *_: object) -> None:
        self._next_beat.cancel()
        self._stop_watchdog()
        if error_kind is None:
            with contextlib.suppress(OSError):
                self._running_file.unlink()

    def _warn_of_crash(self) -> None:
        message = (
            f"the last engine was killed or crashed; what panes printed between then and "
            f"{time.strftime('%H:%M:%S')} fired no transient trigger"
        )
        self._events.warn(message, sticky=True)
        self._loop.call_later(_CRASH_NOTICE_SECONDS, self._events.withdraw, message)

    def _beat(self) -> None:
        self._next_beat = self._loop.call_later(tap_watchdog.BEAT_SECONDS, self._beat)
        try:
            self._watchdog = self._watchdog or _start_watchdog(self._paths.runtime)
            assert self._watchdog.stdin
            os.write(self._watchdog.stdin.fileno(), b".")
        except OSError:
            self._stop_watchdog()  # the next beat starts another

    def _stop_watchdog(self) -> None:
        if process := self._watchdog:
            self._watchdog = None
            with process:
                process.kill()


def _start_watchdog(folder: Path) -> subprocess.Popen[bytes]:
    # In a session of its own, so that ctrl+z on `serve` does not suspend it too.
    process = subprocess.Popen(
        [sys.executable, "-IS", tap_watchdog.__file__, folder],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
    )
    assert process.stdin
    os.set_blocking(process.stdin.fileno(), False)
    return process
