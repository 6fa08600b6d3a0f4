"""Keeps a flood of hits from becoming a flood of voices, sounds and notifications."""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from agentwire_tui.base.rate_limit import RateLimit

T = TypeVar("T")

LONGEST_QUEUE = 20
DROP_WARNING_SECONDS = 60.0


log = logging.getLogger(__name__)


class SerialQueue(Generic[T]):
    """Handles items one at a time. When it is full it drops the oldest, which is the most out of date.

    `things` names the items in warnings, such as "sounds".
    """

    def __init__(
        self, handle: Callable[[T], Awaitable[None]], things: str, warn: Callable[[str], None]
    ) -> None:
        self._handle = handle
        self._things = things
        self._warn = warn
        self._drop_warnings = RateLimit(1, DROP_WARNING_SECONDS)
        self._waiting: deque[T] = deque(maxlen=LONGEST_QUEUE)
        self._task: asyncio.Task[None] | None = None
        self._closed = False

    def put(self, item: T) -> None:
        if self._closed:
            return
        if len(self._waiting) == LONGEST_QUEUE:
            self.warn_of_drop()
        self._waiting.append(item)
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain())

    def warn_of_drop(self) -> None:
        """Tells the user that items were dropped, at most once a minute."""
        if self._drop_warnings.allows():
            self._warn(
                f"Some {self._things} were dropped because too many came at once. Try a trigger `cooldown`."
            )

    async def wait_until_empty(self) -> None:
        if self._task:
            await asyncio.wait([self._task])

    async def close(self) -> None:
        """Cancels the item that is being handled, and drops those that wait."""
        self._closed = True
        self._waiting.clear()
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _drain(self) -> None:
        while self._waiting:
            try:
                await self._handle(self._waiting.popleft())
            except Exception:  # the next item must still be handled
                log.exception("one of the %s failed", self._things)
                self._warn(
                    f"the engine met a fault in its {self._things}; `agentwire-tui doctor` names its log"
                )
