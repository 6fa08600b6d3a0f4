"""Describes a pane as a terminal has rendered it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from agentwire_tui.text.styles import SGR, StyleSpan, split_spans, style_after

# `capture-pane -e` prints hyperlinks and character-set shifts besides styles. Anything else loses its ESC.
_NOT_STYLE = re.compile(r"\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[\x0e\x0f]|\x1b(?!\[[\d;:]*m)")
# Between two shifts, tmux gives the letters that a program printed in order to draw lines.
_LINE_DRAWING = re.compile(r"(?<=\x0e)[^\x0f]*")
_LETTER_OR_STYLE = re.compile(rf"{SGR.pattern}|[`-~]")
_LINES = dict(zip("`abcdefghijklmnopqrstuvwxyz{|}~", "◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·", strict=True))


class ShownLine(NamedTuple):
    """A line of a screen with its wrapping undone, and whether it can still change."""

    text: str
    echo: bool = False  # the user's own words
    finished: bool = False
    being_written: bool = False
    in_history: bool = False
    blanks_above: int = 0
    lead: str = ""  # the indent and markers that an agent has drawn before `text`


@dataclass(frozen=True)
class Screen:
    """One picture of a pane, from tmux or from its mirror.

    `rows` is the captured part of the history, then the visible screen, from index `top` on.
    """

    styled_rows: Sequence[str]
    width: int
    height: int
    wrapped: frozenset[int] = field(default_factory=frozenset)  # rows that tmux continued on the next one
    cursor: tuple[int, int] = (0, 0)  # column, and row of the visible screen
    alternate: bool = False
    history_size: int = 0
    title: str = ""
    command: str = ""
    in_mode: bool = False  # copy mode or another tmux mode, which takes the pane's keys
    dead: bool = False
    history_limit: int = 1 << 30
    cursor_visible: bool = field(default=True, compare=False)
    is_moving: bool = field(default=False, compare=False)  # it is a frame of output that may go on
    drawn: "Screen | None" = field(default=None, compare=False, repr=False)  # if its bars were taken out

    @property
    def as_drawn(self) -> "Screen":
        """The screen with its scroll bar and side bar, as tmux has it."""
        return self.drawn or self

    @cached_property
    def rows(self) -> list[str]:
        """The rows as plain text, without trailing spaces."""
        return [row.rstrip(" ") for row in self._padded_rows]

    @cached_property
    def spans(self) -> list[tuple[StyleSpan, ...]]:
        return split_spans(self.styled_rows)

    @cached_property
    def top(self) -> int:
        return max(0, len(self.styled_rows) - self.height)

    @property
    def history_is_full(self) -> bool:
        """A full history sheds its oldest tenth at once."""
        return self.history_size >= 0.9 * self.history_limit

    def with_history(self, rows: int) -> "Screen":
        """Returns the screen with at most this many rows of its history."""
        if (cut := self.top - rows) <= 0:
            return self
        first, *others = self.styled_rows[cut:]
        wrapped = frozenset(index - cut for index in self.wrapped if index >= cut)
        return replace(
            self, styled_rows=[style_after(self.styled_rows[:cut]) + first, *others], wrapped=wrapped
        )

    def lines(self, start: int = 0, stop: int | None = None) -> list[tuple[int, str]]:
        """Returns the rows with tmux's wrapping undone, each with the index of its first row."""
        lines: list[tuple[int, str]] = []
        for index, row in enumerate(self._padded_rows[start:stop], start):
            if lines and index - 1 in self.wrapped:
                lines[-1] = (lines[-1][0], lines[-1][1] + row)
            else:
                lines.append((index, row))
        return [(index, text.rstrip(" ")) for index, text in lines]

    @cached_property
    def _padded_rows(self) -> list[str]:
        return SGR.sub("", "\n".join(self.styled_rows)).split("\n")


def styled_rows(capture: str) -> list[str]:
    """Returns the rows of a `capture-pane -p -e -N`, with no escape left but styles."""
    if "\x0e" in capture:
        capture = _LINE_DRAWING.sub(_as_lines, capture)
    return _NOT_STYLE.sub("", capture).removesuffix("\n").split("\n")


def _as_lines(shifted: re.Match[str]) -> str:
    return _LETTER_OR_STYLE.sub(lambda found: _LINES.get(found[0], found[0]), shifted[0])


def wrapped_rows(rows: Sequence[str], joined: Sequence[str]) -> frozenset[int]:
    """Returns which rows tmux wrapped, from a capture with `-J` and one without."""
    if len(rows) == len(joined):
        return frozenset()
    wrapped = set()
    index = 0
    for line in joined:
        missing = len(line.rstrip(" "))
        while index < len(rows) - 1 and (missing := missing - len(SGR.sub("", rows[index]))) > 0:
            wrapped.add(index)
            index += 1
        # Spaces that ran past the edge took a row of their own.
        spare = len(line) - len(line.rstrip(" ")) + missing
        while spare > 0 and index < len(rows) - 1 and SGR.sub("", rows[index + 1]).isspace():
            wrapped.add(index)
            index += 1
            spare -= len(SGR.sub("", rows[index]))
        index += 1
    return frozenset(wrapped)


def squeeze(text: str) -> str:
    """Returns the text without its white space, which is all that rewrapping changes."""
    return "".join(text.split())
