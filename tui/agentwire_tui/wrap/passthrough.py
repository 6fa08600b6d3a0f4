"""Copies the agent's output to ours in a thread that waits for nothing else."""

import os
import select
import threading
import time
from collections import deque
from collections.abc import Callable

from agentwire_tui.wrap.console import STDOUT
from agentwire_tui.wrap.non_blocking_writer import NonBlockingWriter, write_blocking

_READ_BYTES = 1 << 13
_LONGEST_BACKLOG = 32 << 20
# More than a PTY holds. A process that the agent left behind could print for ever.
_MOST_AFTER_THE_END = 1 << 18


class Passthrough:
    """Copies the agent's output to the user in a thread, and keeps a backlog of it.

    `on_backlog` is called, in the thread, when there is something to `take` again.
    """

    def __init__(self, master: int, log: NonBlockingWriter | None, on_backlog: Callable[[], object]) -> None:
        self._master, self._log, self._on_backlog = master, log, on_backlog
        os.set_blocking(master, False)
        self._backlog: deque[bytes] = deque()
        self._size, self._lost = 0, False
        self._lock = threading.Lock()
        self._copying = threading.Lock()
        self._finishing = False
        self._woken, self._wake = os.pipe()
        self.printed_at = time.monotonic()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._thread.start()

    @property
    def has_backlog(self) -> bool:
        return bool(self._backlog)

    @property
    def finished(self) -> bool:
        return not self._thread.is_alive()

    def take(self, about: int) -> tuple[bytes, bool]:
        """Returns about so many bytes of the oldest output not yet taken, and whether some was lost before
        it.
        """
        with self._lock:
            pieces, size = [], 0
            while self._backlog and size < about:
                pieces.append(self._backlog.popleft())
                size += len(pieces[-1])
            self._size -= size
            lost, self._lost = self._lost, False
        return b"".join(pieces), lost

    def flush(self) -> None:
        """Copies what the agent has printed up to now."""
        with self._copying:
            left = _MOST_AFTER_THE_END
            while left > 0 and (copied := self._copy()):
                left -= copied

    def finish(self) -> None:
        self._finishing = True
        os.write(self._wake, b".")

    def _run(self) -> None:
        while not self._finishing:
            with self._copying:
                copied = self._copy()
            if copied is None:
                return
            if not copied:
                select.select([self._master, self._woken], [], [])
        self.flush()

    def _copy(self) -> int | None:
        """Copies one read, and returns how many bytes it had, or None at the end."""
        try:
            data = os.read(self._master, _READ_BYTES)
        except BlockingIOError:
            return 0
        except OSError:
            return None
        self.printed_at = time.monotonic()
        try:  # noqa: SIM105, as `suppress` costs as much as the write
            write_blocking(STDOUT, data)
        except OSError:  # whoever read our output has gone; the socket still works
            pass
        if self._log:
            self._log.offer(data)
        with self._lock:
            was_empty = not self._backlog
            if self._size > _LONGEST_BACKLOG:
                self._backlog.clear()
                self._size, self._lost = 0, True
            self._backlog.append(data)
            self._size += len(data)
        if was_empty:
            self._on_backlog()
        return len(data) or None
