"""A pane's lines, gathered into batches for a chat."""

from collections import deque

from agentwire_tui.channels.layout import TRUNCATED
from agentwire_tui.watching.line import line_key

_REMEMBERED_LINES = 500
_WINDOW_SECONDS = 60.0


class Batch:
    """Holds only the start of what was printed, so a flood costs nothing."""

    def __init__(self) -> None:
        self._lines: dict[int, str] = {}
        self._size, self._overflowed = 0, False
        self._sent: dict[int, str] = {}
        self._growing: int | None = None
        self._held: int | None = None

    def __bool__(self) -> bool:
        return bool(self._lines)

    def add(self, first: int, block: str, limit: int) -> None:
        room = max(0, limit + 1 - self._size)
        self._overflowed |= len(block) > room
        if room:
            self._lines.update(enumerate(block[:room].split("\n"), first))
            self._size += min(len(block), room) + 1

    def revise(self, number: int, text: str, limit: int) -> None:
        """A line that was sent is sent again, whole, if its words have changed."""
        if number in self._lines:
            self._size += len(text[: limit + 1]) - len(self._lines[number])
            self._lines[number], self._growing = text[: limit + 1], number
        elif number in self._sent and self._sent[number] != line_key(text):
            self.add(number, text, limit)
            self._growing = number

    def take(self, limit: int, hold_last: bool) -> str:
        """With `hold_last`, a last line that is still being written waits for one more batch."""
        lines, last = self._lines, max(self._lines, default=None)
        holds = hold_last and not self._overflowed and self._growing == last != self._held
        self._lines = {last: lines.pop(last)} if holds and last is not None else {}
        self._held, self._growing = last if holds else None, None
        self._sent |= {number: line_key(text) for number, text in lines.items()}
        self._sent = dict(list(self._sent.items())[-_REMEMBERED_LINES:])
        text = "\n".join(lines[number].rstrip() for number in sorted(lines)).strip("\n")
        is_cut, self._overflowed = self._overflowed or len(text) > limit, False
        self._size = sum(len(line) + 1 for line in self._lines.values())
        return text[:limit] + TRUNCATED if is_cut and text else text


class RateLimit:
    def __init__(self) -> None:
        self._times: deque[float] = deque()

    def allows(self, now: float, per_minute: int) -> bool:
        while self._times and now - self._times[0] >= _WINDOW_SECONDS:
            self._times.popleft()
        if allowed := len(self._times) < per_minute:
            self._times.append(now)
        return allowed
