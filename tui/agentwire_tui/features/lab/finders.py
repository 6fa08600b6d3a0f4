"""Finds a trigger's matches in a section, with one finder for each kind of trigger.

A finder returns `LineRange`s. For a transient trigger they hold only counts at first, because counting is far
faster than matching, and only the few matches that a page shows are ever needed.
"""

import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from itertools import groupby
from operator import attrgetter

from agentwire_tui.features.lab.block_replay import BlockReplay
from agentwire_tui.features.lab.document import Chunk, SearchDocument, Section
from agentwire_tui.features.lab.matching import (
    IgnoredMatches,
    LineMatch,
    PersistentScanner,
    PersistentState,
    block_matches,
    ignored_matches,
    transient_matches,
)
from agentwire_tui.features.lab.re2_counter import Re2Counter
from agentwire_tui.triggers.answers import matches_whole_command
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Match, Trigger
from agentwire_tui.triggers.syntax import parse
from agentwire_tui.triggers.text_origin import PLAIN
from agentwire_tui.watching.lines.notes import COMMAND

_FEW_MATCHES = 16
# RE2 and unpacking both release the interpreter's lock, so these threads count on other cores.
_THREADS = min(4, os.cpu_count() or 1)
_pool = ThreadPoolExecutor(_THREADS)


class LineRange:
    """Some lines of a section, and how many matches they hold."""

    line_matches: Sequence[LineMatch] = ()  # only in a range of one line, which has no parts

    def __init__(self, section: Section, first: int, end: int, count: int) -> None:
        self.section, self.first, self.end, self.count = section, first, end, count

    @cached_property
    def parts(self) -> list["LineRange"]:
        """Returns smaller ranges that together hold the same matches, in order."""
        return []

    def cut_before(self, line: int) -> list["LineRange"]:
        """Splits the range before a line that is not its first."""
        return [self]


def ranges_of(section: Section, line_matches: Iterable[LineMatch]) -> list[LineRange]:
    """Returns one range for each line that has matches."""
    ranges = []
    for number, on_line in groupby(line_matches, attrgetter("line_number")):
        listed = list(on_line)
        ranges.append(LineRange(section, number, number + 1, len(listed)))
        ranges[-1].line_matches = listed
    return ranges


class _CountedRange(LineRange):
    """A range whose matches have been counted but not found yet."""

    def __init__(
        self, finder: "TransientFinder", section: Section, chunk: Chunk, count: int, ignored: IgnoredMatches
    ) -> None:
        super().__init__(section, chunk.first, chunk.end, count)
        self._finder, self._chunk, self._ignored = finder, chunk, ignored

    @cached_property
    def parts(self) -> list[LineRange]:
        chunk = self._chunk
        if chunk.end - chunk.first == 1 or self.count <= _FEW_MATCHES:
            return ranges_of(self.section, self._finder.line_matches(chunk, self._ignored))
        return self._divide(chunk.halves())

    def cut_before(self, line: int) -> list[LineRange]:
        return self._divide(self._chunk.cut_before(line))

    def _divide(self, two: tuple[Chunk, Chunk]) -> list[LineRange]:
        """Returns a range for each of two chunks that has matches. It counts only in the shorter one."""
        shorter = min(two, key=lambda chunk: len(chunk.data))
        in_shorter = self._finder.count(shorter) - _ignored_count(self._ignored, shorter)
        counts = ((chunk, in_shorter if chunk is shorter else self.count - in_shorter) for chunk in two)
        return [
            _CountedRange(self._finder, self.section, chunk, count, self._ignored)
            for chunk, count in counts
            if count
        ]


def _ignored_count(ignored: IgnoredMatches, chunk: Chunk) -> int:
    return sum(len(starts) for number, starts in ignored.items() if chunk.first <= number < chunk.end)


