"""Holds the lines of one recording or file in the form in which they are searched.

A `SearchDocument` has `Section`s, which are the store's blocks or a file's reads. A section has `Chunk`s.
"""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from operator import attrgetter, itemgetter
from typing import Literal

from agentwire_tui.store.blocks import Arrival
from agentwire_tui.triggers.pane_identity import PaneIdentity
from agentwire_tui.triggers.text_origin import PLAIN, TextOrigin
from agentwire_tui.watching.lines.notes import MOST_LINES_PER_NOTE, OLD, ORIGINS, RecordingNote

# A search can be cancelled between two chunks.
CHUNK_BYTES = 64 << 10
LONG_LINE_BYTES = 4096
_FEW_LINES = 100
_ASCII = bytes(range(128))

# Tells `Re2Counter` how it may read a chunk. In "ascii" text, all letters and digits are ASCII. "unicode"
# text has others. "irregular" text has a very long line, a NUL or an unassigned character.
TextKind = Literal["ascii", "unicode", "irregular"]


class UnreadableSource(Exception):
    """A source cannot be searched. The message is for the user."""


@dataclass(frozen=True, eq=False, slots=True)
class Chunk:
    """Some whole lines of a section, as bytes."""

    first: int
    end: int  # one past its last line
    data: bytes  # valid UTF-8, with newlines between the lines
    kind: TextKind

    def halves(self) -> tuple["Chunk", "Chunk"]:
        """Splits it at a line near its middle. It must have at least two lines."""
        middle = len(self.data) // 2
        cut = self.data.find(b"\n", middle)
        cut = self.data.rfind(b"\n", 0, middle) if cut < 0 else cut
        return self._split(cut, self.first + self.data.count(b"\n", 0, cut) + 1)

    def cut_before(self, line: int) -> tuple["Chunk", "Chunk"]:
        rest = self.data.split(b"\n", line - self.first)[-1]
        return self._split(len(self.data) - len(rest) - 1, line)

    def lines_at(self, offsets: Iterable[int]) -> Iterator["Chunk"]:
        """Yields, as a chunk, each line that holds one of these byte offsets. They must be in order."""
        number, start, stop = self.first, 0, -1
        for offset in offsets:
            if offset > stop:
                number += self.data.count(b"\n", start, offset)
                start, found = self.data.rfind(b"\n", 0, offset) + 1, self.data.find(b"\n", offset)
                stop = len(self.data) if found < 0 else found
                yield Chunk(number, number + 1, self.data[start:stop], self.kind)

    def _split(self, cut: int, line: int) -> tuple["Chunk", "Chunk"]:
        return (
            Chunk(self.first, line, self.data[:cut], self.kind),
            Chunk(line, self.end, self.data[cut + 1 :], self.kind),
        )


def chunks_of(first: int, text: bytes) -> Iterator[Chunk]:
    """Cuts `text` into chunks, numbering its lines from `first`. Each line must end with a newline."""
    start = 0
    while start < len(text):
        stop = text.find(b"\n", min(start + CHUNK_BYTES, len(text) - 1))
        data = text[start:stop]
        end = first + data.count(b"\n") + 1
        yield Chunk(first, end, data, _kind_of(data))
        first, start = end, stop + 1


def _kind_of(data: bytes) -> TextKind:
    strides = range(0, len(data) - LONG_LINE_BYTES, LONG_LINE_BYTES)
    if b"\0" in data or any(data.find(b"\n", at, at + LONG_LINE_BYTES) < 0 for at in strides):
        return "irregular"
    others = "" if data.isascii() else "".join(set(data.translate(None, _ASCII).decode()))
    # Libraries may know a character that is too new for Python, and disagree on it.
    if any(unicodedata.category(character) == "Cn" for character in others):
        return "irregular"
    return "unicode" if any(map(str.isalnum, others)) else "ascii"


class SectionText:
    """A section's text, which is unpacked when it is first searched."""

    def __init__(self, first: int, unpack: Callable[[], bytes]) -> None:
        self._first = first
        self._held: Callable[[], bytes] | list[Chunk] = unpack

    @property
    def chunks(self) -> list[Chunk]:
        """The text in chunks. It takes no lock, so that threads can unpack several sections at once."""
        if not isinstance(held := self._held, list):
            self._held = held = list(chunks_of(self._first, held()))
        return held


