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

_STOP_AT_SCORE = 100
# The hit is in text that a trigger typed; is a line that it has seen before; is a new line.
_OWN_TEXT, _SAME_LINE, _NEW_LINE = 20, 4, 1
_PAUSE_AT_SCORES = (40, 80)
_PARTNER_SCORE = 75
# One message can cause several hits, which come close together.
_BURST_SECONDS = 1.0
_CAUSE_SECONDS = 300.0
_REMEMBERED = 20


@dataclass
class _LoopScore:
    score: int = 0
    counted_at: float = float("-inf")
    typed_at: float | None = None  # since the last hit that was counted
    rounds: list[float] = field(default_factory=list)  # the longest few, longest first
    longest_round: float = 0.0
    paused_until: float = 0.0
    lines: deque[str] = field(default_factory=lambda: deque(maxlen=_REMEMBERED))


class LoopBreaker:
    """Counts the hits that a trigger's own typing seems to cause, and stops the triggers of a loop."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self.stopped: set[LoopKey] = set()
        self._scores: dict[LoopKey, _LoopScore] = {}
        self._typed_lines: deque[tuple[float, str]] = deque(maxlen=_REMEMBERED)

    def note_typed(self, key: LoopKey, text: str) -> None:
        now = self._clock()
        self._typed_lines.extend(
            (now, squeeze(line)) for line in text.split("\n", _REMEMBERED) if line.strip()
        )
        if entry := self._scores.get(key):
            entry.typed_at = now

    def is_paused(self, key: LoopKey) -> bool:
        return key in self._scores and self._clock() < self._scores[key].paused_until

    def resume(self, trigger: str) -> None:
        self.stopped = {key for key in self.stopped if key[0] != trigger}

    def note_hit(
        self, key: LoopKey, line: str, matched: str, asks: bool = False, is_far: bool = False
    ) -> list[LoopKey]:
        """Returns the members of the loop that this hit has proved, if any. They are in `stopped` from now
        on.

        `asks` if the line is a live question. Answering one new question after another is progress.
        `is_far` if the hit was on another host, where a partner's pauses cannot be seen from here.
        """
        now, line = self._clock(), squeeze(line)
        if key not in self._scores:
            self._scores = {k: r for k, r in self._scores.items() if now - r.counted_at < _CAUSE_SECONDS}
        entry = self._scores.setdefault(key, _LoopScore())
        is_own_text = self._was_typed(line, squeeze(matched), now)
        if asks and not is_own_text and line not in entry.lines:
            entry = self._scores[key] = _LoopScore(counted_at=now, lines=entry.lines)
        elif entry.typed_at is not None and now - entry.typed_at < _CAUSE_SECONDS:
            weight = _OWN_TEXT if is_own_text else _SAME_LINE if line in entry.lines else _NEW_LINE
            self._count_round(entry, weight, now, len(_PAUSE_AT_SCORES) if is_far else 0)
        elif now - entry.counted_at > _BURST_SECONDS:
            entry = self._scores[key] = _LoopScore(counted_at=now)
        entry.lines.append(line)
        return self._stop_loop(now, entry.longest_round) if entry.score >= _STOP_AT_SCORE else []

    def _was_typed(self, line: str, matched: str, now: float) -> bool:
        return any(
            now - at < _CAUSE_SECONDS and matched in text and text in line for at, text in self._typed_lines
        )

    def _count_round(self, entry: _LoopScore, weight: int, now: float, unseen_pauses: int) -> None:
        # A pause, its own or a partner's, is no part of a round's length.
        pause_ends = [other.paused_until for other in self._scores.values() if other.paused_until <= now]
        length = now - max([entry.counted_at, *pause_ends])
        entry.rounds = sorted([*entry.rounds, length], reverse=True)[: unseen_pauses + 1]
        entry.longest_round = entry.rounds[-1]
        # Its own text is strong evidence, so one pause will do.
        if any(
            entry.score < mark <= entry.score + weight for mark in _PAUSE_AT_SCORES[weight == _OWN_TEXT :]
        ):
            entry.paused_until = now + 1.5 * _BURST_SECONDS + min(2 * entry.longest_round, _CAUSE_SECONDS)
        entry.score, entry.counted_at, entry.typed_at = entry.score + weight, now, None

    def _stop_loop(self, now: float, longest_round: float) -> list[LoopKey]:
        members = [
            key
            for key, entry in self._scores.items()
            if entry.score >= _PARTNER_SCORE
            and now - max(entry.counted_at, entry.paused_until) <= 3 * longest_round + _BURST_SECONDS
        ]
        for key in members:
            del self._scores[key]
        self.stopped.update(members)
        return members
