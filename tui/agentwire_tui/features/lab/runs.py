"""A search's matches, known at first only by their number in each run of lines, and opened when needed."""

import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from itertools import groupby
from operator import attrgetter

from agentwire_tui.features.lab.document import Document, Piece, Section
from agentwire_tui.features.lab.finding import Edges, Finding, Muted, Window, muted_in, transient_findings
from agentwire_tui.features.lab.tally import Tally
from agentwire_tui.triggers.answers import covers
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Match, Trigger
from agentwire_tui.triggers.syntax import parse
from agentwire_tui.watching.notes import COMMAND

_FEW_MATCHES = 16
# RE2 and unpacking both release the interpreter's lock, so these threads count on other cores.
_THREADS = min(4, os.cpu_count() or 1)
_pool = ThreadPoolExecutor(_THREADS)


class Run:
    """Some lines of a section, and how many matches they hold."""

    findings: Sequence[Finding] = ()  # only in a run of one line, which has no parts

    def __init__(self, section: Section, first: int, end: int, count: int) -> None:
        self.section, self.first, self.end, self.count = section, first, end, count

    @cached_property
    def parts(self) -> list["Run"]:
        """Smaller runs with the same matches, in order."""
        return []

    def cut_before(self, line: int) -> list["Run"]:
        """Likewise, parted at a line after its first."""
        return [self]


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
        if piece.end - piece.first == 1 or self.count <= _FEW_MATCHES:
            return runs_of(self.section, counter.findings(piece, self._muted))
        return self._shared_by(piece.halves())

    def cut_before(self, line: int) -> list[Run]:
        return self._shared_by(self._piece.cut_before(line))

    def _shared_by(self, two: tuple[Piece, Piece]) -> list[Run]:
        shorter = min(two, key=lambda piece: len(piece.data))
        in_shorter = self._counter.count(shorter) - _muted_count(self._muted, shorter)
        counts = ((piece, in_shorter if piece is shorter else self.count - in_shorter) for piece in two)
        return [_Counted(self._counter, self.section, piece, n, self._muted) for piece, n in counts if n]


def _muted_count(muted: Muted, piece: Piece) -> int:
    return sum(len(starts) for number, starts in muted.items() if piece.first <= number < piece.end)


class Transient:
    def __init__(self, trigger: Trigger, matcher: Matcher) -> None:
        self.matcher = matcher
        self._tally = Tally(parse(trigger.pattern).nodes)
        self._expected: deque[Section] = deque()
        self._ahead: dict[Section, Future[list[int | None]]] = {}

    def count(self, piece: Piece) -> int:
        return self._or_by_matcher(piece, self._tally.count(piece))

    def findings(self, piece: Piece, muted: Muted) -> Iterator[Finding]:
        for part in self._tally.matching_parts(piece):
            yield from transient_findings(self.matcher, part, muted)

    def expect(self, sections: Iterable[Section]) -> None:
        """Those that will be scanned, in that order."""
        self._expected, self._ahead = deque(sections), {}

    def is_current(self, previous: Section | None, section: Section) -> bool:
        return True

    def scan(
        self, document: Document, previous: Section | None, section: Section
    ) -> Generator[None, None, list[Run]]:
        runs: list[Run] = []
        while self._expected and len(self._ahead) < 2 * _THREADS:
            coming = self._expected.popleft()
            self._ahead[coming] = _pool.submit(self._tallies, coming)
        tallies = self._ahead.pop(section).result()
        for piece, tally in zip(section.content.pieces, tallies, strict=True):
            if count := self._or_by_matcher(piece, tally):
                muted = muted_in(self.matcher, document, section, piece) if section.notes else {}
                if count := count - _muted_count(muted, piece):
                    runs.append(_Counted(self, section, piece, count, muted))
            if tally is None or section.notes:
                yield
        return runs

    def _tallies(self, section: Section) -> list[int | None]:
        return [self._tally.count(piece) for piece in section.content.pieces]

    def _or_by_matcher(self, piece: Piece, tally: int | None) -> int:
        return len(self.matcher.find(piece.data.decode())) if tally is None else tally


class Commands:
    """Finds the recorded prompts whose command a trigger's `if_command` matches whole."""

    def __init__(self, trigger: Trigger) -> None:
        self._trigger = trigger

    def expect(self, sections: Iterable[Section]) -> None:
        """Prompts are few, so nothing is counted ahead."""

    def is_current(self, previous: Section | None, section: Section) -> bool:
        return True

    def scan(
        self, document: Document, previous: Section | None, section: Section
    ) -> Generator[None, None, list[Run]]:
        findings = []
        for number, kind, others in section.notes:
            if kind == COMMAND:
                command = "\n".join(document.lines(number, number + 1 + len(others)).values())
                if covers(self._trigger.if_command, command):
                    match = Match(self._trigger, 0, command, 0, len(command), command, (), {})
                    findings.append(Finding(number, "appear", match))
                yield
        return runs_of(section, findings)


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
