"""Runs one trigger over one source in small steps, so that the next keystroke can replace it at once."""

import time
from collections import Counter
from collections.abc import Generator, Iterator
from itertools import chain

from agentwire_tui.features.lab import advice
from agentwire_tui.features.lab.describer import LONGEST_SHOWN, MatchDescriber
from agentwire_tui.features.lab.document import SearchDocument, Section, UnreadableSource
from agentwire_tui.features.lab.finders import (
    BlockFinder,
    CommandFinder,
    LineRange,
    PersistentFinder,
    TransientFinder,
)
from agentwire_tui.features.lab.match_ages import counts_since
from agentwire_tui.features.lab.match_cursor import LocatedMatch, MatchCursor
from agentwire_tui.features.lab.matching import PatternTooSlow, matcher_for
from agentwire_tui.features.lab.source_loader import MOST_BYTES, SourceLoader
from agentwire_tui.features.lab.sparkline import SparklineAxis
from agentwire_tui.features.lab.worker_protocol import SearchSpec
from agentwire_tui.protocol.lab import (
    MOST_PAGE_MATCHES,
    ExampleVerdict,
    LabMatch,
    LabResults,
    LabWarning,
    MatchCounts,
    MatchPage,
    PaneCount,
    SearchState,
    SourceLines,
)
from agentwire_tui.triggers.model import Trigger

Steps = Generator[None, None, None]


