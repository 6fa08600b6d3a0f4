"""Counts each recording's hits, and says whose go when there are too many."""

from collections import Counter
from collections.abc import Collection

BYTES_PER_HIT = 768
FEWEST_BYTES = 1 << 20
SHARES = 16


def byte_cap(max_hits: int) -> int:
    """Returns the most bytes that the rows may take. The unused ends of pages can at worst double that."""
    return max(max_hits * BYTES_PER_HIT, FEWEST_BYTES)


class HitShares:
    """How many hits and bytes each recording holds."""

    def __init__(self, max_hits: int) -> None:
        self._max_hits, self._max_bytes = max_hits, byte_cap(max_hits)
        self._hits: Counter[str] = Counter()
        self._bytes: Counter[str] = Counter()
        self._all_hits = self._all_bytes = 0

    @property
    def excess(self) -> int:
        """Returns by how many hits the caps are exceeded; at least 1 if they are too large."""
        return max(self._all_hits - self._max_hits, int(self._all_bytes > self._max_bytes))

    def add(self, recording: str, size: int, count: int = 1) -> None:
        self._hits[recording] += count
        self._bytes[recording] += size
        self._all_hits += count
        self._all_bytes += size

    def remove(self, recording: str, size: int) -> None:
        self.add(recording, -size, -1)
        if not self._hits[recording]:
            del self._hits[recording], self._bytes[recording]

    def loser(self, writers: Collection[str]) -> str | None:
        """Returns the recording that gives up its oldest hit: one with more than a share, and a writer first.

        None if all are within their shares, and the oldest hit of all goes.
        """
        too_many = self._all_hits > self._max_hits
        held, cap = (self._hits, self._max_hits) if too_many else (self._bytes, self._max_bytes)
        for candidates in (writers, held):
            largest = max(candidates, key=held.__getitem__, default=None)
            if largest is not None and held[largest] > max(1, cap // SHARES):
                return largest
        return None
