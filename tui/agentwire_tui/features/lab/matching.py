"""Finds the hits that a trigger would have given in a document, with the live engine's matcher."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from agentwire_tui.features.lab.block_replay import BlockReplay
from agentwire_tui.features.lab.document import Chunk, SearchDocument, Section, lines_of
from agentwire_tui.text.line_key import line_key
from agentwire_tui.text.screen import squeeze
from agentwire_tui.triggers.block_search import Block
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Edge, Match, Trigger
from agentwire_tui.triggers.persistent import WINDOW_LINES, PersistentWatch
from agentwire_tui.triggers.text_origin import PLAIN
from agentwire_tui.watching.lines.notes import BACK, ECHO, GONE, REACH_LINES, REPEAT, TWIN, RecordingNote
from agentwire_tui.watching.lines.twins import is_same_match

IgnoredMatches = dict[int, set[int]]  # by line number, the starts of the matches that would be no hits


class PatternTooSlow(Exception):
    """The matcher gave up on the pattern, as it would live. The message is for the user."""


class LineMatch(NamedTuple):
    """A match, with the number of its line and whether it appeared or disappeared there."""

    line_number: int
    edge: Edge
    match: Match


def raise_too_slow(trigger: Trigger, message: str) -> None:
    """Serves as a matcher's `on_timeout`, and ends the search."""
    raise PatternTooSlow(message.replace(f"Trigger {trigger.name}", "The pattern", 1))


def matcher_for(trigger: Trigger) -> Matcher:
    return Matcher([trigger], raise_too_slow)


def transient_matches(matcher: Matcher, chunk: Chunk, ignored: IgnoredMatches) -> list[LineMatch]:
    return [
        LineMatch(chunk.first + match.line_index, "appear", match)
        for match in matcher.find(chunk.data.decode())
        if match.start not in ignored.get(chunk.first + match.line_index, ())
    ]


def ignored_matches(
    matcher: Matcher, document: SearchDocument, section: Section, chunk: Chunk
) -> IgnoredMatches:
    """Returns the matches that were no hits, by the recording's notes and the trigger's `in`.

    Those lie in a line that the trigger does not see, in old text or in the echo of a message, or they have
    fired before: on the line that this one repaints, or on its twin. A match is the original of only one.
    """
    ignored = _unseen_matches(matcher, section, chunk)
    claimed: set[tuple[str, int, int]] = set()  # the kind of note, the line and the match's start

    @lru_cache(maxsize=REACH_LINES)
    def matches(number: int) -> list[Match]:
        found = [m for line in document.lines(number, number + 1).values() for m in matcher.find(line)]
        origin = document.origin_of(number) if found else PLAIN
        return [match._replace(origin=origin) for match in found if match.trigger.sees(origin)]

    def is_original(kind: str, other: int, old: Match, new: Match) -> bool:
        if (kind, other, old.start) in claimed:
            return False
        if kind == TWIN:
            return old.start not in ignored.get(other, ()) and is_same_match(old, new)
        return _is_repeated(matcher, old, new)

    for number, kind, others in section.notes:
        if kind not in (ECHO, REPEAT, TWIN) or not chunk.first <= number < chunk.end:
            continue
        for match in matches(number):
            if match.start in ignored.get(number, ()):
                continue
            earlier = (
                (kind, other, old.start)
                for other in others
                for old in matches(other)
                if is_original(kind, other, old, match)
            )
            if original := next(earlier, None):
                claimed.add(original)
            if original or kind == ECHO:
                ignored.setdefault(number, set()).add(match.start)
    return ignored


def _unseen_matches(matcher: Matcher, section: Section, chunk: Chunk) -> IgnoredMatches:
    (trigger,) = matcher.triggers
    origins, old, unseen = section.origins, section.old_lines, IgnoredMatches()
    if old or not all(map(trigger.sees, {PLAIN, *origins.values()})):
        for match in matcher.find(chunk.data.decode()):
            number = chunk.first + match.line_index
            if number in old or not trigger.sees(origins.get(number, PLAIN)):
                unseen.setdefault(number, set()).add(match.start)
    return unseen


def _is_repeated(matcher: Matcher, old: Match, new: Match) -> bool:
    return squeeze(old.text) == squeeze(new.text) or (
        line_key(new.line).startswith(line_key(old.line)) and matcher.can_grow(old)
    )


