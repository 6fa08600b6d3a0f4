"""Writes that wait in memory for the worker."""

import itertools
from collections import OrderedDict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from agentwire_tui.protocol.events import Hit
from agentwire_tui.store.hit_shares import HitShares
from agentwire_tui.store.recordings import RecordingInfo


@dataclass
class PendingLines:
    """One recording's new lines and revisions that are not written yet."""

    appends: deque[tuple[int, str, float]] = field(default_factory=deque)  # first line, lines, time
    revisions: dict[int, str] = field(default_factory=dict)
    size: int = 0


class PendingHits:
    """The hits that are not written yet.

    It is bounded like the table, so it drops only what that would drop.
    """

    def __init__(self, max_hits: int) -> None:
        self._hits: OrderedDict[int, Hit] = OrderedDict()
        self._numbers = itertools.count()
        self._by_recording: dict[str, deque[int]] = {}
        self._shares = HitShares(max_hits)

    def __len__(self) -> int:
        return len(self._hits)

    def __iter__(self) -> Iterator[Hit]:
        """Yields the hits, oldest first."""
        return iter(self._hits.values())

    def add(self, hit: Hit) -> None:
        recording, number = hit["recording"], next(self._numbers)
        self._hits[number] = hit
        self._by_recording.setdefault(recording, deque()).append(number)
        self._shares.add(recording, _size(hit))
        while self._shares.excess:
            self._remove_oldest_of(self._shares.loser(writers=self._by_recording))

    def remove_oldest(self, count: int) -> None:
        for _ in range(count):
            self._remove_oldest_of(None)

    def _remove_oldest_of(self, recording: str | None) -> None:
        recording = recording or next(iter(self))["recording"]
        numbers = self._by_recording[recording]
        self._shares.remove(recording, _size(self._hits.pop(numbers.popleft())))
        if not numbers:
            del self._by_recording[recording]


class WriteBatch:
    """Everything that the next commit will write."""

    def __init__(self, max_hits: int) -> None:
        self.descriptions: dict[str, RecordingInfo] = {}
        self.lines: dict[str, PendingLines] = {}
        self.hits = PendingHits(max_hits)
        self.mutes: dict[tuple[str, str], bool] = {}
        self.kept: dict[str, object] = {}
        self.size = 0  # of `lines`


def _size(hit: Hit) -> int:
    return len(hit["line"]) + len(hit["text"])
