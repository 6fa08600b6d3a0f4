"""Shows that the engine is alive, so that its suspension or crash does no harm and is noticed."""

import asyncio
import contextlib
import faulthandler
import logging
import os
import subprocess
import sys
import time

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.protocol.launch import own_command
from agentwire_tui.tmux import tap_watchdog

_CRASH_NOTICE_SECONDS = 300.0

log = logging.getLogger(__name__)


class Heartbeat:
    """Sends beats to the tap watchdog, and keeps a file that tells the next engine of a crash.

    Enter it under the engine's lock, for as long as the engine runs. A crash in a native library writes its
    traceback into that file.
    """

    def __init__(self, context: EngineContext, restarts: bool) -> None:
        """With `restarts`, a new engine follows a native crash, as nobody waits for this one's exit."""
        self._context, self._restarts = context, restarts
        self._running_file = context.paths.state / "engine.running"
        self._undo = contextlib.ExitStack()
        self._loop = asyncio.get_running_loop()
        self._watchdog: subprocess.Popen[bytes] | None = None
        self._next_engine_stays = False

    def __enter__(self) -> None:
        if self._running_file.exists():
            self._warn_of_crash()
        with contextlib.suppress(OSError):  # the store will say that the disk is full
            faulthandler.enable(self._undo.enter_context(self._running_file.open("w")))
            self._undo.callback(faulthandler.disable)
        self._beat()

    def __exit__(self, error_kind: object, *_: object) -> None:
        self._next_beat.cancel()
        self._stop_watchdog()
        self._undo.close()
        if error_kind is None:
            with contextlib.suppress(OSError):
                self._running_file.unlink()

    def _warn_of_crash(self) -> None:
        context, how = self._context, "was killed or crashed"
        with contextlib.suppress(OSError):
            if report := self._running_file.read_text(errors="replace"):
                log.error("the last engine crashed in native code:\n%s", report)
                how = f"crashed in native code (see {context.paths.log})"
                context.desktop.notify("agentwire-tui", "The engine crashed, and a new one has taken over.")
        message = (
            f"the last engine {how}; what panes printed between then and "
            f"{time.strftime('%H:%M:%S')} fired no transient trigger, and any actions that it "
            "had not finished are lost"
        )
        context.events.warn(message, sticky=True)
        self._loop.call_later(_CRASH_NOTICE_SECONDS, context.events.withdraw, message)

    def _beat(self) -> None:
        self._next_beat = self._loop.call_later(tap_watchdog.BEAT_SECONDS, self._beat)
        if self._restarts and self._next_engine_stays != self._context.lifetime.staying.is_on:
            self._next_engine_stays = not self._next_engine_stays
            self._stop_watchdog()  # its command line says how to start the next engine
        try:
            self._watchdog = self._watchdog or self._start_watchdog()
            assert self._watchdog.stdin
            os.write(self._watchdog.stdin.fileno(), b".")
        except OSError:
            self._stop_watchdog()  # the next beat starts another

    def _stop_watchdog(self) -> None:
        if process := self._watchdog:
            self._watchdog = None
            with process:
                process.kill()

    def _start_watchdog(self) -> subprocess.Popen[bytes]:
        paths = self._context.paths
        command = "start" if self._next_engine_stays else "panes"  # any command starts an engine
        restart = [*own_command(paths), command] if self._restarts else []
        # In a session of its own, so that ctrl+z on `serve` does not suspend it too.
        process = subprocess.Popen(
            [sys.executable, "-IS", tap_watchdog.__file__, paths.runtime, self._running_file, *restart],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            cwd="/",
            start_new_session=True,
        )
        assert process.stdin
        os.set_blocking(process.stdin.fileno(), False)
        return process
