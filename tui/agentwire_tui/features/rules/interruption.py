"""Stops an agent for a broken rule. Its key is pressed only where it means nothing else."""

import asyncio
import time
from collections.abc import Callable

from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.agents.driver import NEW_DIALOG_SECONDS, Terminal
from agentwire_tui.delivery.courier import Courier
from agentwire_tui.delivery.interrupt import Interrupter, NotStopped, obstacle_to_interrupt
from agentwire_tui.delivery.message import Message
from agentwire_tui.delivery.view import View
from agentwire_tui.engine.panes.pane import WatchedPane

# For copy mode, a draft or a dialog to go. A later key would stop work that the user has seen and let pass.
_PATIENCE_SECONDS = 5.0
_RETRY_SECONDS = 0.1
_ENDED = "its turn had ended"


class Interruption:
    def __init__(
        self,
        pane: WatchedPane,
        terminal: Terminal,
        correction: Message,
        is_same_turn: Callable[[], bool],
        breaks_rule: Callable[[Dialog], bool],
    ) -> None:
        self._pane, self._terminal, self._correction = pane, terminal, correction
        self._is_same_turn, self._breaks_rule = is_same_turn, breaks_rule
        self._courier = Courier(terminal, pane.read, pane.listed.label)
        self._dialog_seen = ("", 0.0)

    async def run(self) -> None:
        """Returns once the agent has stopped."""
        deadline, obstacle = time.monotonic() + _PATIENCE_SECONDS, _ENDED
        try:
            while time.monotonic() < deadline:
                async with self._pane.typing:
                    view = await self._courier.look()
                    if not self._is_same_turn():
                        raise NotStopped(obstacle)
                    if not (obstacle := self._obstacle(view)):
                        return await self._press(view)
                self._pane.look()
                await asyncio.sleep(_RETRY_SECONDS)
        finally:
            self._pane.look()
        self._correction.when = "now"
        raise NotStopped(obstacle)

    def _obstacle(self, view: View) -> str:
        reading = view.reading
        if reading.agent != self._correction.agent:
            return "it had gone"
        if view.screen.in_mode or reading.scrolled:
            return "its pane was in copy mode" if view.screen.in_mode else "it was scrolled back"
        if reading.draft:
            return "it had a draft in its input box"
        if dialog := reading.dialog:
            if dialog.id != self._dialog_seen[0]:
                self._dialog_seen = (dialog.id, time.monotonic())
            is_ready = time.monotonic() - self._dialog_seen[1] >= NEW_DIALOG_SECONDS
            return "" if is_ready and self._breaks_rule(dialog) else "it was showing a dialog"
        if reading.state == "idle" or reading.waiting:
            return _ENDED
        return f"it {obstacle}" if (obstacle := obstacle_to_interrupt(view)) else ""

    async def _press(self, before: View) -> None:
        self._correction.when = "now"  # whether or not it stops
        if before.reading.dialog:  # a draft that comes back after this is the user's
            await Interrupter(self._terminal, self._pane.read).stop(before)
        else:
            await self._courier.interrupt(self._correction, before)
