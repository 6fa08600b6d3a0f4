"""Holds the feed: finished turns, prompts and hits in one order, bounded, filtered, and still when paused."""

import heapq
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from operator import itemgetter
from typing import TypeVar

from agentwire_tui.protocol.events import Hit
from agentwire_tui.protocol.host_names import THIS_HOST, split_host
from agentwire_tui.protocol.turns import FeedEntry

FeedRow = Hit | FeedEntry
RowT = TypeVar("RowT", Hit, FeedEntry)

MOST_HITS, MOST_ENTRIES = 10_000, 2_000
_TIME = itemgetter("time")
_KIND_WORDS = {"turn": "done finished turn", "prompt": "asks asked prompt"}


class _Rows:
    """Hits and entries, each with a limit of its own, so that a flood of hits pushes out no turn."""

    def __init__(self) -> None:
        self.hits: deque[Hit] = deque(maxlen=MOST_HITS)
        self.entries: deque[FeedEntry] = deque(maxlen=MOST_ENTRIES)

    def __iter__(self) -> Iterator[FeedRow]:
        return heapq.merge(self.entries, self.hits, key=_TIME)

    def add(self, row: FeedRow) -> None:
        if row["type"] == "hit":
            self.hits.append(row)
        else:
            self.entries.append(row)


class Feed:
    """The rows that pass the filter, oldest first. While it is paused, new ones are held back.

    A late row goes to the place of its own time. Many may come at once, so that waits until a row is read.
    """

    def __init__(self, name_of: Callable[[FeedRow], str] = itemgetter("label")) -> None:
        self._name_of = name_of
        self.listed, self._held = _Rows(), _Rows()
        self.words: list[str] = []
        self.paused = False
        self.held_back = 0  # of those that pass the filter
        self.arrived = 0
        self._shown: deque[FeedRow] = deque()
        self._before_shown: list[FeedRow] = []  # entries that were moved out of the way of the oldest hit
        self._latest: dict[tuple[str, str], FeedEntry] = {}  # by kind and pane
        self._has_misplaced_rows = False

    def __len__(self) -> int:
        self._place_late_rows()
        return len(self._before_shown) + len(self._shown)

    def __getitem__(self, index: int) -> FeedRow:
        self._place_late_rows()
        early = len(self._before_shown)
        return self._before_shown[index] if index < early else self._shown[index - early]

    def __reversed__(self) -> Iterator[FeedRow]:
        self._place_late_rows()
        return chain(reversed(self._shown), reversed(self._before_shown))

    @property
    def total(self) -> int:
        """The number of rows without the filter."""
        return len(self.listed.hits) + len(self.listed.entries)

    def is_latest(self, entry: FeedEntry) -> bool:
        """Whether its pane has had no later entry of its kind."""
        self._place_late_rows()
        return self._latest.get((entry["kind"], entry["pane"])) is entry

    def add(self, row: FeedRow) -> None:
        self.arrived += 1
        self._has_misplaced_rows |= row.get("late", False)
        if row["type"] == "feed_entry":
            self._latest[row["kind"], row["pane"]] = row
        if self.paused:
            self._held.add(row)
            self.held_back += self._passes(row)
            return
        if row["type"] == "hit" and len(self.listed.hits) == MOST_HITS:
            self._stop_showing(self.listed.hits[0])
        self.listed.add(row)
        if row["type"] == "feed_entry" and len(self.listed.entries) == MOST_ENTRIES:
            self._rebuild()
        elif self._passes(row):
            self._shown.append(row)

    def load(self, history: Sequence[FeedRow]) -> None:
        """Merges the stored rows with those that came live, before or after the store was read."""
        known = Counter(map(_identity, (*self.listed, *self._held)))
        missed = _Rows()
        for row in history:
            known[_identity(row)] -= 1
            if known[_identity(row)] < 0:
                missed.add(row)
        target = self._held if self.paused else self.listed
        _replace(target.hits, sorted([*missed.hits, *target.hits], key=_TIME))
        _replace(target.entries, sorted([*missed.entries, *target.entries], key=_TIME))
        self._rebuild()

    def forget(self, recordings: list[str] | None) -> None:
        def is_kept(row: FeedRow) -> bool:
            return recordings is not None and row["recording"] not in recordings

        for rows in (self.listed, self._held):
            _replace(rows.hits, [hit for hit in rows.hits if is_kept(hit)])
            _replace(rows.entries, [entry for entry in rows.entries if is_kept(entry)])
        self._rebuild()

    def filter(self, text: str) -> None:
        self.words = text.lower().split()
        self._rebuild()

    def pause(self) -> None:
        self.paused = True

    def resume(self) -> None:
        held, self._held = self._held, _Rows()
        self.paused, self.held_back = False, 0
        for row in held:
            self.add(row)

    def _place_late_rows(self) -> None:
        if self._has_misplaced_rows:
            self._has_misplaced_rows = False
            for rows in (self.listed, self._held):
                _replace(rows.hits, sorted(rows.hits, key=_TIME))
                _replace(rows.entries, sorted(rows.entries, key=_TIME))
            self._rebuild()

    def _stop_showing(self, oldest: Hit) -> None:
        while self._shown and self._shown[0]["type"] == "feed_entry":
            self._before_shown.append(self._shown.popleft())
        if self._shown and self._shown[0] is oldest:
            self._shown.popleft()

    def _rebuild(self) -> None:
        self._shown, self._before_shown = deque(filter(self._passes, self.listed)), []
        self.held_back = sum(map(self._passes, self._held))
        entries = chain(self.listed.entries, self._held.entries)
        self._latest = {(entry["kind"], entry["pane"]): entry for entry in sorted(entries, key=_TIME)}

    def _passes(self, row: FeedRow) -> bool:
        if not self.words:
            return True
        if row["type"] == "hit":
            about = f"{row['trigger']} {row['line']}"
        else:
            about = f"{_KIND_WORDS[row['kind']]} {row['summary']}"
        text = f"{self._name_of(row)} {row['label']} {about}{' late' if row.get('late') else ''}"
        return has_words(text, row["pane"], self.words)


def has_words(text: str, pane: str, words: Iterable[str]) -> bool:
    """Whether the text about a pane has each word of a filter. `@local` stands for any near pane."""
    text = text.lower()
    return all(word in text or (word == f"@{THIS_HOST}" and not split_host(pane)[1]) for word in words)


def _replace(rows: deque[RowT], new: Iterable[RowT]) -> None:
    rows.clear()
    rows.extend(new)


def _identity(row: FeedRow) -> tuple[object, ...]:
    if row["type"] == "feed_entry":
        return (row["time"], row["recording"], row["kind"])
    return (row["time"], row["recording"], row["line_number"], row["start"], row["trigger"], row["edge"])
