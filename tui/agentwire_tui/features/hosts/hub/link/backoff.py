"""Decides how long to wait before the next attempt to link to a host."""

import asyncio
import contextlib
import random

from agentwire_tui.base.rate_limit import RateLimit
from agentwire_tui.features.hosts.ticker import Ticker

_FIRST_SECONDS, _GROWTH, _LONGEST_SECONDS = 0.5, 1.5, 30.0
_LONGEST_AFTER_HANG_SECONDS = 300.0  # ssh may be waiting for a key agent that asks the user
# With the retries on request, that is at most four refused logins in ten minutes. fail2ban bans at five.
_ATTENTION_SECONDS = (600.0, 1800.0, 3600.0)
_ASKED_RETRIES, _ASKED_RETRIES_SECONDS = 3, 600.0
_STEADY_SECONDS = 5.0
_MOST_COUNTED = 30


class Backoff:
    """Counts one host's failures."""

    def __init__(self) -> None:
        self._failures = self._refusals = self._short_links = 0
        self._needs_user = False
        self._waiting: asyncio.Task[None] | None = None
        self._retries = RateLimit(1, 2.0)
        self._asked_retries = RateLimit(_ASKED_RETRIES, _ASKED_RETRIES_SECONDS)

    def link_was_up(self, seconds: float) -> None:
        """Starts afresh, unless one link after another ends as soon as it is up."""
        self._short_links = 0 if seconds >= _STEADY_SECONDS else self._short_links + 1
        self._failures, self._refusals = max(0, self._short_links - 1), 0

    def next_pause(self, needs_user: bool, has_hung: bool) -> float:
        """Counts a failure, and returns the seconds until the next attempt."""
        self._needs_user = needs_user
        if needs_user:
            self._refusals += 1
            return _ATTENTION_SECONDS[min(self._refusals, len(_ATTENTION_SECONDS)) - 1]
        pause = _FIRST_SECONDS * _GROWTH ** min(self._failures, _MOST_COUNTED)
        self._failures += 1
        longest = _LONGEST_AFTER_HANG_SECONDS if has_hung else _LONGEST_SECONDS
        return min(pause, longest) * random.uniform(0.8, 1.0)  # or all hosts would be tried at once

    async def wait(self, seconds: float) -> None:
        """Waits this long, unless the wait is cut short or the machine wakes from sleep."""
        self._waiting = waiting = asyncio.create_task(self._sleep(seconds))
        try:
            await asyncio.wait([waiting])
        finally:
            self._waiting = None
            waiting.cancel()

    def cut_short(self, is_asked_by_user: bool) -> bool:
        """Ends the present wait, and returns whether it has. Only the user may risk another refused login."""
        if self._waiting is None or (self._needs_user and not is_asked_by_user):
            return False
        is_allowed = self._asked_retries.allows() if self._needs_user else self._retries.allows()
        return is_allowed and self._waiting.cancel()

    def reset(self) -> None:
        """Ends the present wait and forgets the failures, since the host's settings have changed."""
        self._failures = self._refusals = self._short_links = 0
        if self._waiting:
            self._waiting.cancel()

    async def _sleep(self, seconds: float) -> None:
        ticker = Ticker(seconds)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self._needs_user or not ticker.has_slept:
                    await ticker.tick()
                self._failures = 0  # the network takes a moment to come back
