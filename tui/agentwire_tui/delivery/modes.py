"""Reads what a terminal's driver knows and its screen does not show."""

import asyncio
import contextlib
import fcntl
import os
import struct
import sys
import termios
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, runtime_checkable

from agentwire_tui.delivery import processes, ps

# The driver drops the rest of a longer line while it does the line editing itself.
LONGEST_COOKED_LINE = 4095 if sys.platform == "linux" else 1023
_BRACKETED_PASTE = b"\x1b[?2004"
_REMEMBERED_CHARACTERS = 200
_NO_KEY = (b"\x00", b"\xff")  # on Linux, and on macOS


@dataclass(frozen=True)
class TerminalModes:
    """How a terminal takes input just now, and who is reading it."""

    cooked: bool = False  # the driver edits lines, and the program gets each at its Enter
    echo: bool = False
    unread: int = 0  # bytes that wait for the program
    edits_line: bool = False  # the modes are those of a line editor, such as a shell's
    reading: bool = False  # a program is known to be waiting for input
    job: bool | None = None  # the terminal's first process, a shell, has handed it to a command
    bracketed_paste: bool | None = None
    busy: bool = False  # it is known that no program waits for input
    group: int | None = None  # the process group that has the terminal
    controls_jobs: bool | None = None  # as that group's leader does if it is an interactive shell
    has_read: bool = False  # that group was reading at an earlier look
    last_paste: str = ""  # the end of the last line that we typed
    parent: int | None = None  # the process group that started the one that has the terminal
    arguments: Sequence[str] = ()  # the command line of that group's leader
    children: Sequence[int] = ()  # of that leader
    changed: bool = False  # since the last look, so the screen of this one may be from before the change
    # Only a wrapper knows these, since it sees every key and every byte.
    user_in_line: bool | None = None  # the user has begun a line, and has not entered or erased it
    shows_own_prompt: bool = False  # the last line is what `--prompt-pattern` describes
    says_ready: bool = False  # the program has printed `->pty:ready`
    relays: bool = False  # output passes unchanged, as `ssh` sets it for a program on another terminal

    @property
    def hides_typing(self) -> bool:
        return self.cooked and not self.echo


@runtime_checkable
class HasModes(Protocol):
    """A `Terminal` may offer this too. Without it, a program with no profile is judged by its screen."""

    async def modes(self) -> TerminalModes: ...


class PasteMode:
    """Follows a program's output for whether it wants pastes bracketed. None until it has said."""

    def __init__(self) -> None:
        self.bracketed: bool | None = None
        self._tail = b""

    def feed(self, data: bytes) -> None:
        size = len(_BRACKETED_PASTE)
        for part in (self._tail + data[:size], data):
            if b"\x1b" in part and (at := part.rfind(_BRACKETED_PASTE, 0, len(part) - 1)) >= 0:
                self.bracketed = part[at + size] == ord("h")
        self._tail = (self._tail + data[-size:])[-size:]


class ModeMemory:
    """What earlier looks at one terminal, and our pastes into it, add to its modes."""

    def __init__(self) -> None:
        self._reading_group: int | None = None
        self._last_paste = ""
        self._last_state: object = None

    @property
    def last_paste(self) -> str:
        return self._last_paste

    def pasted(self, text: str) -> None:
        self._last_paste = text.rpartition("\n")[2][-_REMEMBERED_CHARACTERS:]

    def complete(self, modes: TerminalModes) -> TerminalModes:
        if modes.reading:
            self._reading_group = modes.group
        has_read = modes.group is not None and modes.group == self._reading_group
        state = (modes.group, modes.cooked, modes.echo, modes.cooked and modes.reading)
        changed, self._last_state = state != self._last_state, state
        return replace(modes, has_read=has_read, last_paste=self._last_paste, changed=changed)


async def read_modes_async(tty: str, first_process: int, bracketed_paste: bool | None) -> TerminalModes:
    """Keeps the event loop free while `ps` runs."""
    if processes.has_proc():
        return read_modes(tty, first_process, bracketed_paste)
    return await asyncio.to_thread(read_modes, tty, first_process, bracketed_paste)


