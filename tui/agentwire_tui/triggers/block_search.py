"""Finds one block trigger's matches in a text that grows and is repainted, and gives each of them once."""

from collections.abc import Collection, Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from math import inf

from agentwire_tui.text.line_key import line_key
from agentwire_tui.text.scan import LineFinder
from agentwire_tui.triggers.block_text import MOST_CHARACTERS, MOST_LINES, NO_NUMBER, BlockText, Passage
from agentwire_tui.triggers.matcher import Matcher, in_its_lines
from agentwire_tui.triggers.model import Match
from agentwire_tui.triggers.prefilter import searchable
from agentwire_tui.triggers.text_origin import PLAIN
from agentwire_tui.triggers.timed import Found, TimedPattern

Repeats = Mapping[int, Collection[int]]  # by line number, the lines whose place it has taken


@dataclass(frozen=True, eq=False)
class Block:
    """A match, and where it lies."""

    match: Match
    numbers: list[int]  # of its lines, as far as they have one
    end: tuple[int, int]  # its last row, and the column there
    is_settled: bool  # more text would not change it

    @property
    def line_number(self) -> int:
        return self.numbers[0] if self.numbers else 0

    @cached_property
    def key(self) -> str:
        return line_key(self.match.text)

    def has_text_of(self, other: "Block") -> bool:
        """Whether one text is the other, perhaps grown or cut back."""
        return self.key in other.key or other.key in self.key

    def only_touches(self, other: "Block") -> bool:
        """Whether one begins on the line on which the other has ended."""
        return any(
            first.numbers[-1:] == second.numbers[:1] and first.end[1] <= second.match.start
            for first, second in ((self, other), (other, self))
        )


class BlockSearch:
    """Goes on from the end of the last match, as `finditer` does. A match that can still grow waits."""

    def __init__(self, first_new: int = 0) -> None:
        """Matches that end before the line `first_new` are older than the trigger."""
        self._first_new = first_new
        self.is_awake = False  # its clue is in text that may yet be part of a match
        self._waiting: list[Block] = []
        self._deadline = inf
        self._ends: list[tuple[int, int]] = []  # of the settled matches, in order
        self._fired: dict[int, tuple[Block, ...]] = {}  # by each of their lines' numbers

    @property
    def deadline(self) -> float:
        return self._deadline if self._waiting else inf

    def has_match_from(self, row: int) -> bool:
        return bool(self._ends) and self._ends[-1][0] >= row

    def update(
        self, pattern: TimedPattern, clue: LineFinder, text: BlockText, repeats: Repeats, deadline: float
    ) -> list[Block]:
        """Returns the matches that fire after the text's changes. One that grew waits until `deadline`."""
        changed = text.end_row if text.changed_row is None else text.changed_row
        while self.has_match_from(changed):
            self._ends.pop()
        start = max([(changed - MOST_LINES - 1, 0), *self._ends[-1:]])
        earlier, self._waiting, self.is_awake = self._waiting, [], False
        blocks = [
            block
            # The row above is there for a lookbehind.
            for passage in text.passages(pattern.trigger, start[0] - 1)
            for block in self._find(pattern, clue, text, passage, start)
        ]
        # One that was painted over while it waited has still appeared.
        gone = (old for old in earlier if text.is_rearranged and not any(_is_same(old, b) for b in blocks))
        firing = [old for old in gone if self._is_new(old, repeats)]
        for block in blocks:
            has_waited = any(_is_same(old, block) for old in earlier)
            if not has_waited and self._is_old(block, text):
                self._is_new(block, repeats)
            elif not block.is_settled or self._waiting:
                self._waiting.append(block)
            elif self._is_new(block, repeats):
                firing.append(block)
            if block.is_settled and not self._waiting:
                self._ends.append(block.end)
        if [block.key for block in self._waiting] != [block.key for block in earlier]:
            self._deadline = deadline
        self._forget_old()
        return firing

    def settle(self, repeats: Repeats) -> list[Block]:
        """Stops waiting. If one of these matches grows later, it does not fire again."""
        waiting, self._waiting = self._waiting, []
        return [block for block in waiting if self._is_new(block, repeats)]

    def copy(self) -> "BlockSearch":
        other = copy(self)
        other._waiting, other._ends, other._fired = list(self._waiting), list(self._ends), dict(self._fired)
        return other

    def _find(
        self,
        pattern: TimedPattern,
        clue: LineFinder,
        text: BlockText,
        passage: Passage,
        start: tuple[int, int],
    ) -> Iterator[Block]:
        row, whole = passage.first_row, passage.text
        position = counted = 0
        if start[0] >= row:
            position = min(len(whole), _after_lines(whole, 0, start[0] - row) + start[1])
        if not _has_clue(clue, whole, position):
            return
        while found := _next_within_bounds(pattern, whole, position):
            row += whole.count("\n", counted, found.start())
            counted, position = found.span()
            last_row = row + whole.count("\n", counted, position - 1)
            match = in_its_lines(pattern, found, 0)._replace(origin=text.origin(row) or PLAIN)
            numbers = [number for number in text.numbers(row, last_row + 1) if number != NO_NUMBER]
            is_settled = not _can_grow(pattern, found, text, row, passage.is_last)
            self.is_awake |= not is_settled
            yield Block(
                match, numbers, (last_row, position - whole.rfind("\n", 0, position - 1) - 1), is_settled
            )
        self.is_awake |= _has_clue(clue, whole, position) and (passage.is_last or bool(text.open))

    def _is_old(self, block: Block, text: BlockText) -> bool:
        """Whether it is older than the trigger, or is only old lines that a repaint has brought together."""
        if text.is_rearranged and not any(map(text.is_new, block.numbers)):
            return True
        return max(block.numbers, default=inf) < self._first_new

    def _is_new(self, block: Block, repeats: Repeats) -> bool:
        """Whether it is no match that has fired. It counts as one from now on."""
        sharing = [old for old in self._fired_on(block.numbers) if not old.only_touches(block)]
        same = [old for old in sharing if _is_same(old, block)]
        if repeats and not same:
            replaced = self._fired_on(
                [other for number in block.numbers for other in repeats.get(number, ())]
            )
            same = [old for old in replaced if old.has_text_of(block)][:1]
        for old in {*sharing, *same}:
            for number in old.numbers:
                self._fired[number] = tuple(each for each in self._fired.get(number, ()) if each is not old)
        for number in block.numbers:
            self._fired[number] = (*self._fired.get(number, ()), block)
        return not same

    def _fired_on(self, numbers: list[int]) -> list[Block]:
        return list(dict.fromkeys(block for number in numbers for block in self._fired.get(number, ())))

    def _forget_old(self) -> None:
        del self._ends[:-MOST_LINES]
        if len(self._fired) > 4 * MOST_LINES:
            self._fired = dict(sorted(self._fired.items())[-2 * MOST_LINES :])


