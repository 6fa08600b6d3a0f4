"""A program on a terminal of ours, timed by what that terminal shows."""

import contextlib
import fcntl
import os
import select
import subprocess
import termios
import time

from agentwire_tui.mirror.emulator import Emulator
from tests.bench.sides import PATIENCE_SECONDS

_WIDTH, _HEIGHT = 120, 40


class Terminal:
    def __init__(self, master):
        self.master, self._emulator = master, Emulator(_WIDTH, _HEIGHT)
        self.began = time.monotonic()

    @property
    def text(self):
        return "\n".join(self._emulator.screen().rows)

    def read(self, timeout=PATIENCE_SECONDS):
        return os.read(self.master, 1 << 20) if select.select([self.master], [], [], timeout)[0] else b""

    def rest(self, seconds):
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            self._emulator.feed(self.read(left))

    def shows(self, condition):
        """Returns when the output arrived that made the screen meet the condition."""
        arrived = began = time.monotonic()
        while not condition(self.text):
            assert arrived < began + PATIENCE_SECONDS, self.text
            data, arrived = self.read(), time.monotonic()
            self._emulator.feed(data)
        return arrived


@contextlib.contextmanager
def running(command):
    master, slave = os.openpty()
    termios.tcsetwinsize(slave, (_HEIGHT, _WIDTH))
    terminal = Terminal(master)
    process = subprocess.Popen(
        command,
        stdin=slave,
        stdout=slave,
        stderr=slave,
        env=os.environ | {"TERM": "xterm-256color"},
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    try:
        yield terminal
    finally:
        process.terminate()
        while process.poll() is None:
            terminal.read(0.02)
        os.close(slave)
        os.close(master)
