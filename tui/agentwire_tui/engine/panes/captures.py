"""Captures the panes that are due, together in one tmux call."""

import asyncio
from collections.abc import Callable
from typing import Protocol

from agentwire_tui.text.screen import Screen
from agentwire_tui.tmux.capture import capture
from agentwire_tui.tmux.server import Tmux, TmuxError, TmuxTimeout

# More than one, so that new text need not wait behind a batch of spinners.
_CALLS_AT_ONCE = 3


class Capturable(Protocol):
    """What `Captures` needs of a pane."""

    id: str

    def capture_started(self) -> int:
        """Returns how many rows of history to capture."""

    def capture_ended(self, screen: Screen | None) -> None: ...


class Captures:
    """Batches the requests for captures. It tells each pane when its capture starts and ends."""

    def __init__(self, tmux: Tmux, warn: Callable[[str], None]) -> None:
        self._tmux, self._warn = tmux, warn
        self._due: dict[str, Capturable] = {}
        self._calls: set[asyncio.Task[None]] = set()
        self._about_to_call = False

    def request(self, pane: Capturable) -> None:
        self._due[pane.id] = pane
        self._call_soon()

    async def close(self) -> None:
        self._due.clear()
        await asyncio.gather(*self._calls, return_exceptions=True)

    def _call_soon(self) -> None:
        if self._due and not self._about_to_call and len(self._calls) < _CALLS_AT_ONCE:
            self._about_to_call = True
            call = asyncio.create_task(self._call())
            self._calls.add(call)
            call.add_done_callback(self._call_ended)

    def _call_ended(self, call: asyncio.Task[None]) -> None:
        self._calls.discard(call)
        self._call_soon()

    async def _call(self) -> None:
        panes, self._due, self._about_to_call = self._due, {}, False
        screens = {}
        try:
            screens = await capture(self._tmux, {id: pane.capture_started() for id, pane in panes.items()})
        except TmuxTimeout as error:
            self._warn(str(error))
        except TmuxError:
            pass  # the next listing says what has become of the server
        for id, pane in panes.items():
            # One call each, so that a fault in one pane is logged and costs the others nothing.
            asyncio.get_running_loop().call_soon(pane.capture_ended, screens.get(id))
