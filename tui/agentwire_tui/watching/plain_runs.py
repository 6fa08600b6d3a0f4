"""The plain stretches between a pane's paints. Their lines need no capture when none could be in time."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Sequence

from agentwire_tui.text.escapes import ALTERNATE_SCREEN, INVISIBLE
from agentwire_tui.text.stream import as_terminal_shows
from agentwire_tui.watching.line import LiveLine, line_key

_MOST_RUNS = 1000
_ANY_LINE = 1 << 20
_UP = re.compile(r"\x1b\[(\d{0,5})[AF]")


class PlainRuns:
    def __init__(self) -> None:
        self.current = ""  # since the last paint, less the lines that a capture has surely covered
        self._covered_text = self._dropped_lines = 0
        self._reach = 0  # how many lines above the end it can be rewriting
        self._earlier: deque[tuple[str, int]] = deque(maxlen=_MOST_RUNS)  # those that no capture has covered
        self._covered = 0
        self._captured: list[LiveLine] = []  # what captures have already shown of all these

    def paint(self, sequence: str) -> None:
        if newlines := self.current.count("\n"):
            self._earlier.append((self.current.rpartition("\n")[0], self._reach))
        self._covered_text = self._dropped_lines = 0
        self.current, self._reach = "", max(0, self._reach - newlines)
        if up := _UP.fullmatch(sequence):
            self._reach += int(up[1] or 1)
        else:
            self._reach = 0 if ALTERNATE_SCREEN.fullmatch(sequence) else _ANY_LINE

    def capture_started(self) -> None:
        self._covered, self._covered_text = len(self._earlier), self.current.rfind("\n") + 1

    def capture_taken(self, added: Iterable[LiveLine], at_end: bool) -> None:
        """`at_end` if the capture has all the output so far, and the cursor at the end of the text."""
        for _ in range(min(self._covered, len(self._earlier))):
            self._earlier.popleft()
        dropped = self.current.count("\n", 0, self._covered_text)
        self.current, self._covered, self._covered_text = self.current[self._covered_text :], 0, 0
        self._dropped_lines, self._reach = self._dropped_lines + dropped, max(0, self._reach - dropped)
        *finished, unfinished = INVISIBLE.sub("", self.current).split("\n")
        lines = sum(bool(text.strip()) for text in (*finished, unfinished))
        lines += sum(run.count("\n") + 1 for run, _ in self._earlier)
        self._captured = [*self._captured, *added][-lines:] if lines else []
        if at_end:
            self._reach = min(self._reach, len(finished))

    def overflows(self, width: int, height: int) -> bool:
        """Whether the current run has pushed all that was painted off the screen."""
        if (newlines := self.current.count("\n")) and newlines + self._dropped_lines > height:
            return True
        if len(self.current) < width * height // 2:
            return False
        lines = INVISIBLE.sub("", self.current).split("\n")
        return sum(max(1, -(-len(line) // width)) for line in lines) > height + 1

    def take_unseen(self, showing: Sequence[LiveLine], width: int, height: int) -> tuple[list[str], str]:
        """The first lines that no capture has shown, and the output after them, which none can have."""
        *head, rest = self.current.split("\n", len(self._captured) + 2 * height)
        runs = [*self._earlier, ("\n".join(head), self._reach)] if head else self._earlier
        captured = Counter(line.key for line in self._captured)
        shown = [line.key for line in showing if line not in self._captured]
        unseen = []
        for run, reach in runs:
            rewritten = shown[-reach:] if reach else []
            for index, text in enumerate(as_terminal_shows(run, width).split("\n")):
                key = line_key(text)
                if key in rewritten:
                    rewritten.remove(key)
                elif captured[key] > 0:
                    captured[key] -= 1
                    shown.append(key)
                # A run may begin in the middle of a line.
                elif index or not any(key in other for other in rewritten):
                    unseen.append(text.rstrip(" "))
                    shown += filter(None, [key])
        if not head and any(line_key(as_terminal_shows(rest, width)) in line.key for line in showing):
            rest = ""
        self._earlier.clear()
        self.current, self._captured = "", []
        self._covered = self._covered_text = self._dropped_lines = 0
        return unseen, rest
