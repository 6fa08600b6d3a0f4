"""Controls the terminal that the wrapper itself runs in, if there is one."""

import contextlib
import errno
import fcntl
import os
import struct
import termios
import tty
from collections.abc import Callable
from typing import Any

STDIN, STDOUT, STDERR = 0, 1, 2
DEFAULT_SIZE = (80, 24)
# Cursor keys, the mouse, focus reports, bracketed paste, synchronized output and theme reports.
_MODES_TO_RESET = (1, 1000, 1002, 1003, 1004, 1006, 2004, 2026, 2031)
_CURSOR_SHOWN = 25
_POP_EXTENDED_KEYS = "\x1b[<99u"


def mode_resets(is_set: Callable[[int], bool], alternate: bool, extended_keys: bool) -> bytes:
    """Returns the sequences that undo the modes that an agent has left on."""
    sequences = [_POP_EXTENDED_KEYS] if extended_keys else []
    if alternate:
        sequences.append("\x1b[?1049l")
    sequences += [f"\x1b[?{mode}l" for mode in _MODES_TO_RESET if is_set(mode)]
    if not is_set(_CURSOR_SHOWN):
        sequences.append(f"\x1b[?{_CURSOR_SHOWN}h")
    return "".join([*sequences, "\x1b[m"]).encode() if sequences else b""


class Console:
    """The user's terminal: its size, its raw mode, and putting it back as it was."""

    def __init__(self, columns: int | None, rows: int | None) -> None:
        self._fallback = (columns or DEFAULT_SIZE[0], rows or DEFAULT_SIZE[1])
        self.settings: list[Any] | None = termios.tcgetattr(STDIN) if os.isatty(STDIN) else None
        self.device = os.ttyname(STDOUT) if os.isatty(STDOUT) else None
        self.is_raw = False

    @property
    def is_interactive(self) -> bool:
        return bool(self.settings and self.device)

    @property
    def is_in_background(self) -> bool:
        with contextlib.suppress(OSError):
            return bool(self.settings) and os.tcgetpgrp(STDIN) != os.getpgrp()
        return False

    @property
    def size(self) -> tuple[int, int]:
        for descriptor in (STDOUT, STDIN):
            with contextlib.suppress(OSError):
                columns, rows = os.get_terminal_size(descriptor)
                if columns and rows:
                    return columns, rows
        return self._fallback

    @property
    def pixels(self) -> tuple[int, int]:
        with contextlib.suppress(OSError):
            _, _, width, height = struct.unpack("4H", fcntl.ioctl(STDOUT, termios.TIOCGWINSZ, bytes(8)))
            return width, height
        return 0, 0

    def make_raw(self) -> None:
        """Switches to raw mode.

        In the background this stops the process until `fg`, as it would the agent.
        """
        while self.settings:
            try:
                tty.setraw(STDIN, termios.TCSANOW)
            except termios.error as error:
                if error.args[0] == errno.EINTR:
                    continue
            self.is_raw = True
            return

    def restore(self) -> None:
        if self.settings and self.is_raw:
            self.is_raw = False
            with contextlib.suppress(termios.error):  # the terminal may have gone
                termios.tcsetattr(STDIN, termios.TCSANOW, self.settings)

    def restore_after_kill(self) -> None:
        """Restores the terminal from the process that outlives a killed wrapper, and cannot know which modes
        are on.
        """
        with contextlib.suppress(termios.error, OSError):
            # A shell that has taken the terminal back has switched signals on again.
            if self.settings and not termios.tcgetattr(STDIN)[tty.LFLAG] & termios.ISIG:
                termios.tcsetattr(STDIN, termios.TCSANOW, self.settings)
            if self.device:
                # The shell may have asked for bracketed paste by now, and 1049 would move its cursor.
                modes = mode_resets(lambda mode: mode not in (_CURSOR_SHOWN, 2004), False, True)
                os.write(STDOUT, modes + b"\x1b[?1047l")