class TransientFinder:
    """Counts a transient trigger's matches, with RE2 where it can, and several sections ahead."""

    def __init__(self, trigger: Trigger, matcher: Matcher) -> None:
        self.matcher, self._sees_plain_text = matcher, trigger.sees(PLAIN)
        self._counter = Re2Counter(parse(trigger.pattern).nodes)
        self._expected: deque[Section] = deque()
        self._ahead: dict[Section, Future[list[int | None]]] = {}

    def count(self, chunk: Chunk) -> int:
        return self._exact_count(chunk, self._counter.count(chunk))

    def line_matches(self, chunk: Chunk, ignored: IgnoredMatches) -> Iterator[LineMatch]:
        for part in self._counter.matching_parts(chunk):
            yield from transient_matches(self.matcher, part, ignored)

    def expect(self, sections: Iterable[Section]) -> None:
        """Takes the sections that will be scanned, in that order, so that threads can count ahead."""
        self._expected, self._ahead = deque(sections), {}

    def is_current(self, previous: Section | None, section: Section) -> bool:
        return True

    def scan(
        self, document: SearchDocument, previous: Section | None, section: Section
    ) -> Generator[None, None, list[LineRange]]:
        """Returns the section's ranges. It yields after slow work, so that a search can be cancelled."""
        ranges: list[LineRange] = []
        while self._expected and len(self._ahead) < 2 * _THREADS:
            coming = self._expected.popleft()
            self._ahead[coming] = _pool.submit(self._re2_counts, coming)
        re2_counts = self._ahead.pop(section).result()
        for chunk, re2_count in zip(section.text.chunks, re2_counts, strict=True):
            if (section.notes or self._sees_plain_text) and (count := self._exact_count(chunk, re2_count)):
                ignored = ignored_matches(self.matcher, document, section, chunk) if section.notes else {}
                if count := count - _ignored_count(ignored, chunk):
                    ranges.append(_CountedRange(self, section, chunk, count, ignored))
            if re2_count is None or section.notes:
                yield
        return ranges

    def _re2_counts(self, section: Section) -> list[int | None]:
        return [self._counter.count(chunk) for chunk in section.text.chunks]

    def _exact_count(self, chunk: Chunk, re2_count: int | None) -> int:
        return len(self.matcher.find(chunk.data.decode())) if re2_count is None else re2_count


class CommandFinder:
    """Finds the recorded prompts whose command a trigger's `if_command` matches whole."""

    def __init__(self, trigger: Trigger) -> None:
        self._trigger = trigger

    def expect(self, sections: Iterable[Section]) -> None:
        """Prompts are few, so nothing is counted ahead."""

    def is_current(self, previous: Section | None, section: Section) -> bool:
        return True

    def scan(
        self, document: SearchDocument, previous: Section | None, section: Section
    ) -> Generator[None, None, list[LineRange]]:
        line_matches = []
        for number, kind, others in section.notes:
            if kind == COMMAND:
                command = "\n".join(document.lines(number, number + 1 + len(others)).values())
                if matches_whole_command(self._trigger.if_command, command):
                    match = Match(self._trigger, 0, command, 0, len(command), command, (), {})
                    line_matches.append(LineMatch(number, "appear", match))
                yield
        return ranges_of(section, line_matches)


class BlockFinder:
    """Follows a block trigger through the sections in order."""

    def __init__(self, matcher: Matcher) -> None:
        self._start = BlockReplay(matcher)
        self._replays: dict[Section, tuple[BlockReplay, BlockReplay]] = {}  # before and after
        self._cut: set[Section] = set()  # those that end in a match which later lines may change

    def is_current(self, previous: Section | None, section: Section) -> bool:
        """Returns whether the section's last scan holds, as what precedes it is unchanged."""
        is_known = section in self._replays and section not in self._cut
        return is_known and self._replays[section][0] is self._after(previous)

    def keep_only(self, sections: Iterable[Section]) -> None:
        self._replays = {section: self._replays[section] for section in sections if section in self._replays}
        self._cut.intersection_update(self._replays)

    def scan(
        self, document: SearchDocument, previous: Section | None, section: Section
    ) -> Generator[None, None, list[LineRange]]:
        before = self._after(previous)
        replay, blocks = before.copy(), []
        for chunk in section.text.chunks:
            blocks += replay.scan(document, section, chunk)
            yield
        self._replays[section] = before, replay
        self._cut.discard(section)
        if section is document.sections[-1] and (unfinished := replay.copy().end()):
            blocks += unfinished
            self._cut.add(section)
        return ranges_of(section, block_matches(sorted(blocks, key=attrgetter("line_number"))))

    def _after(self, section: Section | None) -> BlockReplay:
        return self._replays[section][1] if section else self._start


class PersistentFinder:
    """Follows a persistent trigger through the sections in order."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._states: dict[Section, tuple[PersistentState, PersistentState]] = {}  # before and after

    def is_current(self, previous: Section | None, section: Section) -> bool:
        """Returns whether the section's last scan holds, as what precedes it is unchanged."""
        return section in self._states and self._states[section][0] == self._after(previous)

    def keep_only(self, sections: Iterable[Section]) -> None:
        self._states = {section: self._states[section] for section in sections if section in self._states}

    def scan(
        self, document: SearchDocument, previous: Section | None, section: Section
    ) -> Generator[None, None, list[LineRange]]:
        before = self._after(previous)
        scanner = PersistentScanner(self._matcher, document, before)
        line_matches: list[LineMatch] = []
        for chunk in section.text.chunks:
            line_matches += scanner.scan(section, chunk)
            yield
        self._states[section] = before, scanner.state
        return ranges_of(section, line_matches)

    def _after(self, section: Section | None) -> PersistentState:
        return self._states[section][1] if section else PersistentState()
