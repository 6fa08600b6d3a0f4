"""Tells new text from a spinner's tick, by the bytes alone."""

from agentwire_tui.text.escapes import INVISIBLE
from agentwire_tui.watching.line import line_key

_REMEMBER_SECONDS = 3.0
_MOST_REMEMBERED = 256


class TickFilter:
    def __init__(self) -> None:
        self._seen: dict[int, float] = {}

    def has_new_text(self, output: str, now: float) -> bool:
        """A tick draws next to no letters, or the letters that it drew a moment ago."""
        words = line_key(INVISIBLE.sub("", output))
        if len(words) < 2 or not words.isalnum():
            return False
        if len(self._seen) > _MOST_REMEMBERED:
            self._seen.clear()
        last = self._seen.get(hash(words))
        self._seen[hash(words)] = now
        return last is None or now - last > _REMEMBER_SECONDS
