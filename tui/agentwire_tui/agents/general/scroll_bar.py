"""Finds a scroll bar at the right edge, and tells it from the border of a frame or a table."""

import re
from collections.abc import Iterator, Sequence

from rich.cells import cell_len

_TRACK, _THUMB = frozenset("│┃║┆┊╎▕░▒"), frozenset("█▓▐▌▉▊▋▀▁▂▃▄▅▆▇")
_BAR = _TRACK | _THUMB
_ENDS_ABOVE, _ENDS_BELOW = frozenset("╮┐┓╗┤┫╣┬"), frozenset("╯┘┛╝┤┫╣┴")
_EDGE = _BAR | _ENDS_ABOVE | _ENDS_BELOW
_WIDEST_MARGIN, _WIDEST_PADDING = 2, 6
_SHORTEST_TRACK = 3
# In the last characters of all rows: a thumb, or a track with no corner at either end.
_MAY_HAVE_BAR = re.compile(
    "[{}]|(?<![{track}{}])[{track}]{{3,}}+(?![{}])".format(
        *map("".join, (_THUMB, _ENDS_ABOVE, _ENDS_BELOW)), track="".join(_TRACK)
    )
)


def find_scroll_bar(rows: Sequence[str], width: int) -> dict[int, int]:
    """Returns the index at which the bar begins, for each row that it passes."""
    if not _MAY_HAVE_BAR.search("".join([row[-1:] or " " for row in rows])):
        return {}
    return _find_in_panel(rows, width) | _find_at_edge(rows, width)


def _find_in_panel(rows: Sequence[str], width: int) -> dict[int, int]:
    """Finds a thumb that a panel's padding keeps from the edge. Somewhere it must stand clear of the text."""
    columns: dict[int, list[int]] = {}
    for index, row in enumerate(rows):
        if row[-1:] in _THUMB and _WIDEST_MARGIN < width - cell_len(row) <= _WIDEST_PADDING:
            columns.setdefault(cell_len(row), []).append(index)
    return {
        index: len(rows[index]) - 1
        for column in columns.values()
        for run in _runs(column)
        if all(_may_be_bar(rows[at]) for at in run) and any(rows[at][:-1].endswith("  ") for at in run)
        for index in run
    }


def _find_at_edge(rows: Sequence[str], width: int) -> dict[int, int]:
    ends = {
        index: end
        for index, row in enumerate(rows)
        if row[-1:] in _EDGE and (end := cell_len(row)) >= width - _WIDEST_MARGIN
    }
    if not ends:
        return {}
    column = min(max(ends.values()), width)
    in_column = {index for index, end in ends.items() if end == column}
    # A terminal may count an emoji as wider or narrower than we do.
    in_column |= {
        index
        for index, end in ends.items()
        if end != len(rows[index]) and rows[index][-2:-1] == " " and {index - 1, index + 1} & in_column
    }
    found: dict[int, int] = {}
    for run in _runs([index for index in sorted(in_column) if _may_be_bar(rows[index])]):
        above, below = (rows[index][-1] if index in in_column else "" for index in (run[0] - 1, run[-1] + 1))
        if above not in _ENDS_ABOVE and below not in _ENDS_BELOW and _is_bar([rows[index] for index in run]):
            found |= {index: len(rows[index]) - _thickness(rows[index]) for index in run}
    return found


def _may_be_bar(row: str) -> bool:
    """Whether the row ends in a bar's character that is not the end of a rule or of a progress bar."""
    last, before = row[-1], row[-1 - _thickness(row) : -_thickness(row)]
    return last in _TRACK - {"░", "▒"} or (last in _BAR and before not in (last, "█"))


def _thickness(row: str) -> int:
    return 2 if row[-1] in _THUMB and row[-3:-1] == " " + row[-1] else 1


def _is_bar(rows: Sequence[str]) -> bool:
    if any(row[-1] in _THUMB for row in rows):
        return True
    # The corners of a tall frame may be out of view.
    has_left_side = all(row[:-1].lstrip(" ")[:1] == row[-1] for row in rows)
    return len(rows) >= _SHORTEST_TRACK and not has_left_side


def _runs(numbers: Sequence[int]) -> Iterator[Sequence[int]]:
    start = 0
    for stop in range(1, len(numbers) + 1):
        if stop == len(numbers) or numbers[stop] != numbers[stop - 1] + 1:
            yield numbers[start:stop]
            start = stop
