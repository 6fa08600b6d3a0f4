"""Leaves out the middle of a flood, which would scroll out of the history before anybody had looked at it."""

import re
from collections import deque

from agentwire_tui.text.escapes import MORE_THAN_STYLES, STYLE, STYLES
from agentwire_tui.text.scan import LineFinder
from agentwire_tui.wrap.relay_syntax import MARK

_CANNOT_BE_SKIPPED = LineFinder(f"{MORE_THAN_STYLES}|{f'(?:{STYLE})*'.join(MARK)}")
# Only after both is the cursor's column independent of the lines above.
_LINE_END = b"\r\n"
_LONGEST_HELD_LINE = 1 << 16
_MOST_HELD = 8 << 20
_ASCII_CHARSET = b"\x1b(B"
_OTHER_CHARSET = re.compile(rb"\x1b\([^B]")


class FloodSkipper:
    """Passes on only the first and the last of a run of lines with nothing but text and colours.

    They leave a terminal as the whole run would, and hold every relay command that it had.
    """

    def __init__(self, first_lines: int, last_lines: int) -> None:
        self._first_lines, self.last_lines = first_lines, last_lines
        self._passed_lines = 0
        self._held: deque[tuple[bytes, int]] = deque()  # whole lines, and their number
        self._held_lines = self._held_size = 0
        self._switches_charset = False
        self._unfinished = b""  # or, until `is_holding`, a copy of what has been passed on

    @property
    def is_holding(self) -> bool:
        return bool(self._held)

    def feed(self, data: bytes) -> bytes:
        """Takes output, and returns what can be passed on now."""
        passed = 0 if self._held else len(self._unfinished)
        data = self._unfinished + data
        end = found + len(_LINE_END) if (found := data.rfind(_LINE_END)) >= 0 else 0
        lines, unfinished = data[:end], data[end:]
        if len(unfinished) > _LONGEST_HELD_LINE or _CANNOT_BE_SKIPPED.first(lines) >= 0:
            self._switches_charset = self._switches_charset or bool(_OTHER_CHARSET.search(data))
            self._unfinished = b""
            earlier = self.release()
            self._unfinished = unfinished[-_LONGEST_HELD_LINE:]
            return earlier + data[passed:]
        self._unfinished = unfinished
        if self._held:
            return self._hold(lines)
        if self._passed_lines <= self._first_lines or not lines:
            self._passed_lines += lines.count(b"\n")
            return data[passed:]
        second = lines.index(_LINE_END) + len(_LINE_END)
        return lines[passed:second] + self._hold(lines[second:])

    def release(self) -> bytes:
        """Returns all that is held. The run begins anew."""
        held = [lines for lines, _ in self._held] + ([self._unfinished] if self.is_holding else [])
        if self._held_lines > self.last_lines:
            held[0] = self._only_last(held[0], self.last_lines - self._held_lines + self._held[0][1])
        self._held.clear()
        self._passed_lines = self._held_lines = self._held_size = 0
        return b"".join(held)

    def _hold(self, lines: bytes) -> bytes:
        self._held.append((lines, lines.count(b"\n")))
        self._held_lines += self._held[-1][1]
        self._held_size += len(lines)
        passed = []
        while self._held_lines - self._held[0][1] >= self.last_lines or self._held_size > _MOST_HELD:
            oldest, count = self._held.popleft()
            self._held_lines -= count
            self._held_size -= len(oldest)
            passed.append(self._blank_line_for(oldest) if self._held_lines >= self.last_lines else oldest)
        return b"".join(passed)

    def _only_last(self, lines: bytes, count: int) -> bytes:
        unneeded, *last = lines.rsplit(_LINE_END, count + 1)
        if len(last) <= count:
            return lines
        return self._blank_line_for(unneeded) + _LINE_END.join(last)

    def _blank_line_for(self, lines: bytes) -> bytes:
        """Returns a blank line that leaves the same style in force."""
        reset = max(0, lines.rfind(b"\x1b[0m"))
        reset = max(reset, lines.rfind(b"\x1b[m", reset))
        last_first = dict.fromkeys(reversed(STYLES.findall(lines, reset)))
        returns_to_ascii = self._switches_charset and _ASCII_CHARSET in lines
        return b"".join([_ASCII_CHARSET if returns_to_ascii else b"", *reversed(last_first), _LINE_END])
