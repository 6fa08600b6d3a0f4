"""Writes to a descriptor without ever waiting for it."""

import os
import select
import threading
from collections import deque


def write_blocking(descriptor: int, data: bytes) -> None:
    rest: bytes | memoryview = data
    while rest:
        try:
            written = os.write(descriptor, rest)
            rest = b"" if written == len(rest) else memoryview(rest)[written:]
        except BlockingIOError:
            select.select([], [descriptor], [])


class NonBlockingWriter:
    """A thread writes the pieces in order, each by itself."""

    def __init__(self, descriptor: int, most_unwritten: int) -> None:
        self._descriptor, self._most_unwritten = descriptor, most_unwritten
        self._pieces: deque[bytes] = deque()
        self._changed = threading.Condition()
        self.unwritten = 0
        self.loss_reason: str | None = None  # why something was lost
        threading.Thread(target=self._run, daemon=True).start()

    def offer(self, data: bytes) -> None:
        """Queues the data, or drops it if too much is waiting already."""
        if self.unwritten > self._most_unwritten:
            self.loss_reason = "it is not read fast enough"
        else:
            self.put(data)

    def put(self, data: bytes) -> None:
        with self._changed:
            self._pieces.append(data)
            self.unwritten += len(data)
            self._changed.notify_all()

    def wait_for_room(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.unwritten <= self._most_unwritten)

    def flush(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self.unwritten, seconds)

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._pieces)
                data = self._pieces.popleft()
            try:
                write_blocking(self._descriptor, data)
            except OSError as error:
                self.loss_reason = error.strerror
            with self._changed:
                self.unwritten -= len(data)
                self._changed.notify_all()
