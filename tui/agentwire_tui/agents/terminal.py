"""Declares what it takes to operate a terminal. A tmux pane and the PTY of `wrap` both provide it."""

from collections.abc import Callable
from typing import Protocol

from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.text.screen import Screen

POLL_SECONDS = 0.03
# An agent draws a dialog, or the effect of a key, a moment before it is ready for the next key.
SETTLE_SECONDS = 0.12
# Claude Code drops the keys of a dialog's first 0.15 s, which were meant for what came before it.
NEW_DIALOG_SECONDS = 0.5

# `read_screen`, with the profiles and the previous state of one terminal filled in.
ReadScreen = Callable[[Screen], ScreenState]


class TerminalIO(Protocol):
    """Captures one terminal's screen and types into it.

    A key is a tmux key name, such as `C-c`. Several, with spaces between them, are pressed in one step.
    """

    async def capture(self) -> Screen: ...
    async def press(self, key: str) -> None: ...
    async def paste(self, text: str) -> None: ...
