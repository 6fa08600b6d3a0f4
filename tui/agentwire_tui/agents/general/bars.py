"""Takes scroll bars, side bars and times at the edge out of a full-screen program's picture.

They share their rows with the conversation, so they would be read as a part of its lines and dialogs.
"""

import re
from dataclasses import replace
from functools import lru_cache

from rich.cells import cell_len

from agentwire_tui.agents.general.scroll_bar import find_scroll_bar
from agentwire_tui.agents.general.side_bar import GAP, find_side_bar
from agentwire_tui.agents.rows import indent
from agentwire_tui.text.screen import Screen
from agentwire_tui.text.styles import SGR

_TIME = re.compile(r"(?<=   )(?:\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?|(?:\d+[hm] ?)*\d+(?:\.\d)?[ms])$")
_TIME_ENDINGS = frozenset("0123456789smM")
_LONGEST_TIME, _WIDEST_MARGIN, _SHORTEST_RULE = 16, 4, 30


def without_bars(screen: Screen, earlier: Screen | None = None) -> Screen:
    """Returns the screen with blanks in place of its bars, or the screen itself if it has none.

    All else keeps its row and column. Beside a side bar, `width` is what the bar leaves. `earlier` is the
    result for the pane's last screen.
    """
    if not screen.alternate or screen.drawn:
        return screen
    width, ends = screen.width, {}
    if side_bar := find_side_bar(screen, earlier):
        width, ends = side_bar.column - GAP, dict(side_bar.ends)
    rows = list(screen.rows)
    for index, end in ends.items():
        rows[index] = rows[index][:end].rstrip(" ")
    edge = _painted_width(rows, width)
    for find in (find_scroll_bar, _find_times):
        for index, end in find(rows, edge).items():
            ends[index], rows[index] = end, rows[index][:end].rstrip(" ")
    if not ends:
        return screen
    styled = [
        _cut(row, ends[index]) if index in ends else row for index, row in enumerate(screen.styled_rows)
    ]
    return replace(screen, styled_rows=styled, width=width, drawn=screen)


def may_have_lost_text(screen: Screen, rows: range) -> bool:
    """Whether what was taken for a bar in these rows could be their own text, or could hide some.

    A bar is beyond doubt only outside a frame, or where it keeps its distance and goes on beside other rows.
    """
    if screen.drawn is None:
        return False
    taken = [drawn[len(row) :] for row, drawn in zip(screen.rows, screen.drawn.rows, strict=True)]
    goes_on = any(taken[index] for index in (rows.start - 1, rows.stop) if 0 <= index < len(taken))
    for index in rows:
        row, text = screen.rows[index], taken[index]
        is_side_bar = cell_len(row) + indent(text) > screen.width
        is_framed = row.endswith("│") and row.lstrip(" ").startswith("│")
        is_scroll_bar = goes_on and indent(text) >= GAP and len(set(text.strip(" "))) == 1
        if text and not (is_side_bar or is_framed or is_scroll_bar):
            return True
    return False


def _painted_width(rows: list[str], width: int) -> int:
    """Returns the width for which the rows were drawn. Until a wider pane is repainted, a rule shows it."""
    longest = max(map(len, rows))
    return longest if _SHORTEST_RULE <= longest < width and "─" * longest in rows else width


def _find_times(rows: list[str], width: int) -> dict[int, int]:
    """Returns where a clock or a timer at the right edge begins, by row. Several in a run are a table's."""
    times = {
        index: found.start()
        for index, row in enumerate(rows)
        if row[-1:] in _TIME_ENDINGS
        and 2 * len(row) > width
        and (found := _TIME.search(row, len(row) - _LONGEST_TIME))
        and width - _WIDEST_MARGIN <= cell_len(row) <= width
    }
    return {index: start for index, start in times.items() if not (index - 1 in times or index + 1 in times)}


@lru_cache(maxsize=512)
def _cut(styled_row: str, length: int) -> str:
    """Returns the row's first characters, with all its styles, since the next row may go on in them."""
    parts = SGR.split(styled_row)
    for index in range(0, len(parts), 2):
        parts[index], length = parts[index][: max(length, 0)], length - len(parts[index])
    return "".join(f"\x1b[{part}m" if index % 2 else part for index, part in enumerate(parts))
