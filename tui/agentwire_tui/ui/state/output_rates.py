"""Counts how much each pane has printed lately."""

import math

BARS = "▁▂▃▄▅▆▇"
SECONDS_PER_BAR = 2
MOST_BARS = 16


class OutputRates:
    """The bytes that each pane printed, in slots of a few seconds."""

    def __init__(self) -> None:
        self._bytes: dict[str, dict[int, int]] = {}

    def add(self, moment: float, printed: dict[str, int]) -> None:
        slot = int(moment // SECONDS_PER_BAR)
        for pane, size in printed.items():
            slots = self._bytes.setdefault(pane, {})
            slots[slot] = slots.get(slot, 0) + size
            if len(slots) > MOST_BARS:
                del slots[min(slots)]

    def drop(self, pane: str) -> None:
        self._bytes.pop(pane, None)

    def sparkline(self, pane: str, now: float, bars: int) -> str:
        """Returns the pane's bars, on one logarithmic scale for all panes. Silence is a space."""
        slots = self._bytes.get(pane, {})
        # The engine reports once a second, so the newest slot would start out empty.
        last = int((now - 1) // SECONDS_PER_BAR)
        return "".join(_bar(slots.get(slot, 0)) for slot in range(last - bars + 1, last + 1))


def _bar(size: int) -> str:
    return BARS[max(0, min(len(BARS) - 1, int(math.log(size, 3)) - 2))] if size > 0 else " "
