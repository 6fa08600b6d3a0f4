"""The hits that a trigger would have given in a document, as the live engine's matcher finds them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from agentwire_tui.features.lab.document import Chunk, SearchDocument, Section, lines_of
from agentwire_tui.text.screen import squeeze
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Edge, Match, Trigger
from agentwire_tui.triggers.persistent import WINDOW_LINES, PersistentWatch
from agentwire_tui.watching.line import line_key
from agentwire_tui.watching.notes import BACK, ECHO, GONE, REACH_LINES, REPEAT, RecordingNote

IgnoredMatches = dict[int, set[int]]  # by line, where the matches that are no hits start


class PatternTooSlow(Exception):
    """The matcher gave up on the pattern, as it would live. The message is for the user."""


class LineMatch(NamedTuple):
    line_number: int
    edge: Edge
    match: Match


def raise_too_slow(trigger: Trigger, message: str) -> None:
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
    """Matches in the echo of a message, and those that a repaint has only drawn again."""
    ignored: IgnoredMatches = {}
    claimed: IgnoredMatches = {}

    @lru_cache(maxsize=REACH_LINES)
    def matches(number: int) -> list[Match]:
        return [m for line in document.lines(number, number + 1).values() for m in matcher.find(line)]

    for number, kind, others in section.notes:
        if kind not in (ECHO, REPEAT) or not chunk.first <= number < chunk.end:
            continue
        for match in matches(number):
            if match.start in ignored.get(number, ()):
                continue
            earlier = (
                (other, old.start)
                for other in others
                for old in matches(other)
                if old.start not in claimed.get(other, ()) and _is_repeated(matcher, old, match)
            )
            if credit := next(earlier, None):
                claimed.setdefault(credit[0], set()).add(credit[1])
            if credit or kind == ECHO:
                ignored.setdefault(number, set()).add(match.start)
    return ignored


def _is_repeated(matcher: Matcher, old: Match, new: Match) -> bool:
    return squeeze(old.text) == squeeze(new.text) or (
        line_key(new.line).startswith(line_key(old.line)) and matcher.can_grow(old)
    )


class PersistentState(NamedTuple):
    """All that a persistent trigger carries from one piece to the next."""

    lines: tuple[tuple[int, str], ...] = ()  # the last ones that have not been erased, with their numbers
    present: Match | None = None


class PersistentScanner:
    """Follows one persistent trigger through a document, from its start."""

    def __init__(self, matcher: Matcher, document: SearchDocument, window: PersistentState) -> None:
        self._matcher, self._document = matcher, document
        self._lines = dict(window.lines)
        self._watch = PersistentWatch()
        if window.present:
            self._watch.present[window.present.trigger.name] = window.present

    @property
    def window(self) -> PersistentState:
        return PersistentState(tuple(self._lines.items()), next(iter(self._watch.present.values()), None))

    def through(self, section: Section, chunk: Chunk) -> Iterator[LineMatch]:
        lines, done = lines_of(chunk), chunk.first
        for note in section.notes:
            if note.kind in (GONE, BACK) and chunk.first <= note.line_number < chunk.end:
                yield from self._add(done, lines[done - chunk.first : note.line_number + 1 - chunk.first])
                yield from self._repaint(note)
                done = note.line_number + 1
        yield from self._add(done, lines[done - chunk.first :])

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
        for number in note.others:
            if note.kind == GONE:
                self._lines.pop(number, None)
            else:
                self._lines |= self._document.lines(number, number + 1)
        self._lines = dict(sorted(self._lines.items()))
        for edge, match in self._watch.update(self._matcher, self._in_view()[1]):
            yield LineMatch(note.line_number, edge, match)

    def _in_view(self) -> tuple[list[int], str]:
        return list(self._lines)[-WINDOW_LINES:], "\n".join(list(self._lines.values())[-WINDOW_LINES:])


def all_matches(
    trigger: Trigger, document: SearchDocument, sections: Iterable[Section]
) -> Iterator[tuple[Section, LineMatch]]:
    """Oldest first."""
    matcher = matcher_for(trigger)
    edges = PersistentScanner(matcher, document, PersistentState())
    for section in sections:
        for chunk in section.text.chunks:
            if trigger.persistent:
                line_matches = list(edges.through(section, chunk))
            else:
                line_matches = transient_matches(
                    matcher, chunk, ignored_matches(matcher, document, section, chunk)
                )
            yield from ((section, line_match) for line_match in line_matches)
