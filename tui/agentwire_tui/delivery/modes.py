"""What a terminal's driver knows and its screen does not show."""

import fcntl
import os
import struct
import sys
import termios
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

# The driver drops the rest of a longer line while it does the line editing itself.
LONGEST_COOKED_LINE = 4095 if sys.platform == "linux" else 1023
_BRACKETED_PASTE = b"\x1b[?2004"


@dataclass(frozen=True)
class Modes:
    cooked: bool = False  # the driver edits lines, and the program gets each at its Enter
    echo: bool = False
    unread: int = 0  # bytes that wait for the program
    reading: bool = False  # a program is known to be waiting for input
    job: bool | None = None  # the terminal's first process, a shell, has handed it to a command
    bracketed_paste: bool | None = None

    @property
    def hides_typing(self) -> bool:
        return self.cooked and not self.echo


@runtime_checkable
class HasModes(Protocol):
    """A `Terminal` may offer this too. Without it, a program with no profile is judged by its screen."""

    async def modes(self) -> Modes: ...


class PasteMode:
    """Follows a program's output for whether it wants pastes bracketed. None until it has said."""

    def __init__(self) -> None:
        self.bracketed: bool | None = None
        self._end = b""

    def feed(self, data: bytes) -> None:
        size = len(_BRACKETED_PASTE)
        for part in (self._end + data[:size], data):
            if b"\x1b" in part and (at := part.rfind(_BRACKETED_PASTE, 0, len(part) - 1)) >= 0:
                self.bracketed = part[at + size] == ord("h")
        self._end = (self._end + data[-size:])[-size:]


def read_modes(tty: str, first_process: int, bracketed_paste: bool | None) -> Modes:
    """`tty` is the path of the program's side of the terminal. No input is taken from it."""
    try:
        descriptor = os.open(tty, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
    except OSError:
        return Modes(bracketed_paste=bracketed_paste)
    try:
        flags = termios.tcgetattr(descriptor)[3]
        unread = struct.unpack("i", fcntl.ioctl(descriptor, termios.FIONREAD, bytes(4)))[0]
        cooked, echo = bool(flags & termios.ICANON), bool(flags & termios.ECHO)
        return Modes(cooked, echo, unread, _has_reader(descriptor), _runs_job(first_process), bracketed_paste)
    except (OSError, termios.error):
        return Modes(bracketed_paste=bracketed_paste)
    finally:
        os.close(descriptor)


def _has_reader(descriptor: int) -> bool:
    """Linux lets one process read a terminal at a time, and turns away a second even for no bytes."""
    try:
        os.read(descriptor, 0)
    except BlockingIOError:
        return True
    return False


def _runs_job(process: int) -> bool | None:
    try:
        _, _, group, _, _, foreground, *_ = (
            Path(f"/proc/{process}/stat").read_bytes().rpartition(b")")[2].split()
        )
    except (OSError, ValueError):
        return None
    return group != foreground if int(foreground) > 0 else None
