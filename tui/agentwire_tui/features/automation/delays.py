"""Holds back the steps that have a `delay`."""

import asyncio
from collections.abc import Callable

from agentwire_tui.actions.action import Step

MOST_DELAYED = 1000
# A timer that is later than this came due while the engine stood still, as after SIGSTOP.
LATE_SECONDS = 10.0
_STOPPED = "the engine stopped during its delay"


class Delays:
    """The steps that wait. Each that will not run is reported, unless the config has asked for that."""

    def __init__(self, report_failure: Callable[[Step, str], None]) -> None:
        self._report_failure = report_failure
        self._is_closed = False
        self._waiting: dict[asyncio.Future[bool], tuple[Step, asyncio.TimerHandle]] = {}

    def start(self, step: Step) -> asyncio.Future[bool]:
        """Returns a future that gives True when the step is due, and False if it never will be."""
        loop = asyncio.get_running_loop()
        due: asyncio.Future[bool] = loop.create_future()
        if self._is_closed:
            self._report_failure(step, _STOPPED)
            due.set_result(False)
        elif len(self._waiting) < MOST_DELAYED:
            self._waiting[due] = step, loop.call_later(step.action.delay, self._on_timer, due)
        else:
            self._report_failure(step, f"{MOST_DELAYED} delayed actions wait already; try a cooldown")
            due.set_result(False)
        return due

    def cancel(self, is_meant: Callable[[Step], bool], cause: str = "") -> None:
        """Drops the waiting steps for which `is_meant` holds. With a `cause`, each is reported."""
        for due, (step, _) in list(self._waiting.items()):
            if is_meant(step):
                self._end(due, False, cause)

    def close(self) -> None:
        self._is_closed = True
        self.cancel(lambda _: True, _STOPPED)

    def _on_timer(self, due: asyncio.Future[bool]) -> None:
        _, timer = self._waiting[due]
        if due.get_loop().time() - timer.when() > LATE_SECONDS:
            self._end(due, False, "its delay ran out while the engine stood still")
        else:
            self._end(due, True)

    def _end(self, due: asyncio.Future[bool], runs: bool, cause: str = "") -> None:
        step, timer = self._waiting.pop(due)
        timer.cancel()
        if cause:
            self._report_failure(step, cause)
        if not due.done():
            due.set_result(runs)
