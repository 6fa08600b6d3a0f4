"""Keeps every key of the engine's out of a pane while a user types through to it."""

from dataclasses import dataclass

from agentwire_tui.agents.terminal import TerminalIO
from agentwire_tui.delivery.modes import HasModes, TerminalModes
from agentwire_tui.text.screen import Screen
from agentwire_tui.tmux.keyboard import KeysRefused

TYPED_THROUGH = "you are typing through to it from a dashboard"


@dataclass
class ReadOnlyTerminal:
    """A terminal that can be looked at, and refuses keys."""

    terminal: TerminalIO

    async def capture(self) -> Screen:
        return await self.terminal.capture()

    async def modes(self) -> TerminalModes:
        return await self.terminal.modes() if isinstance(self.terminal, HasModes) else TerminalModes()

    async def press(self, key: str) -> None:
        raise KeysRefused(TYPED_THROUGH)

    async def paste(self, text: str) -> None:
        raise KeysRefused(TYPED_THROUGH)
