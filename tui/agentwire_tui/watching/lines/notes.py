"""What a recording's lines do not say: which are echoes, which repaint others, and when they were erased.

With these notes, a search of the recording finds what triggers would have fired on. They hold no text.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from math import inf
from typing import NamedTuple, get_args

from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.triggers.text_origin import LINE_KINDS, HitSource, TextOrigin
from agentwire_tui.watching.lines.line import LiveLine

ECHO = "echo"  # the line is the echo of a message that we typed
REPEAT = "repeat"  # it took the place of the others, so a match that they had is not new
GONE = "gone"  # after it, the others were no longer on the screen
BACK = "back"  # after it, the others were on the screen again
COMMAND = "command"  # it and the others are the exact command that a prompt asked about
TWIN = "twin"  # it and the others may be one line, from the screen and from the session file
OLD = "old"  # it and the others were no new output, so nothing fired on them
TURN = "turn"  # an agent's turn began with it, so no later line is the twin of an earlier one
MARGIN = "margin"  # the two others are no lines, but the blank lines above it on the screen, and its indent
ORDER = "order"  # in the frame that followed it, the screen ended in the others, in that order
# It and the others have this origin. Lines with no such note are a plain program's.
ORIGINS = {
    f"{source}:{kind}": TextOrigin(source, kind) for source in get_args(HitSource) for kind in LINE_KINDS
}

# More than a screen and the persistent triggers' window hold.
REACH_LINES = 400
MOST_LINES_PER_NOTE = 200


class RecordingNote(NamedTuple):
    """One note on a recorded line, which may name other lines."""

    line_number: int
    kind: str
    others: tuple[int, ...] = ()

    def written(self) -> str:
        runs = [[n for _, n in run] for _, run in groupby(enumerate(self.others), lambda e: e[1] - e[0])]
        return " ".join([str(self.line_number), self.kind, *(f"{run[0]}+{len(run)}" for run in runs)])

    @classmethod
    def read(cls, written: str) -> "RecordingNote":
        number, kind, *runs = written.split()
        spans = (map(int, run.split("+")) for run in runs)
        return cls(int(number), kind, tuple(n for first, count in spans for n in range(first, first + count)))


class Notes:
    """Writes a pane's notes. A line counts as gone once it has stayed away for `patience`."""

    def __init__(self, write: Callable[[RecordingNote], None], patience: float) -> None:
        self._write, self._patience = write, patience
        self._gone_at: dict[int, float] = {}  # in the order of time
        self._gone: set[int] = set()

    @property
    def deadline(self) -> float:
        return next(iter(self._gone_at.values()), inf)

    def echo(self, number: int) -> None:
        self._write(RecordingNote(number, ECHO))

    def repeat(self, number: int, others: Iterable[int]) -> None:
        if earlier := sorted({other for other in others if other < number}):
            self._write(RecordingNote(number, REPEAT, tuple(earlier)))

    def command(self, dialog: Dialog, lines: Sequence[str], end: int) -> None:
        """Marks the dialog's exact command among its `lines`, which were recorded just before `end`."""
        if dialog.command is None or dialog.command.exact is None or dialog.command.from_file:
            return
        wanted = dialog.command.exact.split("\n")
        starts = (at for at in range(len(lines)) if list(lines[at : at + len(wanted)]) == wanted)
        if (start := next(starts, None)) is not None:
            first = end - len(lines) + start
            self.exact_command(range(first, first + len(wanted)))

    def exact_command(self, numbers: range) -> None:
        self._write(RecordingNote(numbers.start, COMMAND, tuple(numbers[1:])))

    def origin(self, numbers: range, origin: TextOrigin) -> None:
        self._write_for_all(numbers, f"{origin.source}:{origin.kind}")

    def old(self, numbers: range) -> None:
        self._write_for_all(numbers, OLD)

    def margin(self, number: int, blanks_above: int, indent: int) -> None:
        if blanks_above or indent:
            self._write(RecordingNote(number, MARGIN, (blanks_above, indent)))

    def order(self, first_new: int, numbers: Sequence[int]) -> None:
        if numbers and first_new > 0:
            self._write(RecordingNote(first_new - 1, ORDER, tuple(numbers)))

    def turn(self, first_line: int) -> None:
        self._write(RecordingNote(first_line, TURN))

    def write(self, note: RecordingNote) -> None:
        self._write(note)

    def twins(self, number: int, others: Iterable[int]) -> None:
        """Notes each pair at its later line."""
        if earlier := sorted(other for other in others if other < number):
            self._write(RecordingNote(number, TWIN, tuple(earlier)))
        for later in (other for other in others if other > number):
            self._write(RecordingNote(later, TWIN, (number,)))

    def _write_for_all(self, numbers: range, kind: str) -> None:
        for first in numbers[::MOST_LINES_PER_NOTE]:
            last = min(first + MOST_LINES_PER_NOTE, numbers.stop)
            self._write(RecordingNote(first, kind, tuple(range(first + 1, last))))

    def overwrite(self, number: int, earlier: Sequence[int]) -> None:
        if earlier:
            self._write(RecordingNote(number, GONE, tuple(earlier)))

    def erase(self, numbers: Iterable[int], now: float) -> None:
        for number in numbers:
            if number not in self._gone:
                self._gone_at.setdefault(number, now + self._patience)

    def erase_all(self, end: int, now: float) -> None:
        self.erase(range(max(0, end - REACH_LINES), end), now)

    def observe(self, window: Sequence[LiveLine], end: int, now: float) -> None:
        """Notes which lines of a painted screen have vanished from it, and which have come back."""
        showing = {number for line in window if line.gone_since is None for number in line.places}
        self.erase((n for line in window if line.gone_since is not None for n in line.places), now)
        self._gone_at = {number: due for number, due in self._gone_at.items() if number not in showing}
        if back := showing & self._gone:
            self._gone.difference_update(back)
            self._write(RecordingNote(end - 1, BACK, tuple(sorted(back))))

    def end(self, end: int) -> None:
        """Notes all lines as gone, since the pane has closed."""
        self.erase_all(end, 0)
        self.tick(end, inf)

    def tick(self, end: int, now: float) -> None:
        if gone := sorted(number for number, due in self._gone_at.items() if due <= now):
            self._gone_at = {number: due for number, due in self._gone_at.items() if due > now}
            self._gone = {number for number in self._gone if number >= end - REACH_LINES}.union(gone)
            self._write(RecordingNote(end - 1, GONE, tuple(gone)))
