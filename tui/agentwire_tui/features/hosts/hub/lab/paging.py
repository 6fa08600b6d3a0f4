"""Pages through the matches of several machines as through one list, and fetches only the page.

The list is ordered by the second, newest first, and within a second by machine. So a place in it is a second
and a count, from which each machine can tell where its own matches go on, however many have come since.
"""

import asyncio
import math
from collections.abc import Sequence
from typing import NamedTuple

from agentwire_tui.features.hosts.hub.lab.search_parts import SearchPart
from agentwire_tui.protocol.lab import LabMatch, MatchPage

_PROBES = 128  # in a round; three rounds find one second in three weeks
_END_OF_TIME = 1 << 34
_ROUNDING = 1e-6  # a far time has been to our clock and back

PartMatch = tuple[SearchPart, LabMatch]


class MergedPage(NamedTuple):
    offset: int
    total: int
    matches: list[PartMatch]


def newest_first(pages: Sequence[tuple[SearchPart, Sequence[LabMatch]]], count: int) -> list[PartMatch]:
    """Returns the first `count` matches of pages that all begin at the same place."""
    matches = [(part, match) for part, page in pages for match in page[:count]]
    return sorted(matches, key=lambda each: -_second_of(each[1]))[:count]


async def counts_since(parts: Sequence[SearchPart], times: list[int]) -> list[int]:
    """Returns, for each time, how many matches of all the parts are of that second or later."""
    counts = await asyncio.gather(*(part.counts_since(times) for part in parts))
    return [sum(each[index] for each in counts) for index in range(len(times))]


async def page_at_offset(parts: Sequence[SearchPart], offset: int, count: int) -> MergedPage:
    if len(parts) <= 1 or offset == 0:
        return _merged(parts, await asyncio.gather(*(part.page(count, offset) for part in parts)), count)
    second, in_second, skipped = await _find_offset(parts, offset)
    owner = 0
    while owner < len(parts) - 1 and skipped >= in_second[owner]:
        skipped, owner = skipped - in_second[owner], owner + 1
    pages = (
        part.page(count, skipped if index == owner else 0, older_than=second if index < owner else second + 1)
        for index, part in enumerate(parts)
    )
    return _merged(parts, await asyncio.gather(*pages), count)


async def page_at_match(parts: Sequence[SearchPart], owner: SearchPart, id: str, count: int) -> MergedPage:
    """Starts at a match of `owner` or, if that is gone, at its next older one."""
    own, at = await owner.page(max(count, 1), match=id), parts.index(owner)
    second = _second_of(own["matches"][0]) if own["matches"] else 0
    others = await asyncio.gather(
        *(part.page(count, older_than=second) for part in parts[:at]),
        *(part.page(count, older_than=second + 1) for part in parts[at + 1 :]),
    )
    return _merged(parts, [*others[:at], own, *others[at:]], count)


async def _find_offset(parts: Sequence[SearchPart], offset: int) -> tuple[int, list[int], int]:
    """Returns the second of the match at an offset, each part's matches in it, and how many come first."""
    low, high, from_end = 0, _END_OF_TIME, None
    first, last = _span_of(parts)
    probes = _between(first, last) | {last + _PROBES}  # more may have come since
    while True:
        times = sorted({0, low, high, *probes})
        counts = await asyncio.gather(*(part.counts_since(times) for part in parts))
        totals = list(map(sum, zip(*counts, strict=True)))
        # New matches move every offset, but not a match's distance from the oldest.
        from_end = totals[0] - offset if from_end is None else from_end
        offset = totals[0] - from_end
        places = range(times.index(low), times.index(high))
        at = max((place for place in places if totals[place] > offset), default=places[0])
        low, high = times[at], times[at + 1]
        if high == low + 1:
            return low, [each[at] - each[at + 1] for each in counts], max(0, offset - totals[at + 1])
        probes = _between(low, high)


def _span_of(parts: Sequence[SearchPart]) -> tuple[int, int]:
    """Guesses the first and the last second with a match."""
    lines = (part.results["sparkline"] for part in parts if part.results)
    ends = [end for line in lines if line and line["axis"] == "time" for end in (line["start"], line["end"])]
    ends = [min(max(1, end), _END_OF_TIME // 2) for end in ends]
    return int(min(ends, default=1)), int(max(ends, default=1))


def _between(low: int, high: int) -> set[int]:
    return {1, *(low + (high - low) * step // _PROBES for step in range(_PROBES + 1))}


def _merged(parts: Sequence[SearchPart], pages: Sequence[MatchPage], count: int) -> MergedPage:
    return MergedPage(
        sum(page["offset"] for page in pages),
        sum(page["count"] for page in pages),
        newest_first([(part, page["matches"]) for part, page in zip(parts, pages, strict=True)], count),
    )


def _second_of(match: LabMatch) -> int:
    return math.floor((match["time"] or 0) + _ROUNDING)
