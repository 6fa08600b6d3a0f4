"""Reads keys and paints rows for a scripted pane."""

import codecs
import os
import re
import select
import shutil
import sys
import time
import tty
from collections import deque
from collections.abc import Sequence

BOLD, DIM, REVERSE, GREY = "1", "2", "7", "38;5;246"
RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN = "31", "32", "33", "34", "35", "36"
_KEY = re.compile(r"\x1b\[[\d;]*[A-Za-z~]|.", re.DOTALL)
_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_NAMES = {
    "\x1b[A": "up",
    "\x1b[B": "down",
    "\x1b[C": "right",
    "\x1b[D": "left",
    "\x1b[Z": "left",
    "\t": "right",
    "\x1b": "escape",
    "\r": "enter",
    "\n": "enter",
    "\x7f": "backspace",
    "\x15": "clear",
}


def styled(text: str, *codes: str) -> str:
    return f"\x1b[{';'.join(codes)}m{text}\x1b[0m"


class ScriptedTerminal:
    """Paints whole screens, as an agent does, and reads keys one by one."""

    def __init__(self) -> None:
        tty.setraw(sys.stdin.fileno())
        self._keys: deque[str] = deque()
        self._painted: list[str] = []
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._pasting = False
        print("\x1b[?1049h\x1b[?25l\x1b[?2004h", end="", flush=True)

    @property
    def width(self) -> int:
        return shutil.get_terminal_size().columns

    def paint(self, rows: Sequence[str]) -> None:
        height = shutil.get_terminal_size().lines
        shown = [*rows[-height:], *[""] * (height - len(rows))]
        for index, row in enumerate(shown):
            if self._painted[index : index + 1] != [row]:
                print(f"\x1b[{index + 1};1H\x1b[2K{row}", end="")
        sys.stdout.flush()
        self._painted = shown

    def key(self, until: float | None = None) -> str | None:
        """Returns a character or a key's name, or None once the monotonic clock reaches `until`."""
        while not self._keys:
            timeout = None if until is None else max(0, until - time.monotonic())
            if not select.select([sys.stdin], [], [], timeout)[0]:
                return None
            if not (typed := os.read(sys.stdin.fileno(), 65536)):
                raise SystemExit
            for key in _KEY.findall(self._decoder.decode(typed)):
                if key in (_PASTE_START, _PASTE_END):
                    self._pasting = key == _PASTE_START
                else:
                    self._keys.append(key.replace("\r", "\n") if self._pasting else _NAMES.get(key, key))
        return self._keys.popleft()
