"""Holds the last lines of a pane, or of a text in a session file, as one text for block triggers."""

from collections.abc import Iterator, Sequence
from copy import copy
from itertools import accumulate, groupby, takewhile
from math import inf
from typing import NamedTuple

from agentwire_tui.triggers.model import Trigger
from agentwire_tui.triggers.text_origin import TextOrigin

# The most that one match can span.
MOST_LINES, MOST_CHARACTERS = 500, 50_000
NO_NUMBER = -1  # of a line that the recording lacks


class _Row(NamedTuple):
    text: str
    number: int
    origin: TextOrigin | None


class Passage(NamedTuple):
    """Consecutive rows that one trigger sees. A match never leaves its passage."""

    first_row: int
    text: str  # with a newline after each row
    is_last: bool  # the next line may extend it


class BlockText:
    """Lines in the order in which they are shown, and what has changed since `mark_searched`.

    A row is a line's place in that order, and its number is its place in the recording. No trigger sees a row
    whose origin is None.
    """

    def __init__(self) -> None:
        self._first_row = 0
        # Three lists and not one of rows, so that a flood's lines are never visited one by one.
        self._lines: list[str] = []
        self._numbers: list[int] = []
        self._origins: list[TextOrigin | None] = []
        self._removed: dict[int, list[_Row]] = {}  # by number, lines that may come back
        self._characters = 0  # added since the last trim
        self.open: set[int] = set()  # the numbers of the lines that may still grow
        self.changed_row: int | None = None  # the topmost
        self.changed_text: list[str] = []
        self.is_rearranged = False
        self._first_new: float = inf
        self._revised: set[int] = set()

    @property
    def end_row(self) -> int:
        return self._first_row + len(self._lines)

    def add(self, text: str, first: int, origin: TextOrigin | None, blanks_above: int = 0) -> None:
        """Appends lines that are numbered from `first`. It adds those blank lines that are not there yet."""
        if blanks_above:
            missing = blanks_above - len(list(takewhile(_is_blank, reversed(self._lines))))
            self.add_lines([""] * missing, [NO_NUMBER] * missing, origin)
        lines = text.split("\n")
        self.add_lines(lines, range(first, first + len(lines)), origin, text)
        self._first_new = min(self._first_new, first)

    def add_lines(
        self, lines: Sequence[str], numbers: Sequence[int], origin: TextOrigin | None, joined: str = ""
    ) -> None:
        self._note_change(self.end_row, joined or "\n".join(lines))
        self._lines += lines
        self._numbers += numbers
        self._origins += [origin] * len(lines)

    def add_break(self) -> None:
        """Keeps what follows from continuing a match."""
        if self._origins and self._origins[-1] is not None:
            self.add_lines([""], [NO_NUMBER], None)

    def revise(self, number: int, text: str, origin: TextOrigin | None) -> None:
        """Changes a line, if it is here and can be seen."""
        if number not in self._numbers:
            if rows := self._removed.get(number):
                rows[-1] = rows[-1]._replace(text=text)
            return
        index = self._numbers.index(number)
        if self._origins[index] and (self._lines[index], self._origins[index]) != (text, origin):
            self._lines[index], self._origins[index] = text, origin
            self._revised.add(number)
            self._note_change(self._first_row + index, text)

    def set_open(self, number: int, is_open: bool) -> None:
        if is_open:
            self.open.add(number)
        elif number in self.open:
            self.open.remove(number)
            self._note_change(self.end_row, "")

    def arrange(self, numbers: Sequence[int]) -> None:
        """Makes the text end in these lines. What was above the first stays, if that was their topmost."""
        wanted = set(numbers)
        top = next((index for index, number in enumerate(self._numbers) if number in wanted), None)
        cut = top + 1 if top is not None and self._numbers[top] == numbers[0] else 0
        rows: list[_Row] = []
        for row in map(_Row, self._lines[cut:], self._numbers[cut:], self._origins[cut:]):
            rows.append(row)
            if row.text:  # blank lines move with the line below them
                self._removed[row.number], rows = rows, []
        del self._lines[cut:], self._numbers[cut:], self._origins[cut:]
        self._note_change(self.end_row, "")
        for number in numbers[1 if cut else 0 :]:
            for row in self._removed.pop(number, ()):
                self.add_lines([row.text], [row.number], row.origin)
        while len(self._removed) > MOST_LINES:
            del self._removed[next(iter(self._removed))]
        self.is_rearranged = True

    def numbers(self, first_row: int, end_row: int) -> list[int]:
        return self._numbers[first_row - self._first_row : end_row - self._first_row]

    def origin(self, row: int) -> TextOrigin | None:
        return self._origins[row - self._first_row]

    def is_new(self, number: int) -> bool:
        return number >= self._first_new or number in self._revised

    def passages(self, trigger: Trigger, first_row: int) -> Iterator[Passage]:
        """Yields what the trigger sees from this row on."""
        start = max(0, first_row - self._first_row)
        spans: list[list[int]] = []
        for origin, run in groupby(self._origins[start:]):
            end = start + len(list(run))
            if origin and trigger.sees(origin):
                if spans and spans[-1][1] == start:
                    spans[-1][1] = end
                else:
                    spans.append([start, end])
            start = end
        for start, end in spans:
            text = "\n".join(self._lines[start:end]) + "\n"
            yield Passage(self._first_row + start, text, end == len(self._lines))

    def mark_searched(self) -> None:
        """Forgets the changes, and now and then the lines that no later match can reach."""
        self.changed_row, self.changed_text, self.is_rearranged = None, [], False
        self._first_new, self._revised = inf, set()
        if len(self._lines) > 2 * MOST_LINES or self._characters > MOST_CHARACTERS:
            sizes = accumulate(map(len, self._lines[: -MOST_LINES - 2 : -1]))
            count = max(0, len(self._lines) - 1 - len(list(takewhile(MOST_CHARACTERS.__ge__, sizes))))
            del self._lines[:count], self._numbers[:count], self._origins[:count]
            self._first_row, self._characters = self._first_row + count, 0
            if self.open:
                self.open.intersection_update(self._numbers)

    def copy(self) -> "BlockText":
        other = copy(self)
        other._lines, other.changed_text = list(self._lines), list(self.changed_text)
        other.open, other._revised = set(self.open), set(self._revised)
        other._numbers, other._origins = list(self._numbers), list(self._origins)
        other._removed = {number: list(rows) for number, rows in self._removed.items()}
        return other

    def _note_change(self, row: int, text: str) -> None:
        self.changed_row = row if self.changed_row is None else min(row, self.changed_row)
        self.changed_text.append(text)
        self._characters += len(text)


def _is_blank(line: str) -> bool:
    return not line