class Search:
    """One search, which the worker drives by calling `step`. Once it is done, it follows new output."""

    def __init__(self, spec: SearchSpec, loader: SourceLoader) -> None:
        self.spec, self._loader = spec, loader
        self.state: SearchState = "loading"
        self.count = 0
        self.changed = True  # since `results` was last called
        self._message = ""
        self._documents: list[SearchDocument] = []
        self._ranges: dict[Section, list[LineRange]] = {}
        self._histograms: dict[Section, Counter[int]] = {}
        self._axis = SparklineAxis([])
        self._seconds = 0.0
        self._version = 0
        self._warnings = list(spec.warnings)
        self._verdicts: list[ExampleVerdict] = []
        self._described: dict[str, LabMatch] = {}
        if spec.trigger:
            self._finder = _finder_for(spec.trigger)
            self._describer = MatchDescriber(spec.trigger, spec.variables, spec.identities)
        self._steps: Steps | None = self._first_pass()

    @property
    def busy(self) -> bool:
        return self._steps is not None

    @property
    def is_changing(self) -> bool:
        """Whether a page must wait, because the source is loading or being scanned again."""
        return self.busy and self.state != "searching"

    @property
    def follows(self) -> bool:
        """Whether new output may still add matches."""
        return self.state == "done" and self._is_recorded

    def step(self) -> None:
        began, searching = time.process_time(), self.state == "searching"
        try:
            next(self._steps or iter(()))
        except StopIteration:
            self._steps = None
        except (PatternTooSlow, UnreadableSource) as error:
            self._stop(error)
        if searching:
            self._seconds += time.process_time() - began

    def look_for_more(self) -> None:
        if self.follows and not self.busy:
            self._steps = self._later_pass()

    def results(self) -> LabResults:
        matches = self.page(0, None, self.spec.first_page)["matches"]
        self.changed = False
        counts = {
            document: sum(line_range.count for line_range in ranges)
            for document, ranges in self._ranges_by_document().items()
        }
        sections = [section for document in self._documents for section in document.sections]
        histogram: Counter[int] = Counter()
        for counts_by_bucket in self._histograms.values():
            histogram.update(counts_by_bucket)
        return LabResults(
            type="lab_results",
            time=time.time(),
            search=self.spec.number,
            state=self.state,
            message=self._message,
            count=self.count,
            lines=sum(section.end - section.first for section in self._ranges),
            total_lines=sum(section.end - section.first for section in sections),
            seconds=self._seconds,
            last=max(filter(None, (section.time_of(section.end) for section in sections)), default=None),
            matches=matches,
            panes=[
                PaneCount(
                    recording=document.recording,
                    pane=document.pane,
                    label=document.label,
                    count=counts[document],
                )
                for document in sorted(counts, key=counts.__getitem__, reverse=True)
                if counts[document]
            ],
            sparkline=self._axis.sparkline(histogram) if sections else None,
            examples=self._verdicts,
            warnings=self._warnings,
        )

    def page(self, offset: int, match: str | None, count: int, older_than: int | None = None) -> MatchPage:
        """Returns `count` matches from `offset` on, or from the one whose id is `match`."""
        cursor, matches = MatchCursor(self._ranges_by_document()), []
        try:
            if match:
                cursor.skip_to(match)
            else:
                cursor.skip(offset + (0 if older_than is None else self.counts([older_than])["counts"][0]))
            matches = self._describe(cursor.take(count))
        except PatternTooSlow as error:
            self._stop(error)
        return MatchPage(offset=cursor.offset, count=self.count, matches=matches)

    def counts(self, times: list[int]) -> MatchCounts:
        """Returns, for each time, how many matches came then or later."""
        try:
            return {"counts": counts_since(chain.from_iterable(self._ranges.values()), times)}
        except PatternTooSlow as error:
            self._stop(error)
            return {"counts": [0] * len(times)}

    def lines(self, recording: str | None, line_number: int | None, before: int, after: int) -> SourceLines:
        """Returns the lines around one line, with their matches. None means the newest recording or line."""
        named = [
            document
            for document in self._documents
            if document.sections and recording in (None, document.recording)
        ]
        if not named:
            return SourceLines(
                recording=recording or "", label="", first=0, lines=[], from_session=[], matches=[]
            )
        document = max(named, key=lambda document: document.sections[-1].time_of(document.end) or 0)
        middle = document.end - 1 if line_number is None else line_number
        held = document.lines(middle - before, middle + after + 1)
        first, end = min(held, default=middle), max(held, default=middle - 1) + 1
        matches: list[LabMatch] = []
        try:
            matches = self._describe(list(self._located_in(document, first, end)))
        except PatternTooSlow as error:
            self._stop(error)
        return SourceLines(
            recording=document.recording,
            label=document.label,
            first=first,
            lines=[held.get(number, "")[:LONGEST_SHOWN] for number in range(first, end)],
            from_session=[number for number in held if document.origin_of(number).source == "session"],
            matches=matches,
        )

    @property
    def _is_recorded(self) -> bool:
        return self.spec.selection["kind"] not in ("file", "unrecorded")

    def _first_pass(self) -> Steps:
        trigger = self.spec.trigger
        if trigger and trigger.pattern:
            self._warnings += advice.syntax_warnings(trigger)
            self._verdicts = advice.check_examples(trigger)
        self._set_documents((yield from self._load()))
        self.state, self._message = "searching", ""
        yield from self._scan()
        sections = list(self._ranges)
        if trigger and trigger.pattern:
            lines = sum(section.end - section.first for section in sections)
            if not any(warning["kind"] == "slow" for warning in self._warnings):
                self._warnings += advice.speed_warnings(self._seconds, lines, self.count)
            if self.count and trigger.mode == "transient":
                self._warnings += advice.breadth_warnings(self._describer.pattern, sections)
        if self._is_recorded and self._loader.recordings.is_cut:
            message = (
                f"Only the newest {MOST_BYTES >> 20} MB are searched; `agentwire-tui test` has no limit."
            )
            self._warnings.append(LabWarning(kind="source", message=message))
        self.state, self.changed = "done", True

    def _later_pass(self) -> Steps:
        """Scans what has been recorded since the last pass."""
        if self._loader.recordings.version != self._version:
            documents = yield from self._load()
            if _contents(documents) != _contents(self._documents):
                self._set_documents(documents)
                yield from self._scan()
                self.changed = True

    def _load(self) -> Generator[None, None, list[SearchDocument]]:
        self._version = self._loader.recordings.version if self._is_recorded else 0
        loading = self._loader.load(self.spec.selection)
        while True:
            try:
                doing = next(loading)
            except StopIteration as loaded:
                documents: list[SearchDocument] = loaded.value
                return documents
            if self.state == "loading":
                self._message, self.changed = doing, True
            yield

    def _set_documents(self, documents: list[SearchDocument]) -> None:
        """Takes newly loaded documents, and keeps what is known of the sections that they still have."""
        self._documents, self._described = documents, {}
        sections = [section for document in documents for section in document.sections]
        axis, self._axis = self._axis, SparklineAxis(sections)
        self._ranges = {section: self._ranges[section] for section in sections if section in self._ranges}
        same_buckets = axis.scale == self._axis.scale
        self._histograms = {
            s: self._histograms[s] for s in self._ranges if same_buckets and s in self._histograms
        }
        self.count = sum(line_range.count for ranges in self._ranges.values() for line_range in ranges)

    def _scan(self) -> Steps:
        """Scans the newest sections first, but the oldest first for a block or persistent trigger."""
        entries = [
            (document, *pair)
            for document in self._documents
            for pair in zip([None, *document.sections], document.sections, strict=False)
        ]
        if not self.spec.trigger:
            self._ranges = {section: [] for document in self._documents for section in document.sections}
            return
        finder = self._finder
        if isinstance(finder, BlockFinder | PersistentFinder):
            finder.keep_only(self._ranges)
        else:
            entries.sort(key=lambda entry: _newness(entry[2]), reverse=True)
            finder.expect(section for _, _, section in entries if section not in self._ranges)
        for document, previous, section in entries:
            if not finder.is_current(previous, section) or section not in self._ranges:
                self._set_ranges(section, (yield from finder.scan(document, previous, section)))
            if section not in self._histograms:
                self._histograms[section] = self._axis.histogram(self._ranges[section])
                yield

    def _set_ranges(self, section: Section, ranges: list[LineRange]) -> None:
        self.count += sum(line_range.count for line_range in ranges) - sum(
            line_range.count for line_range in self._ranges.get(section, ())
        )
        self._ranges[section] = ranges
        self._histograms.pop(section, None)
        self.changed |= self.state == "searching"

    def _stop(self, error: PatternTooSlow | UnreadableSource) -> None:
        self.state = "timed_out" if isinstance(error, PatternTooSlow) else "failed"
        self._message, self._steps, self.changed = str(error), None, True

    def _ranges_by_document(self) -> dict[SearchDocument, list[LineRange]]:
        return {
            document: list(
                chain.from_iterable(self._ranges.get(section, ()) for section in document.sections)
            )
            for document in self._documents
        }

    def _located_in(self, document: SearchDocument, first: int, end: int) -> Iterator[LocatedMatch]:
        waiting = [
            line_range
            for section in document.sections_in(first, end)
            for line_range in self._ranges.get(section, ())
        ]
        waiting.reverse()
        room = MOST_PAGE_MATCHES
        while waiting and room > 0:
            if (line_range := waiting.pop()).first < end and first < line_range.end:
                waiting += reversed(line_range.parts)
                yield from (
                    LocatedMatch(document, line_range.section, line_match)
                    for line_match in line_range.line_matches[:room]
                )
                room -= len(line_range.line_matches)

    def _describe(self, page: list[LocatedMatch]) -> list[LabMatch]:
        """Describes a page's matches, and reuses the descriptions of the last page."""
        known = self._described
        self._described = {each.id: known.get(each.id) or self._describer.describe(each) for each in page}
        return [self._described[located.id] for located in page]


def _finder_for(trigger: Trigger) -> BlockFinder | CommandFinder | PersistentFinder | TransientFinder:
    if not trigger.pattern:
        return CommandFinder(trigger)
    matcher = matcher_for(trigger)
    if trigger.mode == "block":
        return BlockFinder(matcher)
    return PersistentFinder(matcher) if trigger.persistent else TransientFinder(trigger, matcher)


def _newness(section: Section) -> tuple[float, int]:
    return section.time_of(section.end) or 0.0, section.first


def _contents(documents: list[SearchDocument]) -> list[tuple[str, list[Section]]]:
    return [(document.label, document.sections) for document in documents]