@dataclass(frozen=True, eq=False)
class Section:
    """Consecutive lines of a document. It never changes, so what a search has found in it stays true."""

    first: int
    end: int
    text: SectionText
    arrivals: Sequence[Arrival] = ()  # none if the times are not known
    notes: Sequence[RecordingNote] = ()

    @classmethod
    def of(cls, first: int, lines: str, arrivals: Sequence[Arrival] = ()) -> "Section":
        data = lines.encode(errors="replace") + b"\n"
        return cls(first, first + data.count(b"\n"), SectionText(first, lambda: data), arrivals)

    def time_of(self, line_number: int) -> float | None:
        if not self.arrivals:
            return None
        return self.arrivals[max(0, bisect_right(self.arrivals, line_number, key=itemgetter(0)) - 1)].time

    @cached_property
    def origins(self) -> dict[int, TextOrigin]:
        """The origin of each line that is an agent's."""
        return {
            line: origin
            for number, kind, others in self.notes
            if (origin := ORIGINS.get(kind))
            for line in (number, *others)
        }

    @cached_property
    def old_lines(self) -> set[int]:
        """The lines that nothing has fired on, such as a resumed conversation's."""
        return {line for number, kind, others in self.notes if kind == OLD for line in (number, *others)}

    def with_notes(self, notes: Sequence[RecordingNote]) -> "Section":
        """Returns the section with those of the document's sorted notes that concern its lines."""
        reach, start, stop = (
            bisect_left(notes, line, key=itemgetter(0))
            for line in (self.first - MOST_LINES_PER_NOTE, self.first, self.end)
        )
        own = [note for note in notes[reach:start] if note.kind == OLD or note.kind in ORIGINS]
        own += notes[start:stop]
        return self if own == list(self.notes) else replace(self, notes=own)


@dataclass(eq=False)
class SearchDocument:
    """One recording or file."""

    recording: str
    label: str
    pane: str = ""
    session: str = ""
    sections: list[Section] = field(default_factory=list)  # in order, perhaps with gaps
    identities: list[tuple[int, PaneIdentity]] = field(default_factory=list)  # each from its line on

    @property
    def end(self) -> int:
        return self.sections[-1].end if self.sections else 0

    def section_at(self, line_number: int) -> Section | None:
        return next(iter(self.sections_in(line_number, line_number + 1)), None)

    def identity_at(self, line_number: int) -> PaneIdentity | None:
        """Returns who the pane was when it printed a line, or else the earliest that is known."""
        if not self.identities:
            return None
        return self.identities[max(0, bisect_right(self.identities, line_number, key=itemgetter(0)) - 1)][1]

    def origin_of(self, line_number: int) -> TextOrigin:
        section = self.section_at(line_number)
        return section.origins.get(line_number, PLAIN) if section else PLAIN

    def sections_in(self, first: int, end: int) -> list[Section]:
        start = bisect_right(self.sections, first, key=attrgetter("end"))
        return self.sections[start : bisect_left(self.sections, end, key=attrgetter("first"))]

    def lines(self, first: int, end: int) -> dict[int, str]:
        """Returns the lines from `first` up to `end` that it holds, by number."""
        lines: dict[int, str] = {}
        for section in self.sections_in(first, end):
            for chunk in section.text.chunks:
                for part in _small_parts(chunk, first, end):
                    start = max(first, part.first)
                    lines.update(enumerate(lines_of(part)[start - part.first : end - part.first], start))
        return lines


def _small_parts(chunk: Chunk, first: int, end: int) -> Iterator[Chunk]:
    """Yields small parts of the chunk that cover the range. Halving is far cheaper than splitting."""
    if chunk.first < end and first < chunk.end:
        if chunk.end - chunk.first <= max(_FEW_LINES, end - first):
            yield chunk
        else:
            for half in _halves_of(chunk):
                yield from _small_parts(half, first, end)


_halves_of = lru_cache(maxsize=32)(Chunk.halves)


@lru_cache(maxsize=8)
def lines_of(chunk: Chunk) -> list[str]:
    return chunk.data.decode().split("\n")
