"""Reads a pane's output, which tmux pipes through `cat` into a FIFO of ours."""

import asyncio
import contextlib
import fcntl
import os
import secrets
import select
import sys
import time
from collections import deque
from pathlib import Path
from typing import Protocol

from agentwire_tui.tmux.server import TmuxCommand, shell_path
from agentwire_tui.tmux.tap_watchdog import end_helper

# One pane's turn, before the others have theirs.
SLICE = 1 << 16
# tmux would buffer without limit, so past this we drop output and say so.
LONGEST_BACKLOG = 32 << 20
_LARGE_PIPE = 1 << 20
_PAGE = 1 << 12  # a shorter read cannot have found the FIFO full
_SMALL_WRITE = _PAGE // 2
_REFILL_SECONDS, _REFILLING_SECONDS = 0.002, 0.05  # for one refill, and for all those of one turn
# A flood arrives in reads of 4 KiB. They cost far less when they are left to gather for a moment.
_FLOOD_BYTES = 2 * SLICE
_GATHER_SECONDS = 0.01
_HELPER_STARTS_SECONDS = 10.0
_FLOOD_ENDS_SECONDS = 0.04
# A flood's turns grow while they are quick, and shrink while they are slow: the FIFO is not read meanwhile.
_SMALLEST_TURN, _LARGEST_TURN = SLICE // 8, 4 * SLICE
_QUICK_TURN_SECONDS, _SLOW_TURN_SECONDS = 0.008, 0.024
_PAUSE_SECONDS = 0.02
_FLUSH_SECONDS = 3.0  # of processor time, for which every other pane waits


class TapReader(Protocol):
    """What a tap calls with its output."""

    def wants_output(self) -> bool: ...
    def on_output(self, data: bytes) -> None: ...
    def on_tap_overflow(self) -> None: ...
    def on_tap_closed(self) -> None: ...


