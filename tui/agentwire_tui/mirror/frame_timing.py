"""Decides when a painted pane's next frame is read."""

from math import inf

# A frame that the program has not marked as whole may go on in the next read, if it is this long.
_LARGE_WRITE = 1000
_PAUSE_SECONDS, _LONGEST_WAIT_SECONDS = 0.003, 0.05
_OPEN_FRAME_SECONDS = 0.5
FRAMES_PER_SECOND = 250
# Frames that would be lost for good may exceed that rate by this many.
_MOST_OWED_FRAMES = 2000
_RESTYLED_SECONDS = 0.1
_SPINNER_STOPPED_SECONDS, _SPINNER_LONGEST_SECONDS = 0.5, 5.0


def on_the_beat(now: float, interval: float) -> float:
    """Returns the next time that all panes share, so that one wake of the engine serves them together."""
    return (now // interval + 1) * interval


class FrameTiming:
    """Knows whether the output since the last frame is whole, and limits the rate of frames."""

    def __init__(self) -> None:
        self.due = inf  # when to read output that is waiting
        self.recheck_at = inf  # when to read a change that seemed not to matter
        self.is_open = False  # the program has begun a frame and not ended it
        self._waiting_since = self._read_at = inf
        self._allowance, self._counted_at = float(FRAMES_PER_SECOND), 0.0
        self._has_refused = False  # a frame, at `_counted_at`

    def output_paused(self, size: int, is_cut_off: bool, now: float) -> None:
        """Sets `due`, after this many characters of a frame that the program has not ended."""
        since = self._waiting_since = min(self._waiting_since, now)
        if self.is_open:
            self.due = since + _OPEN_FRAME_SECONDS
        elif not self.allows_frame(now):
            self.due = since + _LONGEST_WAIT_SECONDS
        elif is_cut_off or size >= _LARGE_WRITE:
            self.due = min(now + _PAUSE_SECONDS, since + _LONGEST_WAIT_SECONDS)
        else:
            self.due = now

    def allows_frame(self, now: float, is_last_chance: bool = False) -> bool:
        self._refill(now)
        is_allowed = self._allowance > (-_MOST_OWED_FRAMES if is_last_chance else 0)
        self._has_refused |= not is_allowed
        return is_allowed

    def frame_read(self, now: float) -> None:
        self._refill(now)
        self._allowance = max(self._allowance - 1, -_MOST_OWED_FRAMES)
        self.due = self.recheck_at = self._waiting_since = inf
        self._read_at = now

    def skip(self, until: float) -> None:
        """Leaves the output so far unread until this time."""
        self.due = self._waiting_since = inf
        self.recheck_at = until

    def only_restyled(self, now: float) -> None:
        """Notes output that has changed no text. It may have moved the cursor or a highlight."""
        self.skip(until=min(self.recheck_at, now + _RESTYLED_SECONDS))

    def only_spun(self, now: float) -> None:
        """Notes the turn of a spinner. A frame is read once it stops, as colours can end the work too."""
        stopped = on_the_beat(now + _SPINNER_STOPPED_SECONDS, _SPINNER_STOPPED_SECONDS)
        self.skip(until=min(stopped, self._read_at + _SPINNER_LONGEST_SECONDS))

    def _refill(self, now: float) -> None:
        """Adds the frames that the time since the last call has earned.

        A refused frame is read soon, so a longer gap after one is our own slowness. If that earned frames, a
        slow machine would read ever more of a flood's frames, and fall ever further behind.
        """
        if (seconds := now - self._counted_at) > 0:
            seconds = min(seconds, _LONGEST_WAIT_SECONDS) if self._has_refused else seconds
            self._allowance = min(self._allowance + seconds * FRAMES_PER_SECOND, FRAMES_PER_SECOND)
            self._counted_at, self._has_refused = now, False
