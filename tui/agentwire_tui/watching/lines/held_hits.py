"""Keeps an agent's hits back while its lines may be a conversation that it has resumed."""

from math import inf
from typing import NamedTuple

from agentwire_tui.triggers.model import Edge, Match


class HeldHit(NamedTuple):
    match: Match
    edge: Edge
    line_number: int


class HeldHits:
    """Holds the hits on an agent's lines from `first_line` on. Whoever sets that must `release` them."""

    def __init__(self) -> None:
        self.first_line: float = inf
        self.holds_plain = False  # an agent is starting, and is not recognised before its input box is drawn
        self._held: list[HeldHit] = []
        self._first_recorded: int | None = None  # of the agent's lines from there on
        self._old = range(0)
        self._silenced: set[str] = set()  # persistent triggers whose match is in old text

    def note_agent_line(self, number: int) -> None:
        if self._first_recorded is None and number >= self.first_line:
            self._first_recorded = number

    def hold_plain(self, first_line: int) -> None:
        self.first_line, self._first_recorded, self.holds_plain = first_line, first_line, True

    def first_agent_line(self, default: int) -> int:
        """Returns where the held lines begin. A shell's lines may lie between `first_line` and those."""
        return default if self._first_recorded is None else self._first_recorded

    def passes(self, hit: HeldHit) -> bool:
        """Whether the hit may fire now. If not, it is held or dropped."""
        name = hit.match.trigger.name
        if (self.holds_plain or hit.match.origin.from_agent) and hit.line_number >= self.first_line:
            self._held.append(hit)
            return False
        if hit.edge == "disappear":
            was_silenced, self._silenced = name in self._silenced, self._silenced - {name}
            return not was_silenced
        is_old = hit.line_number in self._old
        if is_old and hit.match.trigger.persistent:
            self._silenced.add(name)
        return not is_old

    def release(self, hold_from: float, old: range) -> list[HeldHit]:
        """Returns the held hits, to be passed again. None will fire on the `old` lines, now or later."""
        self.first_line, self._first_recorded, self._old = hold_from, None, old or self._old
        held, self._held, self.holds_plain = self._held, [], False
        return held
