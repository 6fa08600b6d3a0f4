"""Parts labels from descriptions, in a menu that draws them as two columns."""

import re
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

from agentwire_tui.agents.dialog import GAP
from agentwire_tui.agents.rows import ScreenRow

_SPACES = 2
_AFTER_A_GAP = re.compile(r"\S {2,}(?=\S)")


def description_column(options: Sequence[Sequence[ScreenRow]]) -> int | None:
    """Returns the column at which the descriptions begin: the first that follows a gap in every row."""
    rows = [row.text for option in options for row in option]
    starts = {cell_len(text[: gap.end()]) for text in rows for gap in _AFTER_A_GAP.finditer(text)}
    return next((at for at in sorted(starts) if all(_has_gap(text, at) for text in rows)), None)


def _has_gap(text: str, column: int) -> bool:
    """A label that was cut short leaves only one space."""
    left = _split(text, column)[0].removesuffix(GAP)
    return cell_len(left) <= column - _SPACES


def split_at_column(rows: Sequence[ScreenRow], column: int) -> tuple[list[ScreenRow], list[ScreenRow]]:
    """Returns the rows of an option's label, and those of its description."""
    parts = [(row, *_split(row.text, column)) for row in rows]
    return (
        [row._replace(text=left, edge=column) for row, left, _ in parts if left],
        [row._replace(text=" " * column + right) for row, _, right in parts if right],
    )


def _split(text: str, column: int) -> tuple[str, str]:
    left = set_cell_size(text, column)
    return left.rstrip(" "), text[len(left) :]
