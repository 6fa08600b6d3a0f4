"""Runs coroutines in the background, and ends them together."""

import asyncio
import contextlib
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


class TaskSet:
    """Holds each task until it ends, because the event loop keeps only a weak reference to it.

    An exception that nobody awaits reaches the loop's exception handler, which reports it.
    """

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()

    def __len__(self) -> int:
        return len(self._tasks)

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def wait(self, seconds: float) -> None:
        """Waits this long at most for the tasks to end, also for those that they start meanwhile."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while running := [task for task in self._tasks if not task.done()]:
                    await asyncio.wait(running)

    async def close(self, grace_seconds: float = 0) -> None:
        """Gives the tasks this long to finish, then cancels the rest and waits until they have ended."""
        if self._tasks and grace_seconds:
            await asyncio.wait(self._tasks, timeout=grace_seconds)
        self.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks)
