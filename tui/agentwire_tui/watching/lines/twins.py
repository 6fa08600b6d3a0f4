"""Fires a match once although its line is both on an agent's screen and in its session file.

Either may come first, and the screen may cut, wrap, number or render the line. Two such lines are twins. A
match that has fired on one twin stands for one like it on the other.
"""

import re
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import islice

from agentwire_tui.text.line_key import line_key
from agentwire_tui.triggers.model import Match
from agentwire_tui.triggers.text_origin import HitSource, LineKind
from agentwire_tui.watching.lines.notes import Notes

_MOST_LINES, _MOST_FIRED, _MOST_TWINS = 1000, 5000, 50
_DRAWN_LINES = 100  # an agent draws at most the start and the end of a tool's output
_FEWEST_LETTERS, _SAMPLE_LETTERS = 4, 12
_CELL_BORDER = re.compile(r"│| {2,}")
_OTHER: dict[HitSource, HitSource] = {"screen": "session", "session": "screen"}


class ComparedText:
    """A line or a match, in the forms in which it is compared with its twin."""

    def __init__(self, text: str, kind: LineKind) -> None:
        self.text, self.key, self.kind = text, line_key(text), kind
        self.twins: frozenset[int] = frozenset()  # those that the recording has a note of

    def is_like(self, other: "ComparedText", is_verbatim: bool) -> bool:
        """Whether one may be how the other was drawn. A tool's output is verbatim: only cut or prefixed."""
        short, long = (self, other) if len(self.key) <= len(other.key) else (other, self)
        if len(short.key) < _FEWEST_LETTERS:
            return short.key == long.key
        return short.key in long.key or (not is_verbatim and any(map(long.key.__contains__, short.samples)))

    @cached_property
    def samples(self) -> list[str]:
        """Its start, middle and end, and each cell if it is a table's row."""
        key = self.key
        middle = max(0, len(key) - _SAMPLE_LETTERS) // 2
        cells = (
            cell for cell in map(line_key, _CELL_BORDER.split(self.text)) if len(cell) >= _FEWEST_LETTERS
        )
        return [key[:_SAMPLE_LETTERS], key[middle : middle + _SAMPLE_LETTERS], key[-_SAMPLE_LETTERS:], *cells]


def _maybe_like(lines: dict[int, ComparedText], others: Collection[ComparedText]) -> dict[int, ComparedText]:
    """Returns the lines that may be like one of the others. It is much quicker than comparing each pair."""
    joined = "\n".join(other.key for other in others)
    long = [other for other in others if len(other.key) >= _FEWEST_LETTERS]
    parts = {part for other in long for part in ([other.key] if other.kind == "output" else other.samples)}
    return {
        number: line
        for number, line in lines.items()
        if any(map(joined.__contains__, line.samples)) or any(map(line.key.__contains__, parts))
    }


def is_same_match(one: Match, other: Match) -> bool:
    """Whether two matches in twin lines are one appearance."""
    is_verbatim = _is_verbatim(one, other)
    return ComparedText(one.text, "output").is_like(ComparedText(other.text, "output"), is_verbatim)


def _is_verbatim(one: Match, other: Match) -> bool:
    return (one if one.origin.source == "session" else other).origin.kind == "output"


