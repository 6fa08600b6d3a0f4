"""Converts between this machine's clock and a host's."""

import time

from agentwire_tui.base.topic import Topic
from agentwire_tui.features.hosts.ticker import clock_skew

_SLACK_SECONDS = 0.5
_QUICK_REPLY_SECONDS = 2.0
_MOST_REMEMBERED = 4096


class HostClock:
    """Keeps the difference as it is until a reading contradicts it, so that a far time keeps its value."""

    def __init__(self) -> None:
        self.ahead = 0.0  # seconds by which the host's clock is ahead of ours
        self.ours_was_set: Topic[[float]] = Topic()  # with the seconds by which earlier times must move
        self._skew: float | None = None  # of our own clock, at the last good reading
        self._beginnings: dict[float, float] = {}

    def compare(self, asked_at: float, far_time: float) -> None:
        """Takes a time that the host has read between `asked_at` and now."""
        now, skew = time.time(), clock_skew()
        if now < asked_at:
            return  # our clock was set back meanwhile
        if not asked_at - _SLACK_SECONDS <= self.to_ours(far_time) <= now + _SLACK_SECONDS:
            before, self.ahead = self.ahead, far_time - (asked_at + now) / 2
            moved = 0.0 if self._skew is None else skew - self._skew
            if abs(moved) > _QUICK_REPLY_SECONDS > abs(before - self.ahead - moved):
                self._beginnings = {theirs: ours + moved for theirs, ours in self._beginnings.items()}
                self._skew = skew
                self.ours_was_set.publish(moved)
        if now - asked_at < _QUICK_REPLY_SECONDS:
            self._skew = skew

    def theirs_was_set(self, seconds: float) -> None:
        """Takes the host's word that its clock has just been moved by this much."""
        self.ahead += seconds

    def to_ours(self, far_time: float) -> float:
        return far_time - self.ahead

    def to_theirs(self, our_time: float) -> float:
        return our_time + self.ahead

    def beginning(self, far_time: float) -> float:
        """Like `to_ours`, for the start of something that lasts, such as a prompt.

        The host repeats such a time. It gives the same result then, even if its clock was set in between.
        """
        ours = self._beginnings.pop(far_time, None)
        self._beginnings[far_time] = ours = min(self.to_ours(far_time), time.time()) if ours is None else ours
        if len(self._beginnings) > _MOST_REMEMBERED:
            del self._beginnings[next(iter(self._beginnings))]
        return ours
