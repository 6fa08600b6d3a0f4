"""Decides when a pane that has no tap is captured."""

from math import inf

from agentwire_tui.mirror.frame_timing import on_the_beat

_INTERVAL_SECONDS, _AT_WORK_INTERVAL_SECONDS = 0.3, 0.1
_PAUSE_SECONDS, _RETRY_SECONDS = 0.02, 0.5


def next_look(now: float, at_work: bool) -> float:
    """Returns when such a pane's screen should be read again."""
    return on_the_beat(now, _AT_WORK_INTERVAL_SECONDS if at_work else _INTERVAL_SECONDS)


class CaptureTiming:
    """Allows one pane a single capture at a time, with a pause after each."""

    def __init__(self) -> None:
        self.is_under_way = False  # from its request until its screen has come
        self._pause_from = -inf

    def note_start(self, now: float) -> None:
        self._pause_from = now

    def retry_later(self, now: float) -> None:
        self._pause_from = now + _RETRY_SECONDS

    def next_capture(self, wanted: float) -> float:
        """Returns when to request a capture that the reader wants at this time."""
        return inf if self.is_under_way else max(wanted, self._pause_from + _PAUSE_SECONDS)
