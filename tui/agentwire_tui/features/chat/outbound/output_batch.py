"""A pane's lines, gathered into batches for a chat."""

from agentwire_tui.features.chat.channels.layout import TRUNCATED
from agentwire_tui.watching.line import line_key

_REMEMBERED_LINES = 500


class OutputBatch:
    """Holds only the start of what was printed, so a flood costs nothing."""

    def __init__(self) -> None:
        self._lines: dict[int, str] = {}
        self._size, self._overflowed = 0, False
        self._sent: dict[int, str] = {}
        self._changed: set[int] = set()  # since the last batch
        self._waited = 0  # batches, by the line that is held back

    def __bool__(self) -> bool:
        return bool(self._lines)

    def add(self, first: int, block: str, limit: int, may_grow: bool = False) -> None:
        room = max(0, limit + 1 - self._size)
        self._overflowed |= len(block) > room
        if room:
            self._lines.update(enumerate(block[:room].split("\n"), first))
            self._size += min(len(block), room) + 1
            self._changed |= {first} if may_grow else set()

    def revise(self, number: int, text: str, limit: int) -> None:
        """A line that was sent is sent again, whole, if its words have changed."""
        if number in self._lines:
            self._size += len(text[: limit + 1]) - len(self._lines[number])
            self._lines[number] = text[: limit + 1]
            self._changed.add(number)
        elif number in self._sent and self._sent[number] != line_key(text):
            self.add(number, text, limit, may_grow=True)

    def take(self, limit: int, patience: int = 0) -> str:
        """A last line that keeps changing is held back for up to `patience` batches."""
        lines, last = self._lines, max(self._lines, default=-1)
        waited = self._waited if len(lines) == 1 else 0
        holds = last in self._changed and waited < patience and not self._overflowed
        self._lines, self._waited = ({last: lines.pop(last)}, waited + 1) if holds else ({}, 0)
        self._changed.clear()
        self._sent |= {number: line_key(text) for number, text in lines.items()}
        self._sent = dict(list(self._sent.items())[-_REMEMBERED_LINES:])
        rows = (lines[number].rstrip() for number in sorted(lines))
        text = "\n".join(row for row in rows if not _is_lone_bullet(row)).strip("\n")
        is_cut, self._overflowed = self._overflowed or len(text) > limit, False
        self._size = sum(len(line) + 1 for line in self._lines.values())
        return text[:limit] + TRUNCATED if is_cut and text else text


def _is_lone_bullet(row: str) -> bool:
    """An agent draws it before the words that follow."""
    return len(glyph := row.strip()) == 1 and not (glyph.isascii() or glyph.isalnum())
