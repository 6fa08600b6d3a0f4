"""Sorts matches into buckets by their time or, in a source without times, by their line."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from operator import attrgetter

from agentwire_tui.features.lab.document import Section
from agentwire_tui.features.lab.finders import LineRange
from agentwire_tui.protocol.lab import SPARKLINE_BUCKETS, Sparkline


class SparklineAxis:
    """The buckets for one source. Their width is a power of two, so they seldom move as it grows."""

    def __init__(self, sections: Sequence[Section]) -> None:
        times = [section.arrivals[end].time for section in sections if section.arrivals for end in (0, -1)]
        positions = times or [number for section in sections for number in (section.first, section.end - 1)]
        low, high = int(min(positions, default=0)), int(max(positions, default=0))
        width = 1
        while high // width - low // width >= SPARKLINE_BUCKETS:
            width *= 2
        self.scale = (bool(times), width)
        self._buckets = range(low // width, high // width + 1)

    def histogram(self, ranges: Iterable[LineRange]) -> Counter[int]:
        """Returns the number of matches in each bucket. It cuts a range that spans two."""
        counts: Counter[int] = Counter()
        waiting = list(ranges)
        while waiting:
            line_range = waiting.pop()
            bucket = self._bucket(line_range.section, line_range.first)
            if bucket != self._bucket(line_range.section, line_range.end - 1):
                waiting += line_range.cut_before(
                    min(
                        max(self._next_start(line_range, bucket or 0), line_range.first + 1),
                        line_range.end - 1,
                    )
                )
            elif bucket is not None:
                counts[bucket] += line_range.count
        return counts

    def sparkline(self, counts: Counter[int]) -> Sparkline:
        by_time, width = self.scale
        return Sparkline(
            axis="time" if by_time else "lines",
            start=self._buckets.start * width,
            end=self._buckets.stop * width,
            counts=[counts[bucket] for bucket in self._buckets],
        )

    def _next_start(self, line_range: LineRange, bucket: int) -> int:
        """Returns the first line that falls in a later bucket."""
        by_time, width = self.scale
        if not by_time:
            return (bucket + 1) * width
        arrivals = line_range.section.arrivals
        index = bisect_left(arrivals, (bucket + 1) * width, key=attrgetter("time"))
        return arrivals[index].line_number if index < len(arrivals) else line_range.end

    def _bucket(self, section: Section, line_number: int) -> int | None:
        by_time, width = self.scale
        position = section.time_of(line_number) if by_time else line_number
        return None if position is None else int(position) // width
