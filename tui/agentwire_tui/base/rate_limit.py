"""Limits how often something may happen."""

import time
from collections import deque


class RateLimit:
    """Allows at most `count` uses in any span of `seconds`."""

    def __init__(self, count: int, seconds: float) -> None:
        self._seconds = seconds
        self._allowed_at: deque[float] = deque(maxlen=count)

    def allows(self) -> bool:
        """Returns whether one more use is allowed now, and counts it if so."""
        now = time.monotonic()
        if len(self._allowed_at) == self._allowed_at.maxlen and now - self._allowed_at[0] < self._seconds:
            return False
        self._allowed_at.append(now)
        return True
