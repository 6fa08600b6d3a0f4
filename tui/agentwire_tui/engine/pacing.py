"""Keeps a flood of hits to the pace of the clients that read them, so that none of those is cut off."""

import time
from collections import Counter

from agentwire_tui.engine.event_bus import EventBus
from agentwire_tui.protocol.server import MOST_UNREAD

_MANY_HITS = 50
_LONGEST_WAIT_SECONDS = 0.05  # a longer time between two calls of `should_wait` went on other work
_WAIT_ABOVE = MOST_UNREAD // 8
_SKIP_ABOVE = MOST_UNREAD * 7 // 8


class HitPacing:
    """Slows a pane down, or drops its hits, when they come faster than the clients read them."""

    def __init__(self, events: EventBus) -> None:
        self._events = events
        self._asked_at = 0.0
        self._hits: Counter[str] = Counter()  # by recording, since the clients were last seen to keep up

    def should_wait(self, recording: str) -> bool:
        """Returns whether to pause the search of this pane's output. A pane with few hits never waits."""
        if self._hits[recording] < _MANY_HITS:
            return False
        before, self._asked_at = self._asked_at, time.monotonic()
        if self._unread(min(self._asked_at - before, _LONGEST_WAIT_SECONDS)) > _WAIT_ABOVE:
            return True
        self.forget(recording)
        return False

    def admits(self, recording: str) -> bool:
        """Counts a hit, and returns False if it must be skipped.

        That is the last resort, for one stretch of output that makes more hits than a client may leave
        unread.
        """
        self._hits[recording] += 1
        return self._hits[recording] < _MANY_HITS or self._unread() < _SKIP_ABOVE

    def forget(self, recording: str) -> None:
        self._hits.pop(recording, None)

    def _unread(self, waited: float = 0.0) -> int:
        return max((peer.unread_while_reading(waited) for peer in self._events.subscribers), default=0)
