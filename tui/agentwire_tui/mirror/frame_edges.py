"""Finds the places in a painted pane's output at which the screen is worth reading."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from agentwire_tui.text.escapes import (
    ALTERNATE_SCREEN,
    CLEAR,
    FRAME_BEGINS,
    FRAME_ENDS,
    INVISIBLE,
    KEYS_RETURNED,
    KEYS_TAKEN,
)


class EdgeKind(Enum):
    BEGIN = auto()  # the program says that a frame begins
    END = auto()  # and that it is whole
    REPAINT = auto()  # the next frame seems to begin
    CLEAR = auto()
    SWITCH_SCREENS = auto()
    TAKE_KEYS = auto()
    RETURN_KEYS = auto()


class FrameEdge(NamedTuple):
    """An escape sequence before or after which the screen is whole, or is about to be lost."""

    kind: EdgeKind
    start: int
    end: int


_KINDS = {
    EdgeKind.BEGIN: FRAME_BEGINS,
    EdgeKind.END: FRAME_ENDS,
    EdgeKind.CLEAR: CLEAR,
    EdgeKind.SWITCH_SCREENS: ALTERNATE_SCREEN,
    EdgeKind.TAKE_KEYS: re.compile(re.escape(KEYS_TAKEN)),
    EdgeKind.RETURN_KEYS: re.compile(re.escape(KEYS_RETURNED)),
}
# Without groups, and with the common start in front, `re` skips quickly to each escape.
_EDGE = re.compile("|".join(pattern.pattern for pattern in _KINDS.values()))
# The escapes at the start of a frame, up to the first that takes the cursor to a row or up.
_OPENING = re.compile(r"(?:\r|\x1b\[[?\d;]{0,20}[^\x00-\x3fHfAFJ]){0,12}\x1b\[[\d;]{0,20}[HfAF]")


def opening_at(text: str, start: int) -> str:
    """Returns the escapes with which a frame seems to begin here, or ""."""
    found = _OPENING.match(text, start)
    return found[0] if found else ""


def frame_edges(text: str, start: int, opening: str) -> Iterator[FrameEdge]:
    """Yields the edges of the output from `start` on, in order.

    Several frames come in one read when the reader is late. If the program does not mark them, they are told
    apart by their `opening`: it begins each one with the same move of the cursor.
    """
    for found in _EDGE.finditer(text, start):
        if opening:
            yield from _repaints(text, opening, start, found.start())
        start = found.end()
        yield FrameEdge(_kind_of(found[0]), found.start(), start)
    if opening:
        yield from _repaints(text, opening, start, len(text))


@cache
def _kind_of(sequence: str) -> EdgeKind:
    return next(kind for kind, pattern in _KINDS.items() if pattern.fullmatch(sequence))


def _repaints(text: str, opening: str, start: int, end: int) -> Iterator[FrameEdge]:
    """Yields each place at which the opening comes again after some text."""
    while (again := text.find(opening, start + 1, end)) >= 0:
        if INVISIBLE.sub("", text[start:again]).strip():
            yield FrameEdge(EdgeKind.REPAINT, again, again)
        start = again
