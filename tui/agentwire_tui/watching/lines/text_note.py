"""Says in a recording's note which lines made up one text of a session file.

The recording leaves out the text's blank lines, and those that the screen has given, which lack their indent.
"""

from collections.abc import Mapping
from typing import NamedTuple, cast

from agentwire_tui.triggers.block_text import NO_NUMBER
from agentwire_tui.triggers.text_origin import LineKind, TextOrigin
from agentwire_tui.watching.lines.notes import RecordingNote

_WHOLE, _GOES_ON = "text", "text-start"


class TextNote(NamedTuple):
    """One text of a session file, or a piece of it."""

    origin: TextOrigin
    numbers: list[int]  # of each line, or NO_NUMBER
    indents: dict[int, int]  # by number, of the lines that the screen has given
    goes_on: bool

    def note(self, line_number: int) -> RecordingNote:
        """Lists the numbers. An indent goes before its line's, as a number below NO_NUMBER."""
        listed: list[int] = []
        for number in self.numbers:
            listed += (NO_NUMBER - self.indents[number], number) if self.indents.get(number) else (number,)
        kind = f"{_GOES_ON if self.goes_on else _WHOLE}:{self.origin.kind}"
        return RecordingNote(line_number, kind, tuple(listed))

    @classmethod
    def read(cls, note: RecordingNote) -> "TextNote | None":
        extent, _, kind = note.kind.partition(":")
        if extent not in (_WHOLE, _GOES_ON):
            return None
        numbers = [number for number in note.others if number >= NO_NUMBER]
        pairs = zip(note.others, note.others[1:], strict=False)
        indents = {number: NO_NUMBER - mark for mark, number in pairs if mark < NO_NUMBER}
        return cls(TextOrigin("session", cast(LineKind, kind)), numbers, indents, extent == _GOES_ON)

    def lines(self, recorded: Mapping[int, str]) -> list[str]:
        return [
            "" if number == NO_NUMBER else " " * self.indents.get(number, 0) + recorded.get(number, "")
            for number in self.numbers
        ]
