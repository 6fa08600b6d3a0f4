"""Writes that wait in memory for the worker."""

from collections import deque
from dataclasses import dataclass, field

from agentwire_tui.protocol.events import Hit
from agentwire_tui.store.hits import byte_cap
from agentwire_tui.store.recordings import RecordingInfo


@dataclass
class PendingLines:
    appends: deque[tuple[int, str, float]] = field(default_factory=deque)  # first line, lines, time
    revisions: dict[int, str] = field(default_factory=dict)
    size: int = 0


class PendingHits:
    """Bounded like the table, so it only ever drops hits that the table would drop at once."""

    def __init__(self, max_hits: int) -> None:
        self.hits: deque[Hit] = deque()
        self._max_hits = max_hits
        self._room = byte_cap(max_hits)

    def add(self, hit: Hit) -> None:
        self.hits.append(hit)
        self._room -= _size(hit)
        while self._room < 0 or len(self.hits) > self._max_hits:
            self.remove_oldest(1)

    def remove_oldest(self, count: int) -> None:
        for _ in range(count):
            self._room += _size(self.hits.popleft())


class Batch:
    def __init__(self, max_hits: int) -> None:
        self.descriptions: dict[str, RecordingInfo] = {}
        self.lines: dict[str, PendingLines] = {}
        self.hits = PendingHits(max_hits)
        self.mutes: dict[tuple[str, str], bool] = {}
        self.size = 0  # of `lines`


def _size(hit: Hit) -> int:
    return len(hit["line"]) + len(hit["text"])
