"""Finds the lines of plain output straight in its text, without a terminal."""

from math import inf

from agentwire_tui.text.stream import LineStream
from agentwire_tui.watching.lines.line import LiveLine
from agentwire_tui.watching.lines.persistent_matches import PersistentMatches
from agentwire_tui.watching.lines.scanner import QUIET_SECONDS, Scanner

# Enough to cover a screen and the rows just above it.
_RECENT_CHARACTERS = 1 << 15
# A longer unfinished line is not searched again with every chunk, but once it is finished or quiet.
_SEARCH_AT_ONCE_BELOW = 4096


class StreamLane:
    """Gives finished lines to the scanner in blocks, and the cursor's line at each change."""

    def __init__(
        self, scanner: Scanner, persistent_matches: PersistentMatches, stream: LineStream, line: LiveLine
    ) -> None:
        """`line` is the one that the cursor is on, which `stream` carries on."""
        self._scanner, self._persistent_matches = scanner, persistent_matches
        self.stream = stream
        self.line = line
        self.line.finished, self.line.being_written = False, True
        self._recent = ""
        self.deadline = inf

    @property
    def recent_lines(self) -> list[str]:
        return self._recent.split("\n")[1:]

    def feed(self, text: str, now: float) -> None:
        # Several states of a line that overwrites itself come in one read when the reader is late.
        if text.startswith("\r") and len(text) < _SEARCH_AT_ONCE_BELOW and "\n" not in text:
            for state in text.split("\r")[1:]:
                self._feed(f"\r{state}", now)
        else:
            self._feed(text, now)

    def _feed(self, text: str, now: float) -> None:
        block = self.stream.feed(text)
        if block is not None:
            self.add_lines(block, now)
        if self.stream.has_split:
            self._scanner.sink.warn(
                "printed a line of over 2 MiB, which was split; a match across the cut is missed"
            )
        size = self.stream.unfinished_size
        self.deadline = now + QUIET_SECONDS if size else inf
        if size < _SEARCH_AT_ONCE_BELOW:
            self._scan_unfinished(now)

    def fall_quiet(self, now: float) -> None:
        """Searches and records whatever the last line holds. Also call it to leave the lane."""
        self.deadline = inf
        self.stream.fall_quiet()
        self._scan_unfinished(now)
        if self.line.text.strip() and self.line.text != self.line.old_text:
            self._scanner.record_line(self.line, self._scanner.redacted(self.line))
            self._scanner.search_blocks(now)

    def add_lines(self, block: str, now: float) -> None:
        """Takes finished lines without escapes. The first is the line that the cursor was on."""
        self._recent = f"{self._recent}\n{block[-_RECENT_CHARACTERS:]}"[-_RECENT_CHARACTERS:]
        line, carry, rest = self.line, self.line.carry_in, True
        self._scanner.settle_all(now, but=line)
        if line.text or line.credits or line.number is not None:
            text, newline, block = block.partition("\n")
            line.rewrite(text)
            line.finished = True
            text = self._scanner.scan_line(line, now)
            self._scanner.record_line(line, text)
            self._persistent_matches.add_lines(text, now)
            carry, rest = self._scanner.carry_from(line), bool(newline)
        if rest:
            block, carry = self._scanner.scan_block(block, carry)
            self._persistent_matches.add_lines(block, now)
        self.line = LiveLine(being_written=True, carry_in=carry)
        self._scanner.search_blocks(now)

    def _scan_unfinished(self, now: float) -> None:
        text = self.stream.unfinished if self.stream.unfinished_size else ""
        if text != self.line.text:
            self.line.rewrite(text)
            self._persistent_matches.show_unfinished(self._scanner.scan_line(self.line, now), now)
            self._scanner.search_blocks(now)
