"""Writes the wrapper's stderr: its log, and the objects of --json-output."""

import logging
import os
from collections.abc import Mapping

from agentwire_tui.protocol.wire import encode
from agentwire_tui.wrap.console import STDERR, Console
from agentwire_tui.wrap.non_blocking_writer import NonBlockingWriter

_LEVELS = {"error": logging.ERROR, "warn": logging.WARNING, "info": logging.INFO}
_MOST_UNREAD = 8 << 20


class StderrLog(logging.Handler):
    """A log handler that never blocks, and that keeps a raw terminal readable."""

    def __init__(self, console: Console, level: str | None, json_output: bool) -> None:
        super().__init__()
        self._console, self._json_output, self._on_terminal = console, json_output, os.isatty(STDERR)
        self.writer = NonBlockingWriter(STDERR, _MOST_UNREAD)
        # On a terminal, a line of ours would land in the middle of the agent's screen.
        level = level or ("error" if self._on_terminal else "info")
        logging.basicConfig(format="agentwire-pty: %(levelname)s %(message)s", handlers=[self])
        logging.getLogger("agentwire_tui").setLevel(_LEVELS.get(level, logging.DEBUG))

    def emit(self, record: logging.LogRecord) -> None:
        self._write(f"{self.format(record)}\n".encode(errors="replace"))

    def print_object(self, message: Mapping[str, object]) -> None:
        if self._json_output:
            self._write(encode(message))

    def _write(self, line: bytes) -> None:
        self.writer.offer(
            line.replace(b"\n", b"\r\n") if self._on_terminal and self._console.is_raw else line
        )
