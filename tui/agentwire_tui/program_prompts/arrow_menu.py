"""Reads a list whose option is chosen with the arrow keys, as inquirer and its relatives draw it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len

from agentwire_tui.agents.dialog import DialogOption
from agentwire_tui.agents.general.wording import ends_as_request, has_mark, without_mark
from agentwire_tui.agents.rows import indent, is_border, last_filled
from agentwire_tui.text.screen import Screen

POINTER = re.compile(r"^(?:[ │]{0,4}[❯>›»→▸▶]|│ +●) *(?=[^\s>])", re.MULTILINE)
_TICK = re.compile(r"(?:(?P<on>[◉●◼⬢☑☒]|\[[xX*✓]\])|[◯○◻⬡☐]|\[ \]) +")
_KEY_HINT = re.compile(r"(?i) *(\((use|press|move)\b.*|[-›] +use arrow.*|↑/?↓ .*)$")
_SAYS_MORE = re.compile(r"(?i)reveal more|^[ │]*(\.\.\.|…|[↑↓] .*)$")
_NO_OPTION = re.compile(r"[-─=]{3,}.*|- .*\(.*\)|.*\(disabled\)")
# The lists of these libraries scroll from this length on, and not all of them say so.
_PAGE_LENGTH = 7
_MOST_ROWS_BELOW, _MOST_QUESTION_LINES = 5, 3


class ArrowMenu(NamedTuple):
    """A menu, with the options that are in view."""

    question: str
    row: int  # of the screen, at which the question begins
    options: tuple[DialogOption, ...]
    pointer: int  # an index into `options`
    multi: bool
    more: bool


def find_arrow_menu(screen: Screen, may_be_printed: bool) -> ArrowMenu | None:
    """Returns the menu with which the screen ends, if the cursor is as a live menu leaves it.

    With `may_be_printed`, nothing else tells the menu from a copy that another program has printed.
    """
    numbered = _unwrapped(screen)
    lines = [text for _, text in numbered]
    pointed = next((index for index in reversed(range(len(lines))) if POINTER.match(lines[index])), None)
    if pointed is None:
        return None
    first, last, column = _extent(lines, pointed)
    asked = _question_start(lines, first)
    if asked is None or len(lines) - last - 1 > _MOST_ROWS_BELOW:
        return None
    if screen.cursor_visible and not _holds_cursor(screen, numbered, asked, last, may_be_printed):
        return None
    rows = [index for index in range(first, last + 1) if _is_option(lines[index][column:])]
    if len(rows) < 2 or pointed not in rows or any(POINTER.match(lines[i]) for i in rows if i != pointed):
        return None
    texts = [lines[index][column:] for index in rows]
    ticks = [_TICK.match(text) for text in texts]
    multi = all(ticks)
    options = tuple(
        DialogOption(number, text[tick.end() :], checked=bool(tick["on"]))
        if tick and multi
        else DialogOption(number, text)
        for number, (text, tick) in enumerate(zip(texts, ticks, strict=True), 1)
    )
    question = _KEY_HINT.sub("", " ".join(line.strip() for line in lines[asked:first]))
    more = last - first + 1 >= _PAGE_LENGTH or any(map(_SAYS_MORE.search, lines[last + 1 :]))
    return ArrowMenu(without_mark(question), numbered[asked][0], options, rows.index(pointed), multi, more)


def _unwrapped(screen: Screen) -> list[tuple[int, str]]:
    """Returns the visible lines. These programs break a long one themselves, at the edge of the pane."""
    lines: list[tuple[int, str]] = []
    for row, text in screen.lines(screen.top, last_filled(screen.rows) + 1):
        if lines and cell_len(screen.rows[row - 1]) == screen.width and not _begins_a_row(text):
            lines[-1] = lines[-1][0], lines[-1][1] + text
        else:
            lines.append((row, text))
    # A radio list in a frame marks its other options with `○`, where most lists have a space.
    return [(row, re.sub(r"^│( +)○", r"│\1 ", text)) for row, text in lines]


def _begins_a_row(text: str) -> bool:
    return not text or text.startswith("  ") or has_mark(text) or POINTER.match(text) is not None


def _extent(lines: Sequence[str], pointed: int) -> tuple[int, int, int]:
    """Returns the first and the last line of the list, and the column at which its options begin."""
    pointer = POINTER.match(lines[pointed])
    assert pointer is not None
    column = pointer.end()

    def is_in_list(line: str) -> bool:
        text = line.replace("│", " ", 1)
        is_aligned = indent(text) == column < len(text) and not _KEY_HINT.match(text)
        return is_aligned or (text.startswith(" ") and _NO_OPTION.fullmatch(text.strip()) is not None)

    first = last = pointed
    while first and is_in_list(lines[first - 1]):
        first -= 1
    while last + 1 < len(lines) and is_in_list(lines[last + 1]):
        last += 1
    return first, last, column


def _is_option(text: str) -> bool:
    return not (is_border(text) or _NO_OPTION.fullmatch(text.strip()))


def _question_start(lines: Sequence[str], first: int) -> int | None:
    for index in range(first - 1, max(first - _MOST_QUESTION_LINES, 0) - 1, -1):
        if has_mark(lines[index]):
            return index
    return first - 1 if first and ends_as_request(_KEY_HINT.sub("", lines[first - 1])) else None


def _holds_cursor(
    screen: Screen, numbered: Sequence[tuple[int, str]], asked: int, last: int, may_be_printed: bool
) -> bool:
    """Whether a visible cursor is within the menu, or under it with no other prompt between."""
    end = numbered[last + 1][0] if last + 1 < len(numbered) else last_filled(screen.rows) + 1
    row = screen.top + screen.cursor[1]
    is_under = row >= end and last + 1 == len(numbered) and not may_be_printed
    return has_mark(numbered[asked][1]) and (numbered[asked][0] <= row < end or is_under)
