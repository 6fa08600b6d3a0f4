"""Notices a tmux, screen, zellij or mosh inside a pane.

Such a program sends only pictures of its own screen, so the lines of a burst between two never arrive.
"""

import re
from collections.abc import Callable

from agentwire_tui.text.screen import Screen
from agentwire_tui.watching.frame_reader import Program

_PROGRAM = re.compile(r"(?i)(tmux|tmate|screen|zellij|mosh)(?:-client|-[\d.]+|: client)?")
# Behind `ssh` there is only what it prints. A tmux client sets this mode, whatever its theme.
_TMUX_MODE = b"\x1b[?7727"
_TMUX_STATUS = re.compile(r"\[[^\]]{1,9}\]? ?<?\d+:\S.* \d\d:\d\d \d\d-\w+-\d\d$")
_ZELLIJ_TABS = re.compile(r" Zellij \(\S+\) ")


class MultiplexerFinder:
    """One for each pane. It warns the first time that it finds one."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._has_tmux_mode = self._has_warned = False
        self.name: str | None = None

    def note_output(self, data: bytes) -> None:
        if b"\x1b" in data and (at := data.rfind(_TMUX_MODE)) >= 0:
            self._has_tmux_mode = data[at + len(_TMUX_MODE) :][:1] == b"h"

    def look(self, screen: Screen, program: Program) -> None:
        """Takes the pane's latest frame. `tmux ls` and the like stay on the main screen."""
        if self.name and not screen.alternate:
            self._has_tmux_mode = False  # a broken connection leaves it set
        self.name = self._find(screen, program) if screen.alternate else None
        if self.name and not self._has_warned:
            self._has_warned = True
            self._warn(
                f"runs {self.name}, which passes on only its screen, so lines of a burst can be missed"
            )

    def _find(self, screen: Screen, program: Program) -> str | None:
        if found := next(filter(None, map(_PROGRAM.fullmatch, (program.command, *program.foreground))), None):
            return found[1].lower()
        top, bottom = screen.rows[screen.top], screen.rows[-1]
        if self._has_tmux_mode or _TMUX_STATUS.match(bottom) or _TMUX_STATUS.match(top):
            return "tmux"
        return "zellij" if _ZELLIJ_TABS.match(top) else None
