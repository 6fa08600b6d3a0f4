"""The hits that a trigger would have given in a document, as the live engine's matcher finds them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from agentwire_tui.features.lab.document import Document, Piece, Section, lines_of
from agentwire_tui.text.screen import squeeze
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Edge, Match, Trigger
from agentwire_tui.triggers.persistent import WINDOW_LINES, PersistentWatch
from agentwire_tui.watching.line import line_key
from agentwire_tui.watching.notes import BACK, ECHO, GONE, REACH_LINES, REPEAT, RecordingNote

Muted = dict[int, set[int]]  # by line, where the matches that are no hits start


class TooSlow(Exception):
    """The matcher gave up on the pattern, as it would live. The message is for the user."""


class Finding(NamedTuple):
    line_number: int
    edge: Edge
    match: Match


def give_up(trigger: Trigger, message: str) -> None:
    raise TooSlow(message.replace(f"Trigger {trigger.name}", "The pattern", 1))


def matcher_for(trigger: Trigger) -> Matcher:
    return Matcher([trigger], give_up)


def transient_findings(matcher: Matcher, piece: Piece, muted: Muted) -> list[Finding]:
    return [
        Finding(piece.first + match.line_index, "appear", match)
        for match in matcher.find(piece.data.decode())
        if match.start not in muted.get(piece.first + match.line_index, ())
    ]


def muted_in(matcher: Matcher, document: Document, section: Section, piece: Piece) -> Muted:
    """Matches in the echo of a message, and those that a repaint has only drawn again."""
    muted: Muted = {}
    claimed: Muted = {}

    @lru_cache(maxsize=REACH_LINES)
    def matches(number: int) -> list[Match]:
        return [m for line in document.lines(number, number + 1).values() for m in matcher.find(line)]

    for number, kind, others in section.notes:
        if kind not in (ECHO, REPEAT) or not piece.first <= number < piece.end:
            continue
        for match in matches(number):
            if match.start in muted.get(number, ()):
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
                muted.setdefault(number, set()).add(match.start)
    return muted


def _is_repeated(matcher: Matcher, old: Match, new: Match) -> bool:
    return squeeze(old.text) == squeeze(new.text) or (
        line_key(new.line).startswith(line_key(old.line)) and matcher.can_grow(old)
    )


class Window(NamedTuple):
    """All that a persistent trigger carries from one piece to the next."""

    lines: tuple[tuple[int, str], ...] = ()  # the last ones that have not been erased, with their numbers
    present: Match | None = None


class Edges:
    """Follows one persistent trigger through a document, from its start."""

    def __init__(self, matcher: Matcher, document: Document, window: Window) -> None:
        self._matcher, self._document = matcher, document
        self._lines = dict(window.lines)
        self._watch = PersistentWatch()
        if window.present:
            self._watch.present[window.present.trigger.name] = window.present

    @property
    def window(self) -> Window:
        return Window(tuple(self._lines.items()), next(iter(self._watch.present.values()), None))

    def through(self, section: Section, piece: Piece) -> Iterator[Finding]:
        lines, done = lines_of(piece), piece.first
        for note in section.notes:
            if note.kind in (GONE, BACK) and piece.first <= note.line_number < piece.end:
                yield from self._add(done, lines[done - piece.first : note.line_number + 1 - piece.first])
                yield from self._repaint(note)
                done = note.line_number + 1
        yield from self._add(done, lines[done - piece.first :])

    def _add(self, first: int, lines: Sequence[str]) -> Iterator[Finding]:
        if not lines:
            return
        numbers, before = self._in_view()
        for index, (edge, match) in self._watch.timeline(self._matcher, before, "\n".join(lines)):
            index = match.line_index if edge == "appear" else index
            yield Finding(first + index if index >= 0 else numbers[index], edge, match)
        kept = lines[-REACH_LINES:]
        added = enumerate(kept, first + len(lines) - len(kept))
        self._lines = dict([*self._lines.items(), *added][-REACH_LINES:])

    def _repaint(self, note: RecordingNote) -> Iterator[Finding]:
        for number in note.others:
            if note.kind == GONE:
                self._lines.pop(number, None)
            else:
                self._lines |= self._document.lines(number, number + 1)
        self._lines = dict(sorted(self._lines.items()))
        for edge, match in self._watch.update(self._matcher, self._in_view()[1]):
            yield Finding(note.line_number, edge, match)

    def _in_view(self) -> tuple[list[int], str]:
        return list(self._lines)[-WINDOW_LINES:], "\n".join(list(self._lines.values())[-WINDOW_LINES:])


def all_findings(
    trigger: Trigger, document: Document, sections: Iterable[Section]
) -> Iterator[tuple[Section, Finding]]:
    """Oldest first."""
    matcher = matcher_for(trigger)
    edges = Edges(matcher, document, Window())
    for section in sections:
        for piece in section.content.pieces:
            if trigger.persistent:
                findings = list(edges.through(section, piece))
            else:
                findings = transient_findings(matcher, piece, muted_in(matcher, document, section, piece))
            yield from ((section, finding) for finding in findings)
