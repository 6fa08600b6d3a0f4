"""Reads the end of a file of JSON lines, and then what is added to it, in steps of a bounded size."""

import os
from pathlib import Path
from typing import NamedTuple, Protocol

from agentwire_tui.base.regular_files import open_regular

FIRST_BYTES = 2 << 20  # of a file's end, when it is first read
LONGEST_RECORD_BYTES = 8 << 20
_STEP_BYTES = 256 << 10
_FURTHEST_BEHIND_BYTES = 64 << 20
_CHECKED_BYTES = 64


class NewLines(NamedTuple):
    """What one read has found."""

    lines: list[bytes]
    has_more: bool = False
    is_restart: bool = False  # the file is new to us, so these lines may have been read before
    has_skipped: bool = False  # something that was added has been left out, for its size


class Tail(Protocol):
    """Gives the lines of one conversation, and then those that are added to it."""

    def read(self) -> NewLines: ...


class FileTail:
    """Follows one file. It holds no descriptor, so a file that is replaced or deleted is noticed."""

    def __init__(self, path: Path, keeps_blanks: bool = False) -> None:
        self.path, self._keeps_blanks = path, keeps_blanks
        self._offset: int | None = None
        self._last_bytes = b""  # those before the offset, by which a rewritten file is known
        self._unfinished: bytearray | None = None  # None within a line that is being skipped

    def read(self) -> NewLines:
        """Returns the next whole lines. Raises `OSError` if the file has gone or is no regular file."""
        with open_regular(self.path) as file:
            size, offset = os.fstat(file.fileno()).st_size, self._offset
            is_behind = offset is not None and size - offset > _FURTHEST_BEHIND_BYTES
            if offset is not None:
                file.seek(offset - len(self._last_bytes))
            is_restart = offset is None or is_behind or file.read(len(self._last_bytes)) != self._last_bytes
            if is_restart:
                start = file.seek(max(0, size - FIRST_BYTES))
                self._last_bytes, self._unfinished = b"", None if start else bytearray()
            data = file.read(_STEP_BYTES)
            self._offset = file.tell()
        self._last_bytes = (self._last_bytes + data[-_CHECKED_BYTES:])[-_CHECKED_BYTES:]
        lines, is_too_long = self._whole_lines(data)
        return NewLines(lines, bool(data) and self._offset < size, is_restart, is_behind or is_too_long)

    def _whole_lines(self, data: bytes) -> tuple[list[bytes], bool]:
        first, *others = data.split(b"\n")
        is_too_long = False
        if self._unfinished is not None:
            self._unfinished += first
            if is_too_long := len(self._unfinished) > LONGEST_RECORD_BYTES:
                self._unfinished = None
        if not others:
            return [], is_too_long
        lines = [bytes(self._unfinished or b""), *others[:-1]]
        self._unfinished = bytearray(others[-1])
        return [line for line in lines if self._keeps_blanks or line.strip()], is_too_long
