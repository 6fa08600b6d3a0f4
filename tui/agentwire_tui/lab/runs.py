"""A search's matches, known at first only by their number in each run of lines, and opened when needed."""

from collections.abc import Generator, Iterable, Sequence
from functools import cached_property
from itertools import groupby
from operator import attrgetter

from agentwire_tui.lab.document import Document, Piece, Section
from agentwire_tui.lab.finding import Edges, Finding, Muted, Window, muted_in, transient_findings
from agentwire_tui.lab.tally import Tally
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Trigger
from agentwire_tui.triggers.syntax import parse

_OPEN_BELOW_BYTES = 512


class Run:
    """Some lines of a section, and how many matches they hold."""

    findings: Sequence[Finding] = ()  # only in a run of one line, which has no parts

    def __init__(self, section: Section, first: int, end: int, count: int) -> None:
        self.section, self.first, self.end, self.count = section, first, end, count

    @cached_property
    def parts(self) -> list["Run"]:
        """Smaller runs with the same matches, in order."""
        return []


def runs_of(section: Section, findings: Iterable[Finding]) -> list[Run]:
    runs = []
    for number, on_line in groupby(findings, attrgetter("line_number")):
        listed = list(on_line)
        runs.append(Run(section, number, number + 1, len(listed)))
        runs[-1].findings = listed
    return runs


class _Counted(Run):
    def __init__(
        self, counter: "Transient", section: Section, piece: Piece, count: int, muted: Muted
    ) -> None:
        super().__init__(section, piece.first, piece.end, count)
        self._counter, self._piece, self._muted = counter, piece, muted

    @cached_property
    def parts(self) -> list[Run]:
        counter, piece = self._counter, self._piece
        if piece.end - piece.first == 1 or len(piece.data) < _OPEN_BELOW_BYTES:
            return runs_of(self.section, transient_findings(counter.matcher, piece, self._muted))
        older, newer = piece.halves()
        in_newer = counter.count(newer) - _muted_count(self._muted, newer)
        halves = ((older, self.count - in_newer), (newer, in_newer))
        return [_Counted(counter, self.section, half, count, self._muted) for half, count in halves if count]


def _muted_count(muted: Muted, piece: Piece) -> int:
    return sum(len(starts) for number, starts in muted.items() if piece.first <= number < piece.end)


class Transient:
    def __init__(self, trigger: Trigger, matcher: Matcher) -> None:
        self.matcher = matcher
        self._tally = Tally(parse(trigger.pattern).nodes)

    def count(self, piece: Piece) -> int:
        count = self._tally.count(piece)
        return len(self.matcher.find(piece.data.decode())) if count is None else count

    def is_current(self, previous: Section | None, section: Section) -> bool:
        return True

    def scan(
        self, document: Document, previous: Section | None, section: Section
    ) -> Generator[None, None, list[Run]]:
        runs: list[Run] = []
        for piece in section.content.pieces:
            if count := self.count(piece):
                muted = muted_in(self.matcher, document, section, piece) if section.notes else {}
                if count := count - _muted_count(muted, piece):
                    runs.append(_Counted(self, section, piece, count, muted))
            yield
        return runs


class Persistent:
    """Sections are scanned in order, and again if what comes before them has changed."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._windows: dict[Section, tuple[Window, Window]] = {}  # before it, and after

    def is_current(self, previous: Section | None, section: Section) -> bool:
        return section in self._windows and self._windows[section][0] == self._after(previous)

    def keep_only(self, sections: Iterable[Section]) -> None:
        self._windows = {section: self._windows[section] for section in sections if section in self._windows}

    def scan(
        self, document: Document, previous: Section | None, section: Section
    ) -> Generator[None, None, list[Run]]:
        before = self._after(previous)
        edges = Edges(self._matcher, document, before)
        findings: list[Finding] = []
        for piece in section.content.pieces:
            findings += edges.through(section, piece)
            yield
        self._windows[section] = before, edges.window
        return runs_of(section, findings)

    def _after(self, section: Section | None) -> Window:
        return self._windows[section][1] if section else Window()
