"""Counts the time for which this process has really run, to judge the other end's silence by it."""

import asyncio
import time

_LONGEST_STEP_SECONDS = 1.0
_SHORTEST_SLEEP_SECONDS = 5.0


def clock_skew() -> float:
    """Returns a number that changes only when the machine sleeps or its clock is set."""
    return time.time() - time.monotonic()


class Ticker:
    """Sleeps in short steps. A step counts the same if the process has stood still for an hour in it."""

    def __init__(self, shortest_span: float) -> None:
        self._step = min(_LONGEST_STEP_SECONDS, shortest_span / 4)
        self._skew = clock_skew()
        self.now = 0.0
        self.has_slept = False  # in the last step, the machine has slept or its clock was set

    async def tick(self) -> None:
        await asyncio.sleep(self._step)
        self.now += self._step
        before, self._skew = self._skew, clock_skew()
        self.has_slept = abs(self._skew - before) > _SHORTEST_SLEEP_SECONDS
