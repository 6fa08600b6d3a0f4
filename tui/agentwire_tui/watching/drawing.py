"""What a painted pane's bytes have done since its last capture, against which the next one is checked."""

from dataclasses import dataclass
from math import inf

from agentwire_tui.text.escapes import FRAME_BEGINS, FRAME_ENDS
from agentwire_tui.watching.screen_lane import Drawn

_BYTES_ARRIVE_SECONDS = 0.5


@dataclass
class SinceCaptureBegan:
    output: bool = False
    lines_drawn: int = 0
    cleared: bool = False
    switched_screens: bool = False
    outdated: bool = False  # lines were taken from the bytes that the capture may be too early for


class Drawing:
    def __init__(self) -> None:
        self.since = SinceCaptureBegan()
        self.cleared = False
        self.scrolled_rows = 0
        self._lines_drawn = 0  # at most, between the starts of the last capture taken and the newest
        self._trusted_from = inf  # when to take a capture that the bytes do not explain
        self._frame_ends_by = 0.0

    def count_rows(self, text: str, width: int) -> None:
        newlines = text.count("\n")
        self.since.lines_drawn += newlines
        self.scrolled_rows += newlines + len(text) // width

    def follow_frames(self, text: str, now: float) -> None:
        if (begun := text.rfind(FRAME_BEGINS)) != (ended := text.rfind(FRAME_ENDS)):
            self._frame_ends_by = now + _BYTES_ARRIVE_SECONDS if begun > ended else 0.0

    def clear(self) -> None:
        self.cleared = self.since.cleared = True

    def expect_gap(self, now: float) -> None:
        self.since.outdated, self._trusted_from = True, now

    def capture_started(self) -> None:
        self._lines_drawn += self.since.lines_drawn
        self.since = SinceCaptureBegan()

    def capture_was_ahead(self, now: float) -> None:
        self._trusted_from = min(self._trusted_from, now + _BYTES_ARRIVE_SECONDS)

    def capture_taken(self) -> None:
        self._lines_drawn, self._trusted_from = 0, inf
        self.cleared = self.since.cleared
        self.scrolled_rows = self.scrolled_rows if self.since.output else 0

    def stream_started(self) -> None:
        self.cleared, self._trusted_from = False, inf
        self.scrolled_rows = self._lines_drawn = self.since.lines_drawn = 0

    def spoils_capture(self, now: float) -> bool:
        return self.since.outdated or now < self._frame_ends_by

    def trusts_captures(self, now: float) -> bool:
        return now >= self._trusted_from

    def at_most(self, counts_lines: bool) -> Drawn:
        lines = self._lines_drawn + self.since.lines_drawn + 2 if counts_lines else inf
        return Drawn(self.cleared, lines, self.scrolled_rows + 2)
