"""Reads files that others control, such as a project's, without ever waiting on one."""

import errno
import io
import os
import stat
from pathlib import Path

_KINDS = {stat.S_IFIFO: "a pipe", stat.S_IFDIR: "a folder", stat.S_IFSOCK: "a socket"}


class NotRegular(OSError):
    """The path leads to a pipe, a device, a socket or a folder. `strerror` says which."""


def read_regular(path: Path, most: int = -1) -> bytes:
    """Returns a regular file's first `most` bytes, or all of it. Raises `OSError` for anything else."""
    with open_regular(path) as file:
        return file.read(most) or b""  # None from a file of the kernel's that has nothing yet


def open_regular(path: Path) -> io.BufferedReader:
    """Opens a regular file for reading. Links are followed, and one to /dev/null is an empty file."""
    _require_regular(path.stat(), path)  # before opening, which alone can have an effect on a device
    file = open(path, "rb", opener=_open_without_waiting)  # noqa: SIM115
    try:
        _require_regular(os.fstat(file.fileno()), path)  # it may have been replaced meanwhile
    except OSError:
        file.close()
        raise
    return file


def _open_without_waiting(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NONBLOCK | os.O_NOCTTY)


def _require_regular(status: os.stat_result, path: Path) -> None:
    if not (stat.S_ISREG(status.st_mode) or os.path.samestat(status, Path(os.devnull).stat())):
        kind = _KINDS.get(stat.S_IFMT(status.st_mode), "a device")
        raise NotRegular(errno.EINVAL, f"is {kind}, not a file", str(path))
