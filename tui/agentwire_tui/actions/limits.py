"""What keeps a flood of hits from becoming a flood of programs, toasts and warnings."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

T = TypeVar("T")

LONGEST_QUEUE = 20
DROP_WARNING_SECONDS = 60.0

log = logging.getLogger(__name__)


class RateLimit:
    def __init__(self, count: int, seconds: float) -> None:
        self._seconds = seconds
        self._allowed_at: deque[float] = deque(maxlen=count)

    def allows(self) -> bool:
        now = time.monotonic()
        if len(self._allowed_at) == self._allowed_at.maxlen and now - self._allowed_at[0] < self._seconds:
            return False
        self._allowed_at.append(now)
        return True


class DropWarning:
    def __init__(self, things: str, warn: Callable[[str], None]) -> None:
        self._message = f"Some {things} were dropped because too many came at once. Try a trigger `cooldown`."
        self._warn = warn
        self._limit = RateLimit(1, DROP_WARNING_SECONDS)

    def __call__(self) -> None:
        if self._limit.allows():
            self._warn(self._message)


class SerialQueue(Generic[T]):
    """Handles items one at a time. When it is full the oldest goes, as it is the most out of date."""

    def __init__(self, handle: Callable[[T], Awaitable[None]], dropped: Callable[[], None]) -> None:
        self._handle = handle
        self._dropped = dropped
        self._waiting: deque[T] = deque(maxlen=LONGEST_QUEUE)
        self._task: asyncio.Task[None] | None = None
        self._closed = False

    def put(self, item: T) -> None:
        if self._closed:
            return
        if len(self._waiting) == LONGEST_QUEUE:
            self._dropped()
        self._waiting.append(item)
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain())

    async def close(self) -> None:
        self._closed = True
        self._waiting.clear()
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _drain(self) -> None:
        while self._waiting:
            try:
                await self._handle(self._waiting.popleft())
            except Exception:
                log.exception("An action failed")
