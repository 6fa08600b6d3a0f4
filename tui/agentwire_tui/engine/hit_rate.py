"""Bounds one trigger's hits in one pane, below what would get a client cut off for reading too slowly."""

import time

BURST = 50_000
PER_SECOND = 2_000
CHARACTERS_PER_HIT = 250  # a hit that carries more text counts for more


class HitRate:
    def __init__(self) -> None:
        self._left, self._counted_at = float(BURST), time.monotonic()

    def admits(self, characters: int) -> bool:
        now = time.monotonic()
        self._left = min(BURST, self._left + (now - self._counted_at) * PER_SECOND)
        self._counted_at = now
        if self._left < 1:
            return False
        self._left -= max(1, characters / CHARACTERS_PER_HIT)
        return True
