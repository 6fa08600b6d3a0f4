"""Holds the hits that the dashboard lists: bounded, filtered, and still while paused."""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from operator import itemgetter

from agentwire_tui.protocol.events import Hit

CAPACITY = 10_000


class HitLog:
    """The hits in order, with a filter. While it is paused, new ones are held back."""

    def __init__(self, name_of: Callable[[Hit], str] = itemgetter("label")) -> None:
        self._name_of = name_of
        self.listed: deque[Hit] = deque(maxlen=CAPACITY)
        self.shown: deque[Hit] = deque(maxlen=CAPACITY)  # those that pass the filter
        self.words: list[str] = []
        self.paused = False
        self.unseen = 0
        self.arrived = 0
        self._held: deque[Hit] = deque(maxlen=CAPACITY)

    def add(self, hit: Hit) -> None:
        self.arrived += 1
        passes = self._passes(hit)
        if self.paused:
            self._held.append(hit)
            self.unseen += passes
            return
        if len(self.listed) == CAPACITY and self.shown and self.shown[0] is self.listed[0]:
            self.shown.popleft()
        self.listed.append(hit)
        if passes:
            self.shown.append(hit)

    def load(self, history: Sequence[Hit]) -> None:
        """Merges the stored hits with those that came live, before or after the store was read."""
        known = Counter(map(_identity, (*self.listed, *self._held)))
        missed = []
        for hit in history:
            known[_identity(hit)] -= 1
            if known[_identity(hit)] < 0:
                missed.append(hit)
        target = self._held if self.paused else self.listed
        merged = sorted([*missed, *target], key=itemgetter("time"))
        target.clear()
        target.extend(merged)
        self._refilter()

    def forget(self, recordings: list[str] | None) -> None:
        for hits in (self.listed, self._held):
            kept = [] if recordings is None else [hit for hit in hits if hit["recording"] not in recordings]
            hits.clear()
            hits.extend(kept)
        self._refilter()

    def filter(self, text: str) -> None:
        self.words = text.lower().split()
        self._refilter()

    def pause(self) -> None:
        self.paused = True

    def resume(self) -> None:
        self.paused = False
        self.unseen = 0
        while self._held:
            self.add(self._held.popleft())

    def _refilter(self) -> None:
        self.shown = deque(filter(self._passes, self.listed), maxlen=CAPACITY)
        self.unseen = sum(map(self._passes, self._held))

    def _passes(self, hit: Hit) -> bool:
        if not self.words:
            return True
        text = f"{self._name_of(hit)} {hit['label']} {hit['trigger']} {hit['line']}".lower()
        return all(word in text for word in self.words)


def _identity(hit: Hit) -> tuple[object, ...]:
    return (hit["time"], hit["recording"], hit["line_number"], hit["start"], hit["trigger"], hit["edge"])
