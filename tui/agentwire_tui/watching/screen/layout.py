"""Finds what a painted screen's lines lack to be read as one text: their order, blank lines and indents."""

from collections.abc import Iterable, Sequence

from agentwire_tui.text.screen import Screen, ShownLine
from agentwire_tui.watching.lines.line import LiveLine
from agentwire_tui.watching.lines.scanner import Scanner


def numbers_of(lines: Iterable[LiveLine]) -> list[int]:
    """Returns the numbers of those lines that the recording has."""
    return [line.places[-1] for line in lines if line.places]


def changed_order(before: Sequence[int], after: Sequence[int], first_new: int) -> Sequence[int]:
    """Returns the numbers of a screen's lines from the last one that has kept its place.

    The result is empty if the screen has only added lines below those of the last, from `first_new` on.
    """
    kept = [number for number in after if number < first_new]
    added = list(after[len(kept) :])
    if list(before[len(before) - len(kept) :]) == kept and added == sorted(set(added).difference(kept)):
        return ()
    above = before[before.index(after[0]) :] if after[0] in before else ()
    same = next((index for index, pair in enumerate(zip(above, after)) if pair[0] != pair[1]), None)  # noqa: B905
    return after[max(0, (min(len(above), len(after)) if same is None else same) - 1) :]


def note_margins(scanner: Scanner, lines: Sequence[ShownLine]) -> None:
    """Notes the margins of lines from the history, which are about to be recorded in one block."""
    above = None
    for number, shown in enumerate(lines, scanner.next_number):
        line = LiveLine()
        line.lay_out(shown, above)
        scanner.notes.margin(number, line.blanks_above, line.indent)
        above = line


def blanks_above_cursor(screen: Screen) -> int:
    rows = screen.rows[: screen.top + screen.cursor[1]]
    return next((count for count, row in enumerate(reversed(rows)) if row.strip()), 0)