def blocks_in(matcher: Matcher, whole: str) -> list[Match]:
    """Returns the matches of the block triggers in a text that is complete, whatever their `in` says."""
    matches = []
    for pattern in matcher.block_patterns:
        position, text = 0, whole if whole.endswith("\n") else f"{whole}\n"
        while found := _next_within_bounds(pattern, text, position):
            matches.append(in_its_lines(pattern, found, 0))
            position = found.end()
    return matches


def _is_same(old: Block, new: Block) -> bool:
    """Whether two matches are one appearance, before and after a change to the text."""
    if set(old.numbers).isdisjoint(new.numbers) or old.only_touches(new):
        return False
    # A program may paint another block over this one and keep the lines that they share. An agent does not.
    is_rewritten = max(new.numbers) > max(old.numbers) and not new.match.origin.from_agent
    return not is_rewritten or old.has_text_of(new) or new.numbers[: len(old.numbers)] == old.numbers


def _has_clue(clue: LineFinder, text: str, position: int) -> bool:
    return clue.first(searchable(text[text.rfind("\n", 0, position) + 1 :])) >= 0


def _after_lines(text: str, start: int, count: int) -> int:
    """Returns the index that follows so many more newlines, or the text's length."""
    *lines, rest = text[start:].split("\n", count)
    return len(text) - len(rest) if len(lines) == count else len(text)


def _next_within_bounds(pattern: TimedPattern, text: str, position: int) -> Found | None:
    """Returns the next match. One that is too long is tried again on as much text as a match may span."""
    while found := pattern.first_between(text, position, len(text)):
        start, end = found.span()
        if end - start <= MOST_CHARACTERS and text.count("\n", start, end - 1) < MOST_LINES:
            return found
        limit = min(start + MOST_CHARACTERS, _after_lines(text, start, MOST_LINES))
        if (shorter := pattern.first_between(text, start, limit)) and shorter.start() == start:
            return shorter
        position = start + 1
    return None


def _can_grow(pattern: TimedPattern, found: Found, text: BlockText, row: int, is_last: bool) -> bool:
    """Whether the match, which begins in this row, depends on text that may still come."""
    whole, start = found.string, found.start()
    if text.end_row - row >= MOST_LINES or len(whole) - start >= MOST_CHARACTERS:
        return False
    if text.open:
        below = text.numbers(row, row + whole.count("\n", start))
        if (index := next((index for index, n in enumerate(below) if n in text.open), None)) is not None:
            known = _after_lines(whole, start, index + 1) - 1
            return found.end() > known or pattern.reads_to_end(whole, start, known)
    return is_last and pattern.reads_to_end(whole, start, len(whole))
