"""What keeps a flood of hits from becoming a flood of programs, toasts and warnings."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import NamedTuple, TypeVar

from agentwire_tui.triggers.preview import Step

T = TypeVar("T")
Complain = Callable[[Step, str], None]

LONGEST_QUEUE = 20
LONGEST_BACKLOG = 100
FINISH_SECONDS = 2.0
DROP_WARNING_SECONDS = 60.0

log = logging.getLogger(__name__)


class Result(NamedTuple):
    ok: bool
    text: str


class Backlog:
    """Runs steps in order, `at_once` in each lane, and complains of each that fails or is dropped."""

    def __init__(self, run: Callable[[Step], Awaitable[Result]], complain: Complain, at_once: int) -> None:
        self._run, self._complain, self._at_once = run, complain, at_once
        self._lanes: dict[str, tuple[asyncio.Semaphore, set[asyncio.Task[None]]]] = {}
        self._closed = False

    def put(self, step: Step, lane: str = "") -> None:
        turns, tasks = self._lanes.setdefault(lane, (asyncio.Semaphore(self._at_once), set()))
        if self._closed:
            self._complain(step, "the engine is stopping")
        elif len(tasks) >= LONGEST_BACKLOG:
            self._complain(
                step, f"{LONGEST_BACKLOG} others are unfinished, so it was dropped; try a cooldown"
            )
        else:
            task = asyncio.create_task(self._in_turn(step, turns))
            tasks.add(task)
            task.add_done_callback(tasks.discard)

    async def close(self) -> None:
        self._closed = True
        if tasks := {task for _, tasks in self._lanes.values() for task in tasks}:
            for task in (await asyncio.wait(tasks, timeout=FINISH_SECONDS))[1]:
                task.cancel()
            await asyncio.wait(tasks)

    async def _in_turn(self, step: Step, turns: asyncio.Semaphore) -> None:
        result = Result(False, "the engine stopped before it was done")
        try:
            async with turns:
                result = await self._run(step)
        except Exception:
            log.exception("An action failed")
            result = Result(False, "the engine met a fault; `agentwire-tui doctor` names its log")
        finally:
            if not result.ok:
                self._complain(step, result.text)
