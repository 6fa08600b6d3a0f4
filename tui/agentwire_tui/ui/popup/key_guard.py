"""Keeps keys that were meant for something else from answering a prompt."""

import time

SECONDS = 0.4
# Keys that keep coming are still typing, and prolong the guard, but never beyond `LONGEST_SECONDS`.
AFTER_A_KEY_SECONDS = 0.25
LONGEST_SECONDS = 0.9
PAUSE_SECONDS = 1.5  # that ends a run of keys for the dashboard


class KeyGuard:
    """The times at which a key cannot have been meant for the prompt that shows."""

    def __init__(self) -> None:
        self._began = self._ends = self._pause_ends = 0.0

    def begin(self) -> None:
        self._began = time.monotonic()
        self._ends = self._began + SECONDS

    def wait_for_pause(self, pressed: float) -> None:
        """Stops keys until a pause: the user may be typing into a composer that never opened."""
        self._pause_ends = pressed + PAUSE_SECONDS

    @property
    def seconds_left(self) -> float:
        return max(0.0, max(self._ends, self._pause_ends) - time.monotonic())

    def stops_key(self, pressed: float, is_escape: bool = False) -> bool:
        """Whether to ignore a key.

        It goes by when the key was pressed, which can be well before it is handled.
        """
        if pressed < self._pause_ends and not is_escape:
            self.wait_for_pause(pressed)
            return True
        if pressed >= self._ends:
            return False
        self._ends = max(self._ends, min(pressed + AFTER_A_KEY_SECONDS, self._began + LONGEST_SECONDS))
        return True
