"""The moment after a prompt appears, in which a key cannot have been meant for it."""

import time

SECONDS = 0.4
# Keys that keep coming are still typing, and prolong the guard, but never beyond `LONGEST_SECONDS`.
AFTER_A_KEY_SECONDS = 0.25
LONGEST_SECONDS = 0.9


class Guard:
    def __init__(self) -> None:
        self._began = self._ends = 0.0

    def begin(self) -> None:
        self._began = time.monotonic()
        self._ends = self._began + SECONDS

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._ends - time.monotonic())

    def stops_key(self, pressed: float) -> bool:
        """By when the key was pressed, which on a busy machine is well before it is handled."""
        if pressed >= self._ends:
            return False
        self._ends = max(self._ends, min(pressed + AFTER_A_KEY_SECONDS, self._began + LONGEST_SECONDS))
        return True
