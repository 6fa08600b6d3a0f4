"""The plain stretches between a pane's paints. Their lines need no capture when none could be in time."""

from collections import Counter, deque
from collections.abc import Iterable, Sequence

from agentwire_tui.text.escapes import INVISIBLE
from agentwire_tui.text.stream import render
from agentwire_tui.watching.line import Line, line_key

_MOST_RUNS = 1000


class PlainRuns:
    def __init__(self) -> None:
        self.current = ""  # since the last paint
        self._earlier: deque[str] = deque(maxlen=_MOST_RUNS)  # those that no capture has covered
        self._covered = 0
        self._painted = self._painted_before_capture = False
        self._captured: list[Line] = []  # what captures have added since `current` began

    def paint(self) -> None:
        if "\n" in self.current:
            self._earlier.append(self.current)
        self.current, self._painted = "", True

    def capture_started(self) -> None:
        self._covered = len(self._earlier)
        self._painted_before_capture |= self._painted
        self._painted = False

    def capture_taken(self, added: Iterable[Line]) -> None:
        for _ in range(min(self._covered, len(self._earlier))):
            self._earlier.popleft()
        if self._painted_before_capture:
            self._captured = []
        self._covered, self._painted_before_capture = 0, False
        self._captured += added

    def overflows(self, width: int, height: int) -> bool:
        """Whether the current run has pushed all that was painted off the screen."""
        if self.current.count("\n") > height:
            return True
        if len(self.current) < width * height // 2:
            return False
        lines = INVISIBLE.sub("", self.current).split("\n")
        return sum(max(1, -(-len(line) // width)) for line in lines) > height + 1

    def take_unseen(self, showing: Sequence[Line], width: int, height: int) -> tuple[list[str], str]:
        """The first lines that no capture has shown, and the output after them, which none can have."""
        *head, rest = self.current.split("\n", len(self._captured) + 2 * height)
        runs = [run.rpartition("\n")[0] for run in self._earlier] + ["\n".join(head)] * bool(head)
        captured = Counter(line.key for line in self._captured)
        on_screen = {line.key for line in showing}
        unseen = []
        for run in runs:
            repainted = on_screen - set(+captured)
            for index, text in enumerate(render(run, width).split("\n")):
                key = line_key(text)
                if captured[key] > 0:
                    captured[key] -= 1
                elif key in repainted:
                    repainted.remove(key)
                # A run may begin in the middle of a line.
                elif index or not any(key in other for other in on_screen):
                    unseen.append(text.rstrip(" "))
                    on_screen.add(key)
        if not head and any(line_key(render(rest, width)) in other for other in on_screen):
            rest = ""
        self._earlier.clear()
        self.current, self._captured = "", []
        return unseen, rest
