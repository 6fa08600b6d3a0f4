"""Converts between this machine's clock and a host's."""

import time

_SMALLEST_CHANGE_SECONDS = 0.5


class HostClock:
    """Keeps the difference as it is until a reading contradicts it, so that a far time keeps its value."""

    def __init__(self) -> None:
        self.ahead = 0.0  # seconds by which the host's clock is ahead of ours

    def compare(self, asked_at: float, far_time: float) -> None:
        """Takes a time that the host has read between `asked_at` and now."""
        now = time.time()
        slack = _SMALLEST_CHANGE_SECONDS
        if not asked_at - slack <= self.to_ours(far_time) <= now + slack:
            self.ahead = far_time - (asked_at + now) / 2

    def to_ours(self, far_time: float) -> float:
        return far_time - self.ahead

    def to_theirs(self, our_time: float) -> float:
        return our_time + self.ahead
