"""Finds relay commands in the agent's output.

A trigger marks each line that has one, so the lanes see to it that a repainted command counts once.
"""

import logging
import time
from collections import deque
from collections.abc import Callable, Collection, Sequence

from agentwire_tui.protocol.wire import Json
from agentwire_tui.text.line_key import line_key
from agentwire_tui.text.redact.lines import redact
from agentwire_tui.triggers.model import Edge, Match, Trigger
from agentwire_tui.wrap import relay_syntax
from agentwire_tui.wrap.relay_outbox import RelayOutbox
from agentwire_tui.wrap.relay_syntax import FENCE, FENCE_END, FILE, MARK

TRIGGER = Trigger("relay", r"->relay(?::|-file:).*")
LONGEST_FENCE_LINES = 1000
# For the end of an unfinished line, and for the end of a fence that has commands after its start.
_WAIT_FOR_END_SECONDS = 2.0
_ECHO_SECONDS = 30.0
# Markdown makes an empty quotation of a `>>>` line. Its only trace is more space than between paragraphs.
_ROWS_OF_A_HIDDEN_END = 2

log = logging.getLogger(__name__)


class RelayCommands:
    """Finds the relay commands in the lines that the reader's scanner gives it."""

    def __init__(self, sender: str, outbox: RelayOutbox | None, report: Callable[[Json], None]) -> None:
        self._sender, self._outbox, self._report = sender, outbox, report
        self._lines: dict[int, str] = {}
        self.gaps: dict[int, int] = {}  # line number -> blank rows under it, on an agent's screen
        self.unmeasured: Collection[int] = ()  # lines whose gap has been seen only once
        self.on_screen: list[int] = []  # a redrawn line can have a number that is out of order
        self._unresolved: dict[int, int] = {}  # line number -> how much of the line is dealt with
        self._last_line, self._changed_at = -1, 0.0
        self._last_fence: Collection[int] = ()
        self._echoes: deque[tuple[str, float]] = deque(maxlen=LONGEST_FENCE_LINES)

    @property
    def pending(self) -> bool:
        return bool(self._unresolved)

    def expect_echo(self, typed: str) -> None:
        """Notes a message that was typed. Without a profile, only its text tells its echo from output."""
        until = time.monotonic() + _ECHO_SECONDS
        self._echoes += [(line_key(line), until) for line in redact(typed).split("\n") if MARK in line]

    def hit(self, match: Match, edge: Edge, line_number: int) -> None:
        if line_number not in self._last_fence:
            self._lines[line_number] = match.line
            self._unresolved.setdefault(line_number, 0)

    def record(self, first_line: int, block: str) -> None:
        self._last_line, self._changed_at = first_line + block.count("\n"), time.monotonic()
        if self._unresolved or MARK in block or first_line == self._last_line:
            self._lines.update(enumerate(block.split("\n"), first_line))

    def revise(self, line_number: int, text: str) -> None:
        self._lines[line_number], self._changed_at = text, time.monotonic()

    def warn(self, message: str) -> None:
        log.warning("the agent %s", message)

    def resolve(self, erased: Collection[int], writing: bool, in_a_line: bool, ended: bool) -> None:
        """Reports the commands that are complete.

        `writing` and `in_a_line` say that the last line will grow, or that it may.
        """
        may_wait = not ended and time.monotonic() - self._changed_at < _WAIT_FOR_END_SECONDS
        positions = {number: place for place, number in enumerate(self.on_screen)}
        for number in sorted(self._unresolved, key=lambda number: (positions.get(number, -1), number)):
            if number not in self._unresolved or (number in erased and self._move_to_redrawn(number)):
                continue
            if number == self._last_line and not ended and (writing or (in_a_line and may_wait)):
                break
            if writing and may_wait and number in self.on_screen[-2:]:
                break  # the row under it may yet turn out to be its own wrapped end
            if not self._resolve_line(number, erased) and may_wait:
                break
        if len(self._lines) > 4 * LONGEST_FENCE_LINES:
            oldest = min([self._last_line - LONGEST_FENCE_LINES, *self._unresolved])
            self._lines = {number: text for number, text in self._lines.items() if number >= oldest}
            self.gaps = {number: rows for number, rows in self.gaps.items() if number >= oldest}

    def _resolve_line(self, number: int, erased: Collection[int]) -> bool:
        """Reports the commands in one line. Returns False while a fence that it opens is not closed."""
        line, done = self._lines[number], self._unresolved[number]
        echo = not done and self._is_echo(line)
        while not echo and (opening := FENCE.search(line, done)):
            rest = line[opening.end() :]
            if FENCE_END not in rest:
                self._unresolved[number] = done
                return self._close_fence(number, opening.start(), erased)
            body = rest.partition(FENCE_END)[0]
            self._report(relay_syntax.parse_fenced(self._sender, opening, body))
            done = opening.end() + len(body) + len(FENCE_END)
        del self._unresolved[number]
        if echo:
            return True
        if not done and (command := relay_syntax.parse_one_line(self._sender, line)):
            self._report(command)
            return True
        for found in FILE.finditer(line, done):
            if self._outbox and (command := self._outbox.take(found[1], found[0])):
                self._report(command)
        return True

    def _close_fence(self, first: int, start: int, erased: Collection[int]) -> bool:
        opening = FENCE.match(self._lines[first], start)
        assert opening
        body, inside = [opening.string[opening.end() :]], {first}
        for number in self._numbers_after(first):
            if number in erased or number not in self._lines:
                continue
            inside.add(number)
            text, closed, _ = self._lines[number].partition(FENCE_END)
            if FENCE.search(text):
                break
            if number in self.unmeasured and not closed:
                return False
            gap = 0 if closed else self.gaps.get(number, 0)
            body.append(text + "\n" * min(gap, 1))
            if closed or gap >= _ROWS_OF_A_HIDDEN_END:
                self._report(relay_syntax.parse_fenced(self._sender, opening, "\n".join(body)))
                self._unresolved = {n: done for n, done in self._unresolved.items() if n not in inside}
                self._last_fence = inside
                if MARK in self._lines[number][len(text) :]:
                    self._unresolved[number] = len(text) + len(FENCE_END)
                    self._resolve_line(number, erased)
                return True
        else:
            if self._last_line < first + LONGEST_FENCE_LINES:
                return False
        log.warning("a relay message was dropped, as its <<< was never closed")
        del self._unresolved[first]
        return True

    def _numbers_after(self, first: int) -> Sequence[int]:
        if first in self.on_screen:
            return self.on_screen[self.on_screen.index(first) + 1 :]
        return range(first + 1, min(self._last_line, first + LONGEST_FENCE_LINES) + 1)

    def _move_to_redrawn(self, number: int) -> bool:
        """Follows a line that was erased and drawn again longer, so that it is not reported a second time."""
        key = line_key(self._lines[number])
        for later, text in self._lines.items():
            if later > number and later not in self._unresolved and line_key(text).startswith(key):
                self._unresolved[later] = self._unresolved.pop(number, 0)
                return True
        return False

    def _is_echo(self, line: str) -> bool:
        key, now = line_key(line), time.monotonic()
        echo = next((echo for echo in self._echoes if key.endswith(echo[0]) and now < echo[1]), None)
        if echo:
            self._echoes.remove(echo)
        return echo is not None
