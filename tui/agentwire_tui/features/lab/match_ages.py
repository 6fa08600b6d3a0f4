"""Counts matches by their age without finding them, so that a hub can page through several machines'."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from operator import attrgetter

from agentwire_tui.features.lab.finders import LineRange


def counts_since(ranges: Iterable[LineRange], times: Sequence[int]) -> list[int]:
    """Returns, for each time, how many matches came then or later. One without a time counts as of 0."""
    edges = sorted(set(times))
    between = [0] * (len(edges) + 1)  # by the number of edges that they have reached
    waiting = list(ranges)
    while waiting:
        lines = waiting.pop()
        first, last = (
            bisect_right(edges, lines.section.time_of(at) or 0) for at in (lines.first, lines.end - 1)
        )
        if first >= last:
            between[last] += lines.count
        else:
            arrivals = lines.section.arrivals
            index = bisect_left(arrivals, edges[(first + last) // 2], key=attrgetter("time"))
            later = arrivals[index].line_number if index < len(arrivals) else lines.end
            waiting += lines.cut_before(min(max(later, lines.first + 1), lines.end - 1))
    since = dict(zip(reversed(edges), accumulate(reversed(between)), strict=False))
    return [since[each] for each in times]
