"""Reads single rows of a screen: their indent, frame and colours."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from agentwire_tui.text.styles import Style, StyleSpan

_BORDER = re.compile(r"[ │]*(?:[╭╰┌└├][─┬┴┼]{2,}[╮╯┐┘┤]|[─━╌▔▀▄]{8,})[ │]*|╭─.*╮")
_LIGHT_GREY = "37"  # what a dark theme of 16 colours has for faint


class ScreenRow(NamedTuple):
    """One row of a screen.

    `text` keeps its columns, and `edge` is the column at which it would have been wrapped.
    """

    number: int
    text: str
    edge: int


def indent(text: str) -> int:
    return len(text) - len(text.lstrip(" "))


def is_border(text: str) -> bool:
    return _BORDER.fullmatch(text) is not None


def unframe(number: int, text: str, width: int) -> ScreenRow:
    """Returns the row with spaces in place of no-break spaces and of the sides of the boxes round it."""
    text = text.replace("\xa0", " ").rstrip(" ")
    while text.endswith("│") and text.lstrip(" ").startswith("│") and text.count("│") > 1:
        width -= 2
        text = text[:-1].replace("│", " ", 1).rstrip(" ")
    return ScreenRow(number, text, width)


def last_filled(rows: Sequence[str], stop: int | None = None) -> int:
    """Returns the index of the last row before `stop` that is not blank, or -1."""
    index = (len(rows) if stop is None else stop) - 1
    while index >= 0 and not rows[index]:
        index -= 1
    return index


def style_at(spans: Sequence[StyleSpan], offset: int) -> Style:
    for span in spans:
        offset -= len(span.text)
        if offset < 0:
            return span.style
    return Style()


def is_faint_on_any_theme(style: Style) -> bool:
    """Whether the text is faint, for an agent that draws its normal text in the terminal's own colour."""
    return style.is_faint or style.foreground == _LIGHT_GREY


def colours_in(spans: Sequence[StyleSpan]) -> set[tuple[str, bool]]:
    """Returns the colour and dimness of each run of words in the row."""
    return {(style.foreground, "dim" in style.flags) for text, style in spans if text.strip(" │\xa0")}
