"""Finds the lines on which each pattern may match, so that the slow matcher is run on few of them.

It searches for clues: short pieces that every match of a pattern must hold (see `literals.py`). A line that
it names may turn out not to match, but it misses none that does.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import re2

from agentwire_tui.text.scan import LineFinder, byte_options, decode, to_utf8
from agentwire_tui.triggers.literals import ASCII_TWINS, clues_of, one_line_clue_of

SET_MEMORY = 32 << 20  # a ceiling: RE2 builds states as the text calls for them
# A Set tells what matched but not where, so each candidate reads its chunk again: keep chunks small.
CHUNK_BYTES = 4096
_FEW_PATTERNS = 3


def searchable(text: str) -> bytes:
    """Returns the form of a text that clues are written for."""
    return to_utf8(_with_ascii_letters(text))


def _with_ascii_letters(text: str) -> str:
    """Replaces the few letters that equal an ASCII one when case is ignored."""
    if not text.isascii():
        for twin, letter in ASCII_TWINS.items():
            if twin in text:
                text = text.replace(twin, letter)
    return text


class _ClueSet:
    """An RE2 Set whose failures count as finding everything."""

    def __init__(self, clues: list[str]) -> None:
        self._count = len(clues)
        self._set: Any = re2.Set.SearchSet(byte_options(SET_MEMORY))
        try:
            # Out of memory, a Set reports no match. The last entry always matches, which tells the two apart.
            for clue in [*clues, r"\A"]:
                self._set.Add(clue)
            self._set.Compile()
        except re2.error:
            self._set = None

    def found_in(self, data: bytes) -> list[int]:
        found: list[int] | None = self._set.Match(data) if self._set else None
        if found is None:
            return list(range(self._count))
        found.remove(self._count)
        return found


class Prefilter:
    """Searches for the clues of many patterns at once.

    Patterns are known by their index. Unless `multiline`, each is meant for one line at a time.
    """

    def __init__(self, patterns: Sequence[str], *, multiline: bool, one_line_clue: bool = False) -> None:
        self._clues = [
            one_line_clue_of(pattern) if one_line_clue else clues_of(pattern, multiline)
            for pattern in patterns
        ]
        self._finders: dict[int, LineFinder] = {}
        self._clueless = [index for index, clues in enumerate(self._clues) if not clues.required]
        users = Counter(clue for clues in self._clues for clue in clues.required)
        numbers = {clue: number for number, clue in enumerate(users)}
        self._set = _ClueSet(list(users))
        # Each pattern is filed under its least shared clue, so a common word does not bring up hundreds.
        self._filed: list[list[tuple[int, frozenset[int]]]] = [[] for _ in users]
        for index, clues in enumerate(self._clues):
            if clues.required:
                needs = frozenset(numbers[clue] for clue in clues.required)
                self._filed[numbers[min(clues.required, key=users.__getitem__)]].append((index, needs))

    def candidates(self, data: bytes) -> list[int]:
        """Returns the patterns that may match somewhere in a `searchable` text, in order."""
        found = self._set.found_in(data)
        if not found:
            return self._clueless
        present = set(found)
        likely = [index for clue in found for index, needs in self._filed[clue] if needs <= present]
        return sorted(likely + self._clueless)

    def located(self, data: bytes) -> list[int]:
        """Does what `candidates` does. For a few patterns it is faster, as a Set reads every byte."""
        if len(self._clues) > _FEW_PATTERNS:
            return self.candidates(data)
        return [index for index in range(len(self._clues)) if self.finder(index).first(data) >= 0]

    def finder(self, index: int) -> LineFinder:
        if index not in self._finders:
            self._finders[index] = LineFinder(self._clues[index].locator)
        return self._finders[index]

    def candidate_lines(self, block: str) -> Iterator[tuple[int, str, int]]:
        """Yields line number, line and pattern, ordered by line and then by pattern."""
        plain = _with_ascii_letters(block)
        originals = None if plain is block else block.split("\n")
        data = to_utf8(plain)
        number = counted = 0
        for offset, chunk in _chunks(data):
            spans = [
                (span, index) for index in self.candidates(chunk) for span in self.finder(index).lines(chunk)
            ]
            for (start, end), index in sorted(spans):
                number += data.count(b"\n", counted, offset + start)
                counted = offset + start
                yield number, originals[number] if originals else decode(chunk[start:end]), index


def _chunks(data: bytes) -> Iterator[tuple[int, bytes]]:
    start = 0
    while (end := data.find(b"\n", start + CHUNK_BYTES)) >= 0:
        yield start, data[start:end]
        start = end + 1
    yield start, data[start:]
