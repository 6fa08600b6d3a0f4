"""What covers for the engine when it is suspended or killed."""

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
    """Held for as long as the engine runs, under its lock."""

    def __init__(self, paths: EnginePaths, events: EventBus) -> None:
        self._paths, self._events = paths, events
        self._mark = paths.state / "engine.running"
        self._loop = asyncio.get_running_loop()
        self._lifeguard: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> None:
        if self._mark.exists():
            self._tell_of_crash()
        with contextlib.suppress(OSError):  # the store will say that the disk is full
            self._mark.touch()
        self._beat()

    def __exit__(self, error_kind: object, *_: object) -> None:
        self._next_beat.cancel()
        self._dismiss_lifeguard()
        if error_kind is None:
            with contextlib.suppress(OSError):
                self._mark.unlink()

    def _tell_of_crash(self) -> None:
        message = (
            f"the last engine was killed or crashed; what panes printed between then and "
            f"{time.strftime('%H:%M:%S')} fired no transient trigger"
        )
        self._events.warn(message, sticky=True)
        self._loop.call_later(_CRASH_NOTICE_SECONDS, self._events.withdraw, message)

    def _beat(self) -> None:
        self._next_beat = self._loop.call_later(tap_watchdog.BEAT_SECONDS, self._beat)
        try:
            self._lifeguard = self._lifeguard or _start_lifeguard(self._paths.runtime)
            assert self._lifeguard.stdin
            os.write(self._lifeguard.stdin.fileno(), b".")
        except OSError:
            self._dismiss_lifeguard()  # the next beat starts another

    def _dismiss_lifeguard(self) -> None:
        if process := self._lifeguard:
            self._lifeguard = None
            with process:
                process.kill()


def _start_lifeguard(folder: Path) -> subprocess.Popen[bytes]:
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
