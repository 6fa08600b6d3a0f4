"""Drives a `PaneReader` on the event loop, by calling its `tick` at each deadline."""

import asyncio
from collections.abc import Callable
from math import inf

from agentwire_tui.watching.reader import PaneReader


class ReaderClock:
    """Call `schedule` whenever the reader has been given something."""

    def __init__(
        self, reader: PaneReader, before_tick: Callable[[], None], after_tick: Callable[[], None]
    ) -> None:
        """`before_tick` feeds what has arrived, as a pane may only look quiet because the loop was busy."""
        self._reader, self._before_tick, self._after_tick = reader, before_tick, after_tick
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None
        self._wakes_at = inf

    def schedule(self, at_latest: float = inf) -> None:
        if (when := min(self._reader.deadline, at_latest)) < self._wakes_at:
            if self._timer:
                self._timer.cancel()
            self._timer, self._wakes_at = self._loop.call_at(when, self._wake), when

    def stop(self) -> None:
        self._wakes_at = -inf
        if self._timer:
            self._timer.cancel()

    def _wake(self) -> None:
        self._timer, self._wakes_at = None, inf
        if self._reader.deadline <= self._loop.time():
            self._before_tick()
            self._reader.tick(self._loop.time())
        self._after_tick()
        self.schedule()
