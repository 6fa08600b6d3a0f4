"""Tells the turn of a working agent's spinner from a change that matters, without reading the whole frame."""

from collections.abc import Sequence

from agentwire_tui.agents.output import OutputLine
from agentwire_tui.agents.profile import Profile
from agentwire_tui.text.screen import Screen

_NOT_LETTERS = bytes(code for code in range(256) if not bytes([code]).isalpha())


class SpinnerFilter:
    """Compares the screen's text with that of the last frame, in which this agent was at work.

    Two kinds of change are only a spinner's: the marker before a line of the conversation, and the symbols
    and digits of a row outside it, such as a clock.
    """

    def __init__(self, text: bytes, screen: Screen, profile: Profile, output: Sequence[OutputLine]) -> None:
        self._rows = text.split(b"\n")
        self._working_title = profile.working.title
        self._title_says_working = bool(self._working_title.search(screen.title))
        self._marker_widths = {
            row - screen.top: len(line.lead) if row == line.row else 0
            for line in output
            for row in range(line.row, line.last_row + 1)
        }

    def changed_rows(self, text: bytes) -> dict[int, str] | None:
        """Returns the other rows that have changed, by their index, or None if the last row has moved."""
        rows = text.split(b"\n")
        if len(rows) != len(self._rows):
            return None
        return {
            index: after.decode(errors="replace")
            for index, (before, after) in enumerate(zip(self._rows, rows, strict=True))
            if before != after and not self._is_same_row(index, before, after)
        }

    def title_says_the_same(self, title: str) -> bool:
        return bool(self._working_title.search(title)) == self._title_says_working

    def _is_same_row(self, index: int, before: bytes, after: bytes) -> bool:
        letters = before.translate(None, _NOT_LETTERS)
        if not letters or letters != after.translate(None, _NOT_LETTERS):
            return False
        width = self._marker_widths.get(index)
        return (
            width is None or before.decode(errors="replace")[width:] == after.decode(errors="replace")[width:]
        )
