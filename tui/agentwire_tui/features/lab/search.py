"""One trigger over one source. It works in small steps, so that the next keystroke can replace it at once."""

import time
from collections import Counter
from collections.abc import Generator, Iterator
from itertools import chain

from agentwire_tui.features.lab import advice
from agentwire_tui.features.lab.describing import LONGEST_SHOWN, Describer
from agentwire_tui.features.lab.document import Document, Section, Unreadable
from agentwire_tui.features.lab.finding import TooSlow, matcher_for
from agentwire_tui.features.lab.library import MOST_BYTES, Library
from agentwire_tui.features.lab.messages import Order
from agentwire_tui.features.lab.order import Placed, Walk
from agentwire_tui.features.lab.runs import Commands, Persistent, Run, Transient
from agentwire_tui.features.lab.sparkline import Axis
from agentwire_tui.protocol.lab import (
    MOST_PAGE_MATCHES,
    LabMatch,
    LabResults,
    LabWarning,
    Lines,
    Page,
    PaneCount,
    State,
    Verdict,
)
from agentwire_tui.triggers.model import Trigger

Steps = Generator[None, None, None]


class Search:
    def __init__(self, order: Order, library: Library) -> None:
        self.order, self._library = order, library
        self.state: State = "loading"
        self.count = 0
        self.changed = True  # since the last results
        self._message = ""
        self._documents: list[Document] = []
        self._runs: dict[Section, list[Run]] = {}
        self._spreads: dict[Section, Counter[int]] = {}
        self._axis = Axis([])
        self._seconds = 0.0
        self._version = 0
        self._warnings = list(order.warnings)
        self._verdicts: list[Verdict] = []
        self._described: dict[str, LabMatch] = {}
        if order.trigger:
            self._finder = _finder_for(order.trigger)
            self._describer = Describer(order.trigger, order.variables)
        self._steps: Steps | None = self._first_pass()

    @property
    def busy(self) -> bool:
        return self._steps is not None

    @property
    def is_changing(self) -> bool:
        """Its lines are not there yet, or matches that it has reported are being found again."""
        return self.busy and self.state != "searching"

    @property
    def follows(self) -> bool:
        return self.state == "done" and self._is_recorded

    def step(self) -> None:
        began, searching = time.process_time(), self.state == "searching"
        try:
            next(self._steps or iter(()))
        except StopIteration:
            self._steps = None
        except (TooSlow, Unreadable) as error:
            self._stop(error)
        self._seconds += (time.process_time() - began) * searching

    def look_for_more(self) -> None:
        if self.follows and not self.busy:
            self._steps = self._later_pass()

    def results(self) -> LabResults:
        matches = self.page(0, None, self.order.first_page)["matches"]
        self.changed = False
        counts = {d: sum(run.count for run in runs) for d, runs in self._runs_by_document().items()}
        sections = [section for document in self._documents for section in document.sections]
        spread: Counter[int] = Counter()
        for each in self._spreads.values():
            spread.update(each)
        return LabResults(
            type="lab_results",
            time=time.time(),
            search=self.order.number,
            state=self.state,
            message=self._message,
            count=self.count,
            lines=sum(section.end - section.first for section in self._runs),
            total_lines=sum(section.end - section.first for section in sections),
            seconds=self._seconds,
            matches=matches,
            panes=[
                PaneCount(recording=d.recording, pane=d.pane, label=d.label, count=counts[d])
                for d in sorted(counts, key=counts.__getitem__, reverse=True)
                if counts[d]
            ],
            sparkline=self._axis.sparkline(spread) if sections else None,
            examples=self._verdicts,
            warnings=self._warnings,
        )

    def page(self, offset: int, match: str | None, count: int) -> Page:
        walk, matches = Walk(self._runs_by_document()), []
        try:
            walk.skip_to(match) if match else walk.skip(offset)
            matches = self._describe(walk.take(count))
        except TooSlow as error:
            self._stop(error)
        return Page(offset=walk.offset, count=self.count, matches=matches)

    def lines(self, recording: str | None, line_number: int | None, before: int, after: int) -> Lines:
        named = [d for d in self._documents if d.sections and recording in (None, d.recording)]
        if not named:
            return Lines(recording=recording or "", label="", first=0, lines=[], matches=[])
        document = max(named, key=lambda d: d.sections[-1].time_of(d.end) or 0)
        middle = document.end - 1 if line_number is None else line_number
        held = document.lines(middle - before, middle + after + 1)
        first, end = min(held, default=middle), max(held, default=middle - 1) + 1
        matches: list[LabMatch] = []
        try:
            matches = self._describe(list(self._placed_in(document, first, end)))
        except TooSlow as error:
            self._stop(error)
        return Lines(
            recording=document.recording,
            label=document.label,
            first=first,
            lines=[held.get(number, "")[:LONGEST_SHOWN] for number in range(first, end)],
            matches=matches,
        )

    @property
    def _is_recorded(self) -> bool:
        return self.order.selection["kind"] not in ("file", "unrecorded")

    def _first_pass(self) -> Steps:
        trigger = self.order.trigger
        if trigger and trigger.pattern:
            self._warnings += advice.about_form(trigger)
            self._verdicts = advice.verdicts(trigger)
        self._take((yield from self._load()))
        self.state, self._message = "searching", ""
        yield from self._scan()
        sections = list(self._runs)
        if trigger and trigger.pattern:
            lines = sum(section.end - section.first for section in sections)
            if not any(warning["kind"] == "slow" for warning in self._warnings):
                self._warnings += advice.about_cost(self._seconds, lines, self.count)
            if self.count and not trigger.persistent:
                self._warnings += advice.about_breadth(self._describer.pattern, sections)
        if self._is_recorded and self._library.shelf.is_cut:
            message = (
                f"Only the newest {MOST_BYTES >> 20} MB are searched; `agentwire-tui test` has no limit."
            )
            self._warnings.append(LabWarning(kind="source", message=message))
        self.state, self.changed = "done", True

    def _later_pass(self) -> Steps:
        if self._library.shelf.version != self._version:
            documents = yield from self._load()
            if _contents(documents) != _contents(self._documents):
                self._take(documents)
                yield from self._scan()
                self.changed = True

    def _load(self) -> Generator[None, None, list[Document]]:
        self._version = self._library.shelf.version if self._is_recorded else 0
        loading = self._library.load(self.order.selection)
        while True:
            try:
                doing = next(loading)
            except StopIteration as loaded:
                documents: list[Document] = loaded.value
                return documents
            if self.state == "loading":
                self._message, self.changed = doing, True
            yield

    def _take(self, documents: list[Document]) -> None:
        self._documents, self._described = documents, {}
        sections = [section for document in documents for section in document.sections]
        axis, self._axis = self._axis, Axis(sections)
        self._runs = {section: self._runs[section] for section in sections if section in self._runs}
        same_buckets = axis.scale == self._axis.scale
        self._spreads = {s: self._spreads[s] for s in self._runs if same_buckets and s in self._spreads}
        self.count = sum(run.count for runs in self._runs.values() for run in runs)

    def _scan(self) -> Steps:
        """The newest lines first, except that a persistent trigger has to start at the beginning."""
        paths = [
            (d, *pair) for d in self._documents for pair in zip([None, *d.sections], d.sections, strict=False)
        ]
        if not self.order.trigger:
            self._runs = {section: [] for d in self._documents for section in d.sections}
            return
        finder = self._finder
        if isinstance(finder, Persistent):
            finder.keep_only(self._runs)
        else:
            paths.sort(key=lambda place: _newness(place[2]), reverse=True)
            finder.expect(section for _, _, section in paths if section not in self._runs)
        for document, previous, section in paths:
            if not finder.is_current(previous, section) or section not in self._runs:
                self._keep(section, (yield from finder.scan(document, previous, section)))
            if section not in self._spreads:
                self._spreads[section] = self._axis.spread(self._runs[section])
                yield

    def _keep(self, section: Section, runs: list[Run]) -> None:
        self.count += sum(run.count for run in runs) - sum(run.count for run in self._runs.get(section, ()))
        self._runs[section] = runs
        self._spreads.pop(section, None)
        self.changed |= self.state == "searching"

    def _stop(self, error: TooSlow | Unreadable) -> None:
        self.state = "timed_out" if isinstance(error, TooSlow) else "failed"
        self._message, self._steps, self.changed = str(error), None, True

    def _runs_by_document(self) -> dict[Document, list[Run]]:
        return {
            document: list(chain.from_iterable(self._runs.get(section, ()) for section in document.sections))
            for document in self._documents
        }

    def _placed_in(self, document: Document, first: int, end: int) -> Iterator[Placed]:
        waiting = [run for section in document.sections_in(first, end) for run in self._runs.get(section, ())]
        waiting.reverse()
        room = MOST_PAGE_MATCHES
        while waiting and room > 0:
            if (run := waiting.pop()).first < end and first < run.end:
                waiting += reversed(run.parts)
                yield from (Placed(document, run.section, finding) for finding in run.findings[:room])
                room -= len(run.findings)

    def _describe(self, page: list[Placed]) -> list[LabMatch]:
        known = self._described
        self._described = {p.id: known.get(p.id) or self._describer.describe(p) for p in page}
        return [self._described[placed.id] for placed in page]


def _finder_for(trigger: Trigger) -> Commands | Persistent | Transient:
    if not trigger.pattern:
        return Commands(trigger)
    matcher = matcher_for(trigger)
    return Persistent(matcher) if trigger.persistent else Transient(trigger, matcher)


def _newness(section: Section) -> tuple[float, int]:
    return section.time_of(section.end) or 0.0, section.first


def _contents(documents: list[Document]) -> list[tuple[str, list[Section]]]:
    return [(document.label, document.sections) for document in documents]
