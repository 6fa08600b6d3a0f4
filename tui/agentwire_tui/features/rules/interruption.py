"""Stops an agent that has broken a rule. It presses the interrupt key only where that means nothing else."""

import asyncio
import time
from collections.abc import Callable

from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.agents.terminal import NEW_DIALOG_SECONDS, TerminalIO
from agentwire_tui.delivery.interrupt import Interrupter, NotStopped, why_not_interrupt
from agentwire_tui.delivery.message import Message
from agentwire_tui.delivery.snapshot import TerminalSnapshot
from agentwire_tui.delivery.typer import MessageTyper
from agentwire_tui.engine.panes.pane import WatchedPane

# How long to wait for copy mode, a draft or a dialog to go. A later key would stop work that the user has
# seen and let pass.
_WAIT_SECONDS = 5.0
_RETRY_SECONDS = 0.1
_ENDED = "its turn had ended"


class Interruption:
    """One attempt to stop an agent, so that its queued correction can be typed."""

    def __init__(
        self,
        pane: WatchedPane,
        terminal: TerminalIO,
        correction: Message,
        is_same_turn: Callable[[], bool],
        breaks_rule: Callable[[Dialog], bool],
    ) -> None:
        self._pane, self._terminal, self._correction = pane, terminal, correction
        self._is_same_turn, self._breaks_rule = is_same_turn, breaks_rule
        self._typer = MessageTyper(terminal, pane.read, pane.listed.mention)
        self._dialog_id, self._dialog_since = "", 0.0

    async def run(self) -> None:
        """Returns once the agent has stopped, or raises `NotStopped` with the reason."""
        deadline, obstacle = time.monotonic() + _WAIT_SECONDS, _ENDED
        try:
            while time.monotonic() < deadline:
                async with self._pane.typing:
                    snapshot = await self._typer.take_snapshot()
                    if not self._is_same_turn():
                        raise NotStopped(obstacle)
                    if not (obstacle := self._obstacle(snapshot)):
                        return await self._press(snapshot)
                self._pane.look()
                await asyncio.sleep(_RETRY_SECONDS)
        finally:
            self._pane.look()
        self._correction.when = "now"
        raise NotStopped(obstacle)

    def _obstacle(self, snapshot: TerminalSnapshot) -> str:
        """Returns why the key may not be pressed on this screen, or "" if it may."""
        screen_state = snapshot.screen_state
        if screen_state.agent != self._correction.agent:
            return "it had gone"
        if snapshot.screen.in_mode or screen_state.scrolled:
            return "its pane was in copy mode" if snapshot.screen.in_mode else "it was scrolled back"
        if screen_state.draft:
            return "it had a draft in its input box"
        if dialog := screen_state.dialog:
            if dialog.id != self._dialog_id:
                self._dialog_id, self._dialog_since = dialog.id, time.monotonic()
            is_ready = time.monotonic() - self._dialog_since >= NEW_DIALOG_SECONDS
            return "" if is_ready and self._breaks_rule(dialog) else "it was showing a dialog"
        if screen_state.state == "idle" or screen_state.waiting:
            return _ENDED
        return f"it {obstacle}" if (obstacle := why_not_interrupt(snapshot)) else ""

    async def _press(self, before: TerminalSnapshot) -> None:
        self._correction.when = "now"  # whether or not it stops
        if before.screen_state.dialog:  # a draft that comes back after this is the user's
            await Interrupter(self._terminal, self._pane.read).stop(before)
        else:
            await self._typer.interrupt(self._correction, before)
