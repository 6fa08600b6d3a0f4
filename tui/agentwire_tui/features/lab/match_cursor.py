"""Pages through the matches of several documents, the newest first."""

import heapq
from collections.abc import Mapping, Sequence
from math import inf
from typing import NamedTuple

from agentwire_tui.features.lab.document import SearchDocument, Section
from agentwire_tui.features.lab.finders import LineRange
from agentwire_tui.features.lab.matching import LineMatch

Age = tuple[float, int, int]  # sorts lines so that the newest comes first


class LocatedMatch(NamedTuple):
    """A match with the document and the section that hold it."""

    document: SearchDocument
    section: Section
    line_match: LineMatch

    @property
    def id(self) -> str:
        line_number, edge, match = self.line_match
        return f"{self.document.recording}:{line_number}:{match.start}:{edge}"


def line_of(id: str) -> tuple[str, int] | None:
    """Returns the recording and the line number in a match's id, or None for a malformed id."""
    recording, *rest = id.rsplit(":", 3)
    return (recording, int(rest[0])) if len(rest) == 3 and rest[0].removeprefix("-").isdecimal() else None


class MatchCursor:
    """Merges the documents' ranges by age. It skips a range by its count, without matching in it."""

    def __init__(self, ranges: Mapping[SearchDocument, Sequence[LineRange]]) -> None:
        self.offset = 0
        self._documents = list(ranges)
        self._stacks = [list(in_order) for in_order in ranges.values()]
        self._heap: list[Age] = []  # for each document, its newest line that is still to come
        self._opened: list[LocatedMatch] = []  # the newest last
        for index in range(len(self._stacks)):
            self._queue(index)

    def skip(self, count: int) -> None:
        self._skip(self.offset + count, None)

    def skip_to(self, id: str) -> None:
        """Skips to that match or, if it is no longer there, to the next older one."""
        recording, number = line_of(id) or ("", 0)
        for index, document in enumerate(self._documents):
            if document.recording == recording and (section := document.section_at(number)):
                self._skip(inf, _age(section, index, number))
        while id in [located.id for located in self._opened[:-1]]:
            self._opened.pop()
            self.offset += 1

    def take(self, count: int) -> list[LocatedMatch]:
        taken: list[LocatedMatch] = []
        while len(taken) < count and (self._opened or self._heap):
            if self._opened:
                taken.append(self._opened.pop())
            else:
                self._open(*self._pop())
        return taken

    def _skip(self, offset: float, age: Age | None) -> None:
        """Skips matches until this offset, or until a line of this age."""
        while self._heap and self.offset < offset and not self._opened:
            index, line_range = self._pop()
            oldest = _age(line_range.section, index, line_range.first)
            is_next = bool(line_range.line_matches) or not self._heap or oldest < self._heap[0]
            if is_next and self.offset + line_range.count <= offset and (age is None or oldest < age):
                self.offset += line_range.count
                self._queue(index)
            else:
                self._open(index, line_range)
        if self._opened and age is None:
            del self._opened[len(self._opened) - int(offset - self.offset) :]
            self.offset = int(offset)

    def _pop(self) -> tuple[int, LineRange]:
        index = heapq.heappop(self._heap)[1]
        return index, self._stacks[index].pop()

    def _open(self, index: int, line_range: LineRange) -> None:
        """Replaces a range by its matches if it is one line, or else by its smaller parts."""
        self._opened = [
            LocatedMatch(self._documents[index], line_range.section, line_match)
            for line_match in line_range.line_matches
        ]
        self._stacks[index] += line_range.parts
        self._queue(index)

    def _queue(self, index: int) -> None:
        if stack := self._stacks[index]:
            heapq.heappush(self._heap, _age(stack[-1].section, index, stack[-1].end - 1))


def _age(section: Section, document: int, line_number: int) -> Age:
    return -(section.time_of(line_number) or 0.0), document, -line_number
