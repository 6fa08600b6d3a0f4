"""Runs slow steps in the background, and keeps a flood of hits from becoming a flood of programs."""

import asyncio
from collections.abc import Awaitable, Callable

from agentwire_tui.actions.action import ActionHost, ActionResult, Step
from agentwire_tui.base.tasks import TaskSet

LONGEST_BACKLOG = 100
FINISH_SECONDS = 2.0


class Backlog:
    """Runs work in order, `at_once` in each lane, and reports each step that fails or is dropped."""

    def __init__(self, host: ActionHost, at_once: int) -> None:
        self._host = host
        self._at_once = at_once
        self._lanes: dict[str, tuple[asyncio.Semaphore, TaskSet]] = {}
        self._is_closed = False

    @property
    def is_crowded(self) -> bool:
        return any(len(tasks) >= LONGEST_BACKLOG // 2 for _, tasks in self._lanes.values())

    def put(self, step: Step, work: Callable[[], Awaitable[ActionResult]], lane: str = "") -> None:
        slots, tasks = self._lanes.setdefault(lane, (asyncio.Semaphore(self._at_once), TaskSet()))
        if self._is_closed:
            self._host.report_failure(step, "the engine is stopping")
        elif len(tasks) >= LONGEST_BACKLOG:
            cause = f"{LONGEST_BACKLOG} others are unfinished, so it was dropped; try a cooldown"
            self._host.report_failure(step, cause)
        else:
            tasks.spawn(self._run(step, work, slots))

    async def close(self) -> None:
        self._is_closed = True
        await asyncio.gather(*(tasks.close(FINISH_SECONDS) for _, tasks in self._lanes.values()))

    async def _run(
        self, step: Step, work: Callable[[], Awaitable[ActionResult]], slots: asyncio.Semaphore
    ) -> None:
        try:
            async with slots:
                result = await work()
        except asyncio.CancelledError:
            self._host.report_failure(step, "the engine stopped before it was done")
            raise
        if not result.ok:
            self._host.report_failure(step, result.text)
