"""Drives a pane's lanes on the event loop: ticks at their deadlines, and starts the captures that are due."""

import asyncio
from collections.abc import Callable
from math import inf

from agentwire_tui.watching.lanes import Lanes


class LaneClock:
    """Call `schedule` whenever the lanes have been given something."""

    def __init__(
        self,
        lanes: Lanes,
        breath: float,
        capture: Callable[[], None],
        woke: Callable[[], None] = lambda: None,
        catch_up: Callable[[], None] = lambda: None,
    ) -> None:
        """`breath` is the least time between the starts of two captures. `catch_up` feeds what waits."""
        self._catch_up = catch_up
        self._lanes, self._breath, self._capture, self._woke = lanes, breath, capture, woke
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None
        self._captured_at = -inf
        self._stopped = False

    def look(self) -> None:
        self._lanes.look(self._loop.time())
        self.schedule()

    def capture_started(self) -> None:
        self._captured_at = self._loop.time()
        self._lanes.capture_started()

    def schedule(self, at_latest: float = inf) -> None:
        when = min(self._lanes.deadline or inf, self._capture_time, at_latest)
        if not self._stopped and when < (self._timer.when() if self._timer else inf):
            if self._timer:
                self._timer.cancel()
            self._timer = self._loop.call_at(when, self._wake)

    def stop(self) -> None:
        self._stopped = True
        if self._timer:
            self._timer.cancel()

    @property
    def _capture_time(self) -> float:
        due = self._lanes.capture_due
        return inf if due is None or self._lanes.capturing else max(due, self._captured_at + self._breath)

    def _wake(self) -> None:
        self._timer, now = None, self._loop.time()
        if self._lanes.streaming and (self._lanes.deadline or inf) <= now:
            self._catch_up()  # a line only looks quiet if the loop was too busy to read the rest of it
        self._lanes.tick(now)
        if self._capture_time <= now:
            self._lanes.capture_requested()
            self._capture()
        self._woke()
        self.schedule()
