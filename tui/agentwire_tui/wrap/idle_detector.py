"""Reads relay-pty's signs that a program waits for input."""

from itertools import pairwise
from typing import NamedTuple

import regex

from agentwire_tui.text.screen import Screen
from agentwire_tui.text.stream import as_terminal_shows

DEFAULT_PROMPT = r"^[>$%#] $"
_READY = "->pty:ready"
_TAIL_BYTES = 4096
_MATCH_SECONDS = 0.05


class OutputTail(NamedTuple):
    """The output up to one moment. It never changes, so another thread may keep it."""

    tail: bytes = b""
    size: int = 0
    line_start: int = 0  # where, of `size`, the last line begins


class IdleDetector:
    """Follows the end of the output, for a program that has no profile."""

    def __init__(self, prompt_pattern: str | None, silence_seconds: float) -> None:
        self._silence_seconds = silence_seconds
        self.printed = OutputTail()
        self._newest = 0  # how much of the tail the last output was
        self.problem: str | None = None
        try:
            self._prompt = regex.compile(prompt_pattern or DEFAULT_PROMPT)
        except (regex.error, RecursionError, OverflowError, ValueError) as error:
            self._prompt = regex.compile(DEFAULT_PROMPT)
            self.problem = f"--prompt-pattern is not a valid regex ({error}); using {DEFAULT_PROMPT!r}"

    def feed(self, data: bytes) -> None:
        tail, size, line_start = self.printed
        if (newline := data.rfind(b"\n")) >= 0:
            line_start = size + newline + 1
        self.printed = OutputTail((tail + data[-_TAIL_BYTES:])[-_TAIL_BYTES:], size + len(data), line_start)
        self._newest = len(data)

    def line_redrawn_since(self, earlier: OutputTail, width: int) -> str | None:
        """Returns the last line as it was then, if there has been output since and all of it on that line."""
        if self.printed.size == earlier.size or self.printed.line_start != earlier.line_start:
            return None
        return as_terminal_shows(earlier.tail.decode(errors="replace"), width).rpartition("\n")[2]

    def is_idle(self, silent_for: float, width: int) -> bool:
        return silent_for >= self._silence_seconds or self.says_ready(width)

    def says_ready(self, width: int) -> bool:
        return (
            self.printed_ready_sign(width)
            or self._last_line(width).endswith(("> ", "$ "))
            or self.matches_prompt_pattern(width)
        )

    def printed_ready_sign(self, width: int) -> bool:
        newest = self.printed.tail[-self._newest :].decode(errors="replace")
        return _READY in newest or self._text(width).rstrip().endswith(_READY)

    def matches_prompt_pattern(self, width: int) -> bool:
        try:
            return self._prompt.search(self._last_line(width), timeout=_MATCH_SECONDS) is not None
        except TimeoutError:
            return False

    def _text(self, width: int) -> str:
        return as_terminal_shows(self.printed.tail.decode(errors="replace"), width)

    def _last_line(self, width: int) -> str:
        return self._text(width).rpartition("\n")[2]


def shows_suggestion(screen: Screen) -> bool:
    """Whether the screen has ghost text: a cursor drawn in reverse video, with dim text right after it."""
    return any(
        "reverse" in first.style.flags and len(first.text) == 1 and "dim" in second.style.flags
        for spans in screen.spans[screen.top :]
        for first, second in pairwise(spans)
        if second.text.strip()
    )