class Twins:
    """The lines of an agent's current turn from both sources, and the matches that still lack a twin."""

    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self.is_on = False  # a session file may give lines
        self._lines: dict[HitSource, dict[int, ComparedText]] = {"screen": {}, "session": {}}
        self._fired: dict[HitSource, list[tuple[int, ComparedText, Match]]] = {"screen": [], "session": []}
        self._unnoted: set[int] = set()  # screen lines that have changed since `write_notes`

    def add_screen_line(self, number: int, text: str, kind: LineKind) -> None:
        """Takes a new or revised line. One that has no place in the recording has a negative number."""
        if not self.is_on:
            return
        lines, line = self._lines["screen"], ComparedText(text, kind)
        if before := lines.get(number):
            line.twins = before.twins
        lines[number] = line
        if len(lines) > _MOST_LINES:
            del lines[next(iter(lines))]
        if self._lines["session"]:
            self._unnoted.add(number)

    def screen_lines(self, first_line: float) -> dict[int, ComparedText]:
        """Returns the screen's lines from this one on, by number."""
        return {number: line for number, line in self._lines["screen"].items() if number >= first_line}

    def drawn(self, lines: Sequence[str], kind: LineKind) -> dict[int, int]:
        """Returns those of the session file's lines that the screen has given: by index, their numbers there.

        No command is among them: an agent draws one several times, so a drawn line cannot stand for one call.
        """
        self.write_notes()
        screen, drawn = self._lines["screen"], dict[str, list[int]]()
        for number, line in screen.items():
            if line.kind == kind != "commands" and not line.twins:
                drawn.setdefault(line.key, []).append(number)
        return {
            index: numbers.pop(0)
            for index, text in enumerate(lines if drawn else ())
            if text and (numbers := drawn.get(line_key(text)))
        }

    def add_session_lines(
        self, first: int, lines: Sequence[str], kind: LineKind, fired: Collection[int]
    ) -> None:
        """Takes recorded lines of the session file. `fired` are the indexes of those with a match."""
        ends = {*range(len(lines))[:_DRAWN_LINES], *range(len(lines))[-_DRAWN_LINES:]}
        indexes = sorted(ends.union(islice(fired, _DRAWN_LINES)) if kind == "output" else range(len(lines)))
        added = {first + index: ComparedText(lines[index], kind) for index in indexes}
        for number, line in _maybe_like(self._lines["screen"], added.values()).items():
            self._note_twins(number, line, added)
        self._lines["session"] = dict([*self._lines["session"].items(), *added.items()][-_MOST_LINES:])

    def is_repeat(self, match: Match, number: int) -> bool:
        """Whether the match has fired from the other source. If not, it counts as fired from now on."""
        if not self.is_on:
            return False
        source, line = match.origin.source, ComparedText(match.line, match.origin.kind)
        others, current = self._fired[_OTHER[source]], self._lines[_OTHER[source]]
        twins = [
            (other.key != line.key, index)
            for index, (place, then, fired) in enumerate(others)
            if fired.trigger.name == match.trigger.name
            and (other := current.get(place, then)).is_like(line, _is_verbatim(match, fired))
            and is_same_match(match, fired)
        ]
        if twins:
            del others[min(twins)[1]]
            return True
        self._fired[source].append((number, line, match))
        del self._fired[source][:-_MOST_FIRED]
        return False

    def write_notes(self) -> None:
        """Notes the twins of the screen's changed lines. It is put off, as a line grows word by word."""
        for number in self._unnoted & self._lines["screen"].keys():
            self._note_twins(number, self._lines["screen"][number], self._lines["session"])
        self._unnoted.clear()

    def drop(self, numbers: Collection[int]) -> None:
        """Forgets these lines and their matches, so that they make no later match a repeat."""
        for source, lines in self._lines.items():
            self._lines[source] = {number: line for number, line in lines.items() if number not in numbers}
            self._fired[source] = [fired for fired in self._fired[source] if fired[0] not in numbers]

    def begin_turn(self, first_line: int) -> None:
        """Drops the lines before this one, so that what an earlier turn has printed hides nothing."""
        self.write_notes()
        self.drop(range(-(1 << 60), first_line))
        self._notes.turn(max(0, first_line))

    def _note_twins(self, number: int, line: ComparedText, session: dict[int, ComparedText]) -> None:
        found = [
            (other.key != line.key, place)
            for place, other in session.items()
            if other.is_like(line, other.kind == "output")
        ]
        if twins := {place for _, place in sorted(found)[:_MOST_TWINS]} - line.twins:
            line.twins |= twins
            if number >= 0:
                self._notes.twins(number, twins)
