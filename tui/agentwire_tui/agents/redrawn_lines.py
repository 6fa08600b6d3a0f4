"""Leaves out the copies that an agent shows when it prints a reply above a few rows which it keeps redrawing.

Until its next refresh, those rows still hold what has just been printed for good.
"""

from collections.abc import Sequence
from typing import Protocol

from agentwire_tui.agents.pattern import SafePattern

_COMPARED_LINES, _MOST_COPIED_LINES = 200, 8


class _Line(Protocol):
    @property
    def text(self) -> str: ...
    @property
    def role(self) -> str: ...
    @property
    def row(self) -> int: ...


def stale_lines(lines: Sequence[_Line], redrawn_from: float, interrupted: SafePattern) -> set[int]:
    """Returns the indexes of the copies: in the redrawn rows, and after the notice of an interrupt.

    A line that a reply really repeats is only put off, until it is above those rows or the reply has ended.
    """
    stale: set[int] = set()
    start, is_reprint = 0, False
    for index, line in enumerate(lines):
        if line.role != "output":
            stale.update(_copied_end(lines, start, index) if line.role == "echo" else ())
            start, is_reprint = index + 1, False
        elif interrupted.search(line.text):
            is_reprint = True
        elif is_reprint or line.row >= redrawn_from:
            above = [each.text for each in lines[max(start, index - _COMPARED_LINES) : index]]
            if is_reprint and any(map(line.text.startswith, above)):
                stale.add(index)
            elif not is_reprint and any(text.startswith(line.text) for text in above):
                return stale.union(range(index, len(lines)))
    return stale.union(_copied_end(lines, start, len(lines)))


def _copied_end(lines: Sequence[_Line], start: int, stop: int) -> range:
    """Returns the end of a turn, if that repeats the lines just before it.

    The redrawn rows can erase the notice of an interrupt. A turn that is not stopped ends in other lines.
    """
    for size in range(min(_MOST_COPIED_LINES, (stop - start) // 2), 0, -1):
        if all(lines[at].text.startswith(lines[at - size].text) for at in range(stop - size, stop)):
            return range(stop - size, stop)
    return range(0)
