"""Keeps a copy of a pane's screen in memory, by giving the pane's output to a terminal emulator."""

import re
from collections import deque
from dataclasses import replace

from agentwire_tui.mirror.emulator import Emulator
from agentwire_tui.mirror.seed import Seed, blank_seed, output_for
from agentwire_tui.text.screen import Screen

# A dialog can be taller than its screen, and a persistent trigger searches above it.
HISTORY_ROWS = 200
MOST_CELLS = 2_000_000
_MOST_DEFERRED_BYTES = 1 << 20
_CANCEL_SEQUENCE = b"\x18"
# tmux takes `ESC k` as the start of a window's name, repeats a character for a row at most, and has no
# switch between 80 and 132 columns.
_DIFFERS_IN_TMUX = re.compile(r"\x1b(?:k|\[\d{3,}b|\[\?(?:[\d;]*;)?40(?:;[\d;]*)?h)")


class Mirror:
    """A pane's screen, as its output so far has drawn it.

    Most panes only print plain lines, and nobody needs their screen. So the emulator is made only when it is
    first needed, and of a flood it gets only the end.
    """

    def __init__(self, seed: Seed, history_rows: int = HISTORY_ROWS, defers: bool = True) -> None:
        """Without `defers`, the emulator gets all output at once, as it must in order to answer queries."""
        self._history_rows, self._defers = history_rows, defers
        self._deferred: deque[tuple[bytes, int]] = deque()  # plain output, and how many lines each part ends
        self._deferred_lines = self._deferred_size = 0
        self.reseed(seed)

    def reseed(self, seed: Seed) -> None:
        """Starts afresh from a capture."""
        screen = seed.screen.with_history(self._history_rows)
        main_screen = seed.main_screen[-self._history_rows - screen.height :]
        self._seed = Seed(replace(screen, history_size=screen.top), main_screen, seed.hidden)
        self.size = screen.width, screen.height
        self._emulator: Emulator | None = None
        self._clear_deferred()

    @property
    def emulator(self) -> Emulator:
        """The emulator, once it has been given all the output."""
        if self._emulator is None:
            self._emulator = Emulator(*_within_limit(*self.size))
            self._emulator.feed(output_for(self._seed).encode())
            self._seed = blank_seed(self.size)
        if self._deferred:
            output = b"".join(data for data, _ in self._deferred)
            self._clear_deferred()
            self._emulator.feed(output)
        return self._emulator

    @property
    def history_size(self) -> int:
        return self._seed.screen.history_size if self._is_only_seed else self.emulator.history_size

    def write(self, text: str) -> None:
        self.emulator.feed(self._as_tmux_reads(text))

    def write_plain(self, output: str | bytes) -> None:
        """Takes output that stays on the cursor's line or adds lines. As bytes, it may only have styles."""
        data = self._as_tmux_reads(output) if isinstance(output, str) else output
        if not self._defers:
            self.emulator.feed(data)
            self.drop_old_history()
            return
        self._deferred.append((data, data.count(b"\n")))
        self._deferred_lines += self._deferred[-1][1]
        self._deferred_size += len(data)
        self._drop_what_scrolls_away()
        if self._deferred_size > _MOST_DEFERRED_BYTES or len(self._deferred) > 4 * self._history_rows:
            self.drop_old_history()

    def end_open_sequence(self) -> None:
        """Ends an escape sequence that was left open, so that it cannot swallow later output."""
        if self._emulator and not self._deferred and self._emulator.is_within_sequence:
            self._emulator.feed(_CANCEL_SEQUENCE)

    def resize(self, width: int, height: int) -> None:
        self.emulator.resize(*_within_limit(width, height))
        self.size = width, height

    def drop_old_history(self) -> int:
        """Frees the history that is no longer needed, and returns how many rows that was."""
        return 0 if self._is_only_seed else self.emulator.drop_history(keep=self._history_rows)

    def screen(self, history: int = 0, command: str = "") -> Screen:
        """Returns the screen with this many rows of its history, and with `command` as its program."""
        if self._is_only_seed:
            return replace(self._seed.screen.with_history(history), command=command)
        return self.emulator.screen(history, command)

    def differs_from(self, capture: Screen) -> bool:
        """Returns whether tmux shows something else. A pane that is too large to mirror never differs."""
        size = capture.width, capture.height
        return _within_limit(*size) == size and _outline(self.screen()) != _outline(capture)

    @property
    def _is_only_seed(self) -> bool:
        return self._emulator is None and not self._deferred

    def _drop_what_scrolls_away(self) -> None:
        """Forgets all before the lines that fill the screen and its history, and frees the emulator."""
        needed = self.size[1] + self._history_rows
        if self._deferred_lines <= 2 * needed:
            return
        lines, parts = 0, []
        while lines <= needed:
            data, count = self._deferred.pop()
            parts.append(data)
            lines += count
        tail = b"\n".join(b"".join(reversed(parts)).rsplit(b"\n", needed + 1)[1:])
        title = self._emulator.title if self._emulator else self._seed.screen.title
        self._seed, self._emulator = blank_seed(self.size, title), None
        self._deferred = deque([(tail, needed)])
        self._deferred_lines, self._deferred_size = needed, len(tail)

    def _clear_deferred(self) -> None:
        self._deferred.clear()
        self._deferred_lines = self._deferred_size = 0

    def _as_tmux_reads(self, text: str) -> bytes:
        return _DIFFERS_IN_TMUX.sub(self._equivalent, text).encode(errors="replace")

    def _equivalent(self, sequence: re.Match[str]) -> str:
        match sequence[0][-1]:
            case "k":
                return "\x1b_"  # a string that the emulator skips
            case "b":
                return f"\x1b[{min(int(sequence[0][2:-1][:6]), self.size[0])}b"
        return ""


def _within_limit(width: int, height: int) -> tuple[int, int]:
    return width, min(height, MOST_CELLS // width)


def _outline(screen: Screen) -> tuple[object, ...]:
    """Returns what is compared of a screen.

    tmux 3.5 and later keep a tab where the emulator has spaces. And tmux keeps U+FE0E, which asks for a
    glyph's text style, where the emulator drops it as needless.
    """
    rows = [row.replace("\ufe0e", "").expandtabs().rstrip(" ") for row in screen.rows[screen.top :]]
    return screen.width, screen.alternate, screen.cursor, rows
