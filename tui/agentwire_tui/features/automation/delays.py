"""Actions that wait for their `delay`."""

import asyncio
from collections.abc import Callable

from agentwire_tui.actions.limits import Complain
from agentwire_tui.actions.scope import HitScope
from agentwire_tui.triggers.preview import Step

MOST_DELAYED = 1000
# A timer that is later than this came due while the engine stood still, as after SIGSTOP.
LATE_SECONDS = 10.0
_STOPPED = "the engine stopped during its delay"


class Delays:
    def __init__(self, complain: Complain) -> None:
        self._complain, self._closed = complain, False
        self._waiting: dict[asyncio.Future[bool], tuple[Step, HitScope, asyncio.TimerHandle]] = {}

    def start(self, step: Step, place: HitScope) -> asyncio.Future[bool]:
        """Gives True when the step is due, and False if it will never be."""
        loop = asyncio.get_running_loop()
        due: asyncio.Future[bool] = loop.create_future()
        if self._closed:
            self._complain(step, _STOPPED)
            due.set_result(False)
        elif len(self._waiting) < MOST_DELAYED:
            self._waiting[due] = step, place, loop.call_later(step.action.delay, self._ring, due)
        else:
            self._complain(step, f"{MOST_DELAYED} delayed actions wait already; try a cooldown")
            due.set_result(False)
        return due

    def cancel(self, is_meant: Callable[[Step, HitScope], bool], cause: str = "") -> None:
        """With no `cause`, the config has asked for it, and there is nothing to warn of."""
        for due, (step, place, _) in list(self._waiting.items()):
            if is_meant(step, place):
                self._end(due, False, cause)

    def close(self) -> None:
        self._closed = True
        self.cancel(lambda *_: True, _STOPPED)

    def _ring(self, due: asyncio.Future[bool]) -> None:
        is_late = due.get_loop().time() - self._waiting[due][2].when() > LATE_SECONDS
        self._end(due, not is_late, "its delay ran out while the engine stood still" * is_late)

    def _end(self, due: asyncio.Future[bool], runs: bool, cause: str) -> None:
        step, _, timer = self._waiting.pop(due)
        timer.cancel()
        if cause:
            self._complain(step, cause)
        if not due.done():
            due.set_result(runs)
