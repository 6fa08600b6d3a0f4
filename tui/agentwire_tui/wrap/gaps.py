"""The blank rows between an agent's lines, which its transcript leaves out."""

from collections.abc import Sequence
from itertools import dropwhile, takewhile

from agentwire_tui.agents.output import OutputLine
from agentwire_tui.text.screen import Screen
from agentwire_tui.watching.line import LiveLine, line_key


def blank_rows_after(
    lines: Sequence[LiveLine], output: Sequence[OutputLine], screen: Screen, turn_is_over: bool
) -> dict[int, int]:
    """By line number. Under the last line of a turn that goes on, they are only room for more."""
    gaps, unmatched = {}, list(output)
    for line in reversed(lines):
        paths = (
            place for place in reversed(range(len(unmatched))) if line_key(output[place].text) == line.key
        )
        if (place := next(paths, None)) is None:
            continue
        del unmatched[place:]
        if line.number is not None and (turn_is_over or place + 1 < len(output)):
            end = output[place + 1].row if place + 1 < len(output) else None
            below = dropwhile(str.strip, screen.rows[output[place].row : end])
            # A tip may be drawn in the midst of the blank rows that end a turn.
            rows = takewhile(lambda row: not row.strip(), below) if end else below
            gaps[line.number] = sum(not row.strip() for row in rows)
    return gaps
