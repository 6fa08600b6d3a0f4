"""Says when a painted screen has stood still for long enough to be searched for a dialog."""

from math import inf

_STILL_SECONDS = 0.2
# A spinner or a timer never stops, and a program such as `top` stops between any two of its frames.
_LONGEST_WAIT_SECONDS, _LEAST_PAUSE_SECONDS = 1.0, 0.5


class Stillness:
    """Puts the search off while frames come, for a second at most."""

    def __init__(self) -> None:
        self.due = inf
        self._moving_since, self._searched_at = inf, -inf

    def is_moving(self, now: float) -> bool:
        return now < self.due

    def frame_read(self, now: float, is_put_off: bool) -> None:
        """Plans the next search. `is_put_off` says that this frame needed one and did not get it."""
        if not is_put_off:
            self._searched_at = self._searched_at if self.is_moving(now) else now
            self.due = self._moving_since = inf
            return
        self._moving_since = min(self._moving_since, now)
        due = min(now + _STILL_SECONDS, self._moving_since + _LONGEST_WAIT_SECONDS)
        self.due = max(due, self._searched_at + _LEAST_PAUSE_SECONDS)
