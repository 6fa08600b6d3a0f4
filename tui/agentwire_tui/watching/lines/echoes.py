"""Recognises the echo of a message that we are typing into a plain pane, which is not output."""

import time
from math import inf

from agentwire_tui.text.redact.lines import redact
from agentwire_tui.text.screen import squeeze
from agentwire_tui.triggers.model import Match
from agentwire_tui.watching.lines.line import LiveLine

# The tap can be this far behind the typer's own look.
_LATE_SECONDS = 2.0


class Echoes:
    """The lines whose echo is expected. Each comes once, so a second copy of it is the program's."""

    def __init__(self) -> None:
        self._expected: list[str] = []
        self._lines: dict[LiveLine, str] = {}
        self._until = 0.0

    def expect(self, text: str) -> None:
        self._expected = [squeeze(line) for line in redact(text).split("\n") if line.strip()]
        self._until = inf

    def expect_no_more(self) -> None:
        self._until = min(self._until, time.monotonic() + _LATE_SECONDS)

    def in_block(self, block: str) -> set[int]:
        """Returns the indexes of the finished lines that are echoes."""
        if not (self._is_expecting() and self._expected):
            return set()
        return {index for index, line in enumerate(block.split("\n")) if self._claim(line)}

    def notice(self, line: LiveLine, text: str) -> None:
        if self._is_expecting() and line not in self._lines and (typed := self._claim(text)):
            self._lines[line] = typed

    def is_echo(self, line: LiveLine) -> bool:
        return line in self._lines

    def covers(self, line: LiveLine, match: Match) -> bool:
        """Whether the match lies in an echo, or in one that is still being drawn."""
        if not self._is_expecting():
            return False
        if line in self._lines:
            return squeeze(match.line).endswith(self._lines[line])
        # The echo may have come only as far as the match.
        rest = squeeze(match.line[match.start :])
        return not line.finished and any(rest in typed for typed in self._expected[:1])

    def _claim(self, text: str) -> str | None:
        shown = squeeze(text)
        # In order; a long text's first lines may never be drawn.
        place = next((place for place, typed in enumerate(self._expected) if shown.endswith(typed)), None)
        if place is None:
            return None
        typed = self._expected[place]
        del self._expected[: place + 1]
        return typed

    def _is_expecting(self) -> bool:
        if self._until and time.monotonic() > self._until:
            self._expected, self._lines, self._until = [], {}, 0.0
        return bool(self._until)