class Tap:
    """The FIFO through which `pipe-pane` sends us one pane's output."""

    def __init__(self, folder: Path, server: str, pane: str) -> None:
        self._server_pid = int(server.partition("-")[0])
        self._pane = pane
        self._path = folder / f"{server}_{pane[1:]}_{secrets.token_hex(3)}.fifo"
        with contextlib.ExitStack() as undo:
            os.mkfifo(self._path, 0o600)
            undo.callback(self._path.unlink)
            self._fd = os.open(self._path, os.O_RDONLY | os.O_NONBLOCK)
            undo.callback(os.close, self._fd)
            # Until `cat` has opened its end, a read would look like the end of the file.
            self._placeholder: int | None = os.open(self._path, os.O_WRONLY | os.O_NONBLOCK)
            undo.pop_all()
        self._helper: int | None = None
        self._reader: TapReader | None = None
        self._backlog: deque[bytes] = deque()
        self._backlog_size = 0
        self._burst_size, self._burst_ends, self._turn_size = 0, 0.0, SLICE
        self._is_large: bool | None = None  # None until it has been tried
        self._ended = self._closed = self._turn_scheduled = self._at_line_end = False

    @property
    def command(self) -> TmuxCommand:
        """The tmux command that starts the pipe."""
        # -I makes tmux notice at once when `cat` ends. Nothing is typed, as all its output is redirected.
        # Without the test, a shell that starts after the tap has closed would write the pane to a file.
        copy = f'fifo={shell_path(self._path)}; test -p "$fifo" && {{ echo $$; exec cat; }} >"$fifo"'
        return ["pipe-pane", "-IO", "-t", self._pane, copy]

    @property
    def has_backlog(self) -> bool:
        """Whether there is output that the reader has not been given yet."""
        return bool(self._backlog)

    @property
    def fifo_exists(self) -> bool:
        """Whether the FIFO is still in its folder. A cleaner of temporary files may remove it."""
        return self._path.exists()

    @property
    def helper_is_stopped(self) -> bool:
        """Whether `cat` is suspended. It is always False off Linux, where that is costly to learn."""
        with contextlib.suppress(OSError):
            return Path(f"/proc/{self._helper}/stat").read_bytes().rpartition(b") ")[2].startswith(b"T")
        return False

    def start(self, reader: TapReader) -> None:
        self._reader = reader
        self._listen()

    def drain(self, read: bool = True) -> None:
        """Empties the FIFO into the backlog, and gives the reader one turn's worth of that."""
        if self._closed or self._reader is None:
            return
        if read:
            self._read()
        if self._backlog_size > LONGEST_BACKLOG:
            self._backlog.clear()
            self._backlog_size = 0
            self._reader.on_tap_overflow()
        paused = bool(self._backlog) and not self._reader.wants_output()
        if self._backlog and not (paused and self._at_line_end):
            self._take_turn(self._reader, to_line_end=paused)
        if self._backlog and not self._turn_scheduled:
            self._turn_scheduled = True
            if paused and self._at_line_end:
                asyncio.get_running_loop().call_later(_PAUSE_SECONDS, self._next_turn)
            else:
                asyncio.get_running_loop().call_soon(self._next_turn)
        elif self._ended and not self._backlog:
            self.close()
            self._reader.on_tap_closed()

    def close(self) -> None:
        if self._closed:
            return
        self._read()
        self._closed = True
        if self._reader is None or self._helper or self._ended:
            self._release()
            return
        # `cat` is still starting. It can be ended, and the pane freed, only once it has given its pid.
        loop = asyncio.get_running_loop()
        give_up = loop.call_later(_HELPER_STARTS_SECONDS, self._release)

        def on_pid() -> None:
            give_up.cancel()
            self._read()
            self._release()

        loop.add_reader(self._fd, on_pid)

    def flush(self) -> None:
        """Hands the reader all that has arrived."""
        if self._reader and not self._closed:
            self._read()
            deadline = time.thread_time() + _FLUSH_SECONDS
            while self._backlog and time.thread_time() < deadline:
                self._reader.on_output(self._backlog.popleft())
            if self._backlog:
                self._reader.on_tap_overflow()

    async def wait_for_helper(self) -> None:
        """Waits until `cat` has given its pid, without which it cannot be ended."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(1):
                while self._helper is None and not self._closed:
                    await asyncio.sleep(0.005)

    def _release(self) -> None:
        """Ends `cat` and removes the FIFO. Its name goes first, so that no late writer waits for a reader."""
        if self._helper and not self._ended:
            end_helper(self._helper, self._server_pid)
        asyncio.get_running_loop().remove_reader(self._fd)
        self._path.unlink(missing_ok=True)
        self._drop_placeholder()
        os.close(self._fd)

    def _listen(self) -> None:
        if not self._closed:
            asyncio.get_running_loop().add_reader(self._fd, self._on_readable)

    def _on_readable(self) -> None:
        if self._helper and self._reader and not self._backlog and self._reader.wants_output():
            # Most output is one line or one turn of a spinner, which needs no backlog and no turns.
            try:
                data = os.read(self._fd, _PAGE)
            except BlockingIOError:
                return
            if 0 < len(data) < _SMALL_WRITE:
                self._at_line_end = data.endswith(b"\n")
                self._reader.on_output(data)
                return
            if data:
                self._backlog.append(data)
                self._backlog_size += len(data)
        self.drain()
        if self._ended and not self._closed:
            asyncio.get_running_loop().remove_reader(self._fd)  # the scheduled turns do the rest
        elif self._burst_size > _FLOOD_BYTES and not self._closed and self._enlarge():
            asyncio.get_running_loop().remove_reader(self._fd)
            asyncio.get_running_loop().call_later(_GATHER_SECONDS, self._listen)

    def _take_turn(self, reader: TapReader, to_line_end: bool) -> None:
        """Hands the reader the next part of the backlog, and more of it while it keeps up with a flood.

        Before a pause it stops at a line's end, since half a line would pass for a quiet one and fire too
        early.
        """
        began = time.monotonic()
        parts, size, end = [], 0, self._turn_size
        while self._backlog and size < end:
            parts.append(self._backlog.popleft())
            size += len(parts[-1])
        data = b"".join(parts)
        if to_line_end:
            end = data.find(b"\n", 0, end) + 1 or end
        if end < len(data):
            self._backlog.appendleft(data[end:])
            data = data[:end]
        self._at_line_end = data.endswith(b"\n")
        self._backlog_size -= len(data)
        self._burst_size = len(data) + (self._burst_size if began < self._burst_ends else 0)
        self._burst_ends = began + _FLOOD_ENDS_SECONDS
        reader.on_output(data)
        seconds = time.monotonic() - began
        if self._burst_size <= _FLOOD_BYTES and not self._backlog:
            self._turn_size = SLICE
        elif seconds < _QUICK_TURN_SECONDS:
            self._turn_size = min(2 * self._turn_size, _LARGEST_TURN)
        elif seconds > _SLOW_TURN_SECONDS:
            self._turn_size = max(self._turn_size // 2, _SMALLEST_TURN)

    def _next_turn(self) -> None:
        self._turn_scheduled = False
        # Once we are well behind, only reading at every turn keeps the rest from piling up in tmux.
        self.drain(read=self._backlog_size > _LARGE_PIPE)

    def _read(self) -> None:
        gathered, short_reads = bytearray(), 0 if self._backlog else 1
        deadline = time.monotonic() + _REFILLING_SECONDS
        while len(gathered) < _LARGE_PIPE:
            try:
                data = os.read(self._fd, SLICE)
            except BlockingIOError:
                break
            if not data:
                self._ended = True
                break
            gathered += data
            if len(data) == SLICE:
                self._enlarge()
                continue
            # One short read may be the end of a long write. After two, tmux has nothing waiting.
            short_reads = short_reads + 1 if len(data) < _PAGE else 0
            if short_reads > 1 or time.monotonic() > deadline or not self._is_refilled(len(gathered)):
                break
        if gathered and self._helper is None:
            pid, _, gathered = gathered.partition(b"\n")
            self._helper = int(pid)
            self._drop_placeholder()
            with contextlib.suppress(OSError):  # the name tells the watchdog which process to end
                self._path = self._path.rename(self._path.with_suffix(f".{self._helper}.fifo"))
        self._backlog.extend(bytes(gathered[at : at + SLICE]) for at in range(0, len(gathered), SLICE))
        self._backlog_size += len(gathered)

    def _is_refilled(self, so_far: int) -> bool:
        """Waits a moment for `cat` to fill a small FIFO again.

        It holds 8 KiB on macOS, and on Linux past the user's quota. With one such read between two
        searches, a flood would pile up in tmux.
        """
        if sys.platform == "linux" and fcntl.fcntl(self._fd, fcntl.F_GETPIPE_SZ) >= SLICE:
            return False
        more = select.poll()
        more.register(self._fd, select.POLLIN)
        floods = bool(self._backlog) or max(so_far, self._burst_size) > SLICE // 2
        return bool(more.poll(1000 * (_GATHER_SECONDS if floods else _REFILL_SECONDS)))

    def _enlarge(self) -> bool:
        """Enlarges the FIFO once, and returns whether it is large.

        Only a flood gets that: pipes share a quota.
        """
        if sys.platform == "linux" and self._is_large is None:
            self._is_large = False
            with contextlib.suppress(OSError):
                fcntl.fcntl(self._fd, fcntl.F_SETPIPE_SZ, _LARGE_PIPE)
                self._is_large = True
        return bool(self._is_large)

    def _drop_placeholder(self) -> None:
        if self._placeholder is not None:
            os.close(self._placeholder)
            self._placeholder = None


def abandoned_taps(folder: Path) -> set[tuple[str, str]]:
    """Returns the servers and panes that a crashed engine is still piping, and removes its FIFOs."""
    found = set()
    for path in folder.glob("*_*_*.fifo"):
        server, number, _ = path.stem.split("_")
        fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            has_writer = bool(os.read(fd, 1))
        except BlockingIOError:
            has_writer = True
        os.close(fd)
        path.unlink()
        if has_writer:
            found.add((server, f"%{number}"))
    return found