def read_modes(tty: str, first_process: int, bracketed_paste: bool | None) -> TerminalModes:
    """Reads the modes of the terminal whose program's side is at `tty`. No input is taken from it."""
    try:
        descriptor = os.open(tty, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
    except OSError:
        return TerminalModes(bracketed_paste=bracketed_paste)
    try:
        _, output_flags, _, flags, *_ = attributes = termios.tcgetattr(descriptor)
        unread = struct.unpack("i", fcntl.ioctl(descriptor, termios.FIONREAD, bytes(4)))[0]
        cooked, echo = bool(flags & termios.ICANON), bool(flags & termios.ECHO)
        relays = not output_flags & termios.OPOST
        modes = TerminalModes(
            cooked, echo, unread, _edits_line(attributes), bracketed_paste=bracketed_paste, relays=relays
        )
        if not processes.has_proc():
            return _with_job_from_ps(modes, tty, first_process)
        modes = _with_job_from_proc(modes, tty, first_process, descriptor)
        if termios.tcgetattr(descriptor)[3] != flags:
            return replace(modes, reading=False)  # the reader has changed them meanwhile
        return modes
    except (OSError, termios.error):
        return TerminalModes(bracketed_paste=bracketed_paste)
    finally:
        os.close(descriptor)


def _with_job_from_proc(modes: TerminalModes, tty: str, first_process: int, descriptor: int) -> TerminalModes:
    group = processes.foreground_group(first_process)
    if group is None:
        return replace(modes, reading=_has_reader(descriptor))
    reading = _has_reader(descriptor) or processes.polls_terminal(first_process, group, tty)
    if processes.foreground_group(first_process) != group:
        reading = False  # the reader may belong to either group
    return replace(
        modes,
        reading=bool(reading),
        job=processes.group_of(first_process) != group,
        busy=reading is False,
        group=group,
        controls_jobs=processes.controls_jobs(group),
        parent=processes.parent_group(group),
        arguments=processes.arguments_of(group),
        children=processes.children_of(group),
    )


def _with_job_from_ps(modes: TerminalModes, tty: str, first_process: int) -> TerminalModes:
    listed = {process.id: process for process in ps.processes_on(tty)}
    if (first := listed.get(first_process)) is None:
        return modes
    group = first.foreground_group
    job = [process for process in listed.values() if process.group == group]
    modes = replace(modes, reading=ps.waits_for_input(job), job=first.group != group, group=group)
    if (leader := listed.get(group)) is None:
        return modes
    parent = listed.get(leader.parent)
    return replace(
        modes,
        controls_jobs=leader.is_interactive_shell,
        parent=parent.group if parent else None,
        arguments=leader.arguments,
        children=tuple(process.id for process in job if process.parent == group),
    )


def is_cooked(tty: str) -> bool:
    """Whether the terminal driver edits lines. It costs far less than `read_modes`."""
    attributes = _attributes_of(tty)
    return attributes is not None and bool(attributes[3] & termios.ICANON)


def has_line_editor(tty: str) -> bool:
    """Whether a line editor, such as a shell's, has set the terminal's modes. It costs as little."""
    attributes = _attributes_of(tty)
    return attributes is not None and _edits_line(attributes)


def _attributes_of(tty: str) -> list[Any] | None:
    try:
        descriptor = os.open(tty, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
    except OSError:
        return None
    try:
        return termios.tcgetattr(descriptor)
    except termios.error:
        return None
    finally:
        os.close(descriptor)


def _edits_line(attributes: list[Any]) -> bool:
    """A line editor takes Ctrl-V from the driver and leaves it Ctrl-C.

    `read -n1` leaves it both, and an agent or `ssh` takes both.
    """
    flags, keys = attributes[3], attributes[6]
    takes_quote_key = not flags & termios.IEXTEN or keys[termios.VLNEXT] in _NO_KEY
    return takes_quote_key and flags & (termios.ICANON | termios.ECHO | termios.ISIG) == termios.ISIG


def discard_unread_input(tty: str) -> None:
    """Drops what has been typed and no program has read, so that the next reader does not get it."""
    with contextlib.suppress(OSError, termios.error):
        descriptor = os.open(tty, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
        try:
            termios.tcflush(descriptor, termios.TCIFLUSH)
        finally:
            os.close(descriptor)


def _has_reader(descriptor: int) -> bool:
    """Whether a process is reading. Linux turns away a second reader, even one that asks for no bytes."""
    try:
        os.read(descriptor, 0)
    except BlockingIOError:
        return True
    return False
