"""Finds which lines of a view are the lines of the view before."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import takewhile

EqualRun = tuple[int, int, int]  # a run of equal lines: its start before, its start after, and its length

LINES_STILL_CHANGING = 2


def by_longest_runs(before: Sequence[str], after: Sequence[str], same_top: bool) -> list[EqualRun]:
    """Returns the runs of lines that two views have in common, preferring long ones."""
    blocks: list[EqualRun] = list(SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks())
    if len(blocks) > 1 and not same_top:
        # Of several equal places before, the view has scrolled to the last.
        start, top, size = blocks[0]
        places = range(blocks[1][0] - size, start - 1, -1)
        blocks[0] = (
            next(i for i in places if before[i : i + size] == before[start : start + size]),
            top,
            size,
        )
    return blocks


def at_the_end(before: Sequence[str], after: Sequence[str], blocks: list[EqualRun]) -> list[EqualRun]:
    """Returns `blocks`, or if their longest run is an earlier copy of a reply, the run that has grown."""
    overlaps = [
        (equal_lines(before[start:], after[top:]), start, top)
        for top, key in enumerate(after[:2])  # the top line may be cut
        for start in range(len(before))
        if before[start] == key
    ]
    reaching_the_end = (o for o in overlaps if o[0] > 1 and o[0] + o[1] >= len(before) - LINES_STILL_CHANGING)
    size, start, top = max(reaching_the_end, default=(0, 0, 0))
    if not size or any(a < start + size <= a + length for a, _, length in blocks):
        return blocks
    rest = by_longest_runs(before[start + size :], after[top + size :], same_top=True)
    return [(start, top, size), *((a + start + size, b + top + size, length) for a, b, length in rest)]


def equal_lines(one: Sequence[str], other: Sequence[str]) -> int:
    """Returns how many lines the two have in common at their start."""
    return sum(takewhile(bool, map(str.__eq__, one, other)))
