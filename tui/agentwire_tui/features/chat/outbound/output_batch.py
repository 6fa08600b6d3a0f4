"""Gathers a pane's lines into the batches that are streamed to a chat."""

from agentwire_tui.features.chat.channels.layout import TRUNCATED
from agentwire_tui.text.line_key import line_key

_REMEMBERED_LINES = 500


class OutputBatch:
    """The lines that a pane has printed since its last batch. It keeps only their start, so a flood is cheap.

    Each method's `limit` is the most characters that a batch may have.
    """

    def __init__(self) -> None:
        self._lines: dict[int, str] = {}  # by line number
        self._size = 0
        self._has_overflowed = False
        self._sent_keys: dict[int, str] = {}  # the `line_key` of each line that was taken
        self._changed: set[int] = set()  # lines that have changed since the last batch, or may yet
        self._holds = 0  # for how many batches the last line has been held back

    def __bool__(self) -> bool:
        return bool(self._lines)

    def add(self, first_number: int, block: str, limit: int, may_grow: bool = False) -> None:
        """Adds as much of a block of lines as fits."""
        room = max(0, limit + 1 - self._size)
        if len(block) > room:
            self._has_overflowed = True
        if room:
            self._lines.update(enumerate(block[:room].split("\n"), first_number))
            self._size += min(len(block), room) + 1
            if may_grow:
                self._changed.add(first_number)

    def revise(self, number: int, text: str, limit: int) -> None:
        """Replaces a line. One that was sent is sent again, whole, if its words have changed."""
        if number in self._lines:
            text = text[: limit + 1]
            self._size += len(text) - len(self._lines[number])
            self._lines[number] = text
            self._changed.add(number)
        elif number in self._sent_keys and self._sent_keys[number] != line_key(text):
            self.add(number, text, limit, may_grow=True)

    def take(self, limit: int, most_holds: int = 0) -> str:
        """Returns the text and starts the next batch. A changing last line stays for up to `most_holds`."""
        lines, self._lines = self._lines, {}
        last = max(lines, default=-1)
        holds = self._holds if len(lines) == 1 else 0
        if last in self._changed and holds < most_holds and not self._has_overflowed:
            self._lines[last] = lines.pop(last)
            self._holds = holds + 1
        else:
            self._holds = 0
        self._changed.clear()
        self._size = sum(len(line) + 1 for line in self._lines.values())
        self._sent_keys |= {number: line_key(text) for number, text in lines.items()}
        self._sent_keys = dict(list(self._sent_keys.items())[-_REMEMBERED_LINES:])

        rows = (lines[number].rstrip() for number in sorted(lines))
        text = "\n".join(row for row in rows if not _is_lone_bullet(row)).strip("\n")
        is_cut = self._has_overflowed or len(text) > limit
        self._has_overflowed = False
        return text[:limit] + TRUNCATED if is_cut and text else text


def _is_lone_bullet(row: str) -> bool:
    """Whether the row is only a symbol, which an agent draws before the words that follow it."""
    glyph = row.strip()
    return len(glyph) == 1 and not (glyph.isascii() or glyph.isalnum())