class PersistentState(NamedTuple):
    """What a persistent trigger carries from one chunk to the next."""

    lines: tuple[tuple[int, str], ...] = ()  # the last ones that have not been erased, with their numbers
    present: Match | None = None


class PersistentScanner:
    """Finds where a persistent trigger's match appears and disappears in a document."""

    def __init__(self, matcher: Matcher, document: SearchDocument, state: PersistentState) -> None:
        self._matcher, self._document = matcher, document
        self._lines = dict(state.lines)
        self._watch = PersistentWatch()
        if state.present:
            self._watch.present[state.present.trigger.name] = state.present

    @property
    def state(self) -> PersistentState:
        return PersistentState(tuple(self._lines.items()), next(iter(self._watch.present.values()), None))

    def scan(self, section: Section, chunk: Chunk) -> Iterator[LineMatch]:
        """Yields the matches in a chunk. Chunks must be scanned in order."""
        lines, done = lines_of(chunk), chunk.first
        for note in section.notes:
            if note.kind in (GONE, BACK) and chunk.first <= note.line_number < chunk.end:
                yield from self._add_drawn(
                    section, done, lines[done - chunk.first : note.line_number + 1 - chunk.first]
                )
                yield from self._repaint(note)
                done = note.line_number + 1
        yield from self._add_drawn(section, done, lines[done - chunk.first :])

    def _add_drawn(self, section: Section, first: int, lines: Sequence[str]) -> Iterator[LineMatch]:
        """Adds those of the lines that were on the screen, and new there."""
        if not (section.origins or section.old_lines):
            yield from self._add(first, lines)
            return

        def is_drawn(number: int) -> bool:
            return section.origins.get(number, PLAIN).source == "screen" and number not in section.old_lines

        for drawn, run in groupby(range(first, first + len(lines)), is_drawn):
            if drawn and (numbers := list(run)):
                yield from self._add(numbers[0], lines[numbers[0] - first : numbers[-1] + 1 - first])

    def _add(self, first: int, lines: Sequence[str]) -> Iterator[LineMatch]:
        if not lines:
            return
        numbers, before = self._in_view()
        for index, (edge, match) in self._watch.timeline(self._matcher, before, "\n".join(lines)):
            index = match.line_index if edge == "appear" else index
            yield LineMatch(first + index if index >= 0 else numbers[index], edge, match)
        kept = lines[-REACH_LINES:]
        added = enumerate(kept, first + len(lines) - len(kept))
        self._lines = dict([*self._lines.items(), *added][-REACH_LINES:])

    def _repaint(self, note: RecordingNote) -> Iterator[LineMatch]:
        """Applies a note that lines were erased from the screen, or came back."""
        for number in note.others:
            if note.kind == GONE:
                self._lines.pop(number, None)
            elif self._document.origin_of(number).source == "screen":
                self._lines |= self._document.lines(number, number + 1)
        self._lines = dict(sorted(self._lines.items()))
        for edge, match in self._watch.update(self._matcher, self._in_view()[1]):
            yield LineMatch(note.line_number, edge, match)

    def _in_view(self) -> tuple[list[int], str]:
        return list(self._lines)[-WINDOW_LINES:], "\n".join(list(self._lines.values())[-WINDOW_LINES:])


def block_matches(blocks: Iterable[Block]) -> list[LineMatch]:
    return [LineMatch(block.line_number, "appear", block.match) for block in blocks]


def _all_blocks(
    matcher: Matcher, document: SearchDocument, sections: Iterable[Section]
) -> Iterator[tuple[Section, LineMatch]]:
    replay, section = BlockReplay(matcher), None
    for section in sections:
        for chunk in section.text.chunks:
            yield from ((section, each) for each in block_matches(replay.scan(document, section, chunk)))
    if section:
        yield from ((section, each) for each in block_matches(replay.end()))


def all_matches(
    trigger: Trigger, document: SearchDocument, sections: Iterable[Section]
) -> Iterator[tuple[Section, LineMatch]]:
    """Yields every match in the sections, the oldest first."""
    matcher = matcher_for(trigger)
    if trigger.mode == "block":
        yield from _all_blocks(matcher, document, sections)
        return
    scanner = PersistentScanner(matcher, document, PersistentState())
    for section in sections:
        for chunk in section.text.chunks:
            if trigger.persistent:
                line_matches = list(scanner.scan(section, chunk))
            else:
                line_matches = transient_matches(
                    matcher, chunk, ignored_matches(matcher, document, section, chunk)
                )
            yield from ((section, line_match) for line_match in line_matches)
