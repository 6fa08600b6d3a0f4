"""Tells a trigger that feeds itself from one that is merely busy.

Each round of hit, message and next hit adds to a score. On the way up the trigger's messages are paused.
Hits that go on without them come from elsewhere, and clear the score.
"""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from agentwire_tui.text.screen import squeeze

LoopKey = tuple[str, str]  # a trigger, and the pane in which it matches

_LIMIT = 100
# The hit is in text that a trigger typed; is a line that it has seen before; is a new line.
_OWN_TEXT, _SAME_LINE, _NEW_LINE = 20, 4, 1
_PAUSE_AT = (40, 80)
_PARTNER_SCORE = 75
# One message can cause several hits, which come close together.
_BURST_SECONDS = 1.0
_CAUSE_SECONDS = 300.0
_REMEMBERED = 20


@dataclass
class _Rounds:
    score: int = 0
    counted_at: float = float("-inf")
    typed_at: float | None = None  # since the last hit that was counted
    longest: float = 0.0
    paused_until: float = 0.0
    lines: deque[str] = field(default_factory=lambda: deque(maxlen=_REMEMBERED))


class LoopBreaker:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self.stopped: set[LoopKey] = set()
        self._rounds: dict[LoopKey, _Rounds] = {}
        self._texts: deque[tuple[float, str]] = deque(maxlen=_REMEMBERED)

    def note_typed(self, key: LoopKey, text: str) -> None:
        now = self._clock()
        self._texts.extend((now, squeeze(line)) for line in text.split("\n", _REMEMBERED) if line.strip())
        if rounds := self._rounds.get(key):
            rounds.typed_at = now

    def is_paused(self, key: LoopKey) -> bool:
        return key in self._rounds and self._clock() < self._rounds[key].paused_until

    def resume(self, trigger: str) -> None:
        self.stopped = {key for key in self.stopped if key[0] != trigger}

    def note_hit(self, key: LoopKey, line: str, matched: str, asks: bool = False) -> list[LoopKey]:
        """The members of the loop that this hit has proved, if any. They are in `stopped` from now on.

        `asks` if the line is a live question. Answering one new question after another is progress.
        """
        now, line = self._clock(), squeeze(line)
        if key not in self._rounds:
            self._rounds = {k: r for k, r in self._rounds.items() if now - r.counted_at < _CAUSE_SECONDS}
        rounds = self._rounds.setdefault(key, _Rounds())
        is_own = self._was_typed(line, squeeze(matched), now)
        if asks and not is_own and line not in rounds.lines:
            rounds = self._rounds[key] = _Rounds(counted_at=now, lines=rounds.lines)
        elif rounds.typed_at is not None and now - rounds.typed_at < _CAUSE_SECONDS:
            self._count(
                rounds, _OWN_TEXT if is_own else _SAME_LINE if line in rounds.lines else _NEW_LINE, now
            )
        elif now - rounds.counted_at > _BURST_SECONDS:
            rounds = self._rounds[key] = _Rounds(counted_at=now)
        rounds.lines.append(line)
        return self._stop(now, rounds.longest) if rounds.score >= _LIMIT else []

    def _was_typed(self, line: str, matched: str, now: float) -> bool:
        return any(now - at < _CAUSE_SECONDS and matched in text and text in line for at, text in self._texts)

    def _count(self, rounds: _Rounds, weight: int, now: float) -> None:
        # A pause, its own or a partner's, is no part of a round's length.
        pause_ends = [other.paused_until for other in self._rounds.values() if other.paused_until <= now]
        rounds.longest = max(rounds.longest, now - max([rounds.counted_at, *pause_ends]))
        # Its own text is strong evidence, so one pause will do.
        if any(rounds.score < mark <= rounds.score + weight for mark in _PAUSE_AT[weight == _OWN_TEXT :]):
            rounds.paused_until = now + 1.5 * _BURST_SECONDS + min(2 * rounds.longest, _CAUSE_SECONDS)
        rounds.score, rounds.counted_at, rounds.typed_at = rounds.score + weight, now, None

    def _stop(self, now: float, longest_round: float) -> list[LoopKey]:
        members = [
            key
            for key, rounds in self._rounds.items()
            if rounds.score >= _PARTNER_SCORE
            and now - max(rounds.counted_at, rounds.paused_until) <= 3 * longest_round + _BURST_SECONDS
        ]
        for key in members:
            del self._rounds[key]
        self.stopped.update(members)
        return members
