"""Fits a pane's screen into a smaller panel."""

import re
from collections.abc import Sequence
from functools import lru_cache

from rich.cells import set_cell_size
from rich.color import Color as RichColor
from rich.terminal_theme import TerminalTheme
from textual.color import Color
from textual.content import Content
from textual.style import Style

from agentwire_tui.protocol.events import Preview
from agentwire_tui.text import styles
from agentwire_tui.ui.formatting import visible_line, wrapped

_FILLER = re.compile(r"([ ─━═╌┄▔▁▀▄=_.-])\1{3,}")
_RULE = re.compile(r"[─━═╌▔▀▄╭╮╰╯ ]{12,}")
# An agent's input box and footer take up to this many rows that are not blank.
_INPUT_BOX_ROWS = 6
_CURSOR = "not reverse $background on $accent"


def screen_rows(
    styled: Sequence[str], width: int, height: int, colours: TerminalTheme, skip_input_box: bool
) -> list[Content]:
    """Returns the rows that fit.

    The newest rows matter most, so blank rows give way first, then an agent's input box.
    """
    rows = [_content(spans, colours) for spans in styles.split_spans(styled)]
    while rows and not rows[-1]:
        rows.pop()
    rows = [part for row in rows for part in wrapped(_narrowed(row, width), width)]
    if len(rows) > height:
        rows = [row for index, row in enumerate(rows) if row or (index and rows[index - 1])]
    if len(rows) > height and height < 2 * _INPUT_BOX_ROWS:
        rows = [row for row in rows if row]
        if len(rows) > height and skip_input_box:
            last_rows = range(max(1, len(rows) - _INPUT_BOX_ROWS), len(rows))
            rows = rows[: next((index for index in last_rows if _RULE.fullmatch(rows[index].plain)), None)]
    return rows


def rows_with_cursor(preview: Preview, width: int, height: int, colours: TerminalTheme) -> list[Content]:
    """Returns the last rows that fit, or those from the cursor's on if it is above them."""
    rows = [_content(spans, colours) for spans in styles.split_spans(preview["rows"])]
    column, cursor_row = preview.get("cursor", (0, len(rows)))
    if has_cursor := cursor_row < len(rows):
        rows[cursor_row] = _with_cursor(rows[cursor_row], column)
    while rows and not rows[-1]:
        rows.pop()
    parts = [wrapped(_narrowed(row, width), width) for row in rows]
    shown = [part for row in parts for part in row]
    first = max(0, len(shown) - height)
    if has_cursor:
        first = min(first, sum(map(len, parts[:cursor_row])))
    return shown[first : first + height]


def _with_cursor(row: Content, column: int) -> Content:
    index = len(set_cell_size(row.plain, column))
    row += Content(" " * (index + 1 - len(row)))
    if row.plain[index] == " ":  # which wrapping would drop
        row = row[:index] + Content("\N{NO-BREAK SPACE}") + row[index + 1 :]
    return row.stylize(_CURSOR, index, index + 1)


def _content(spans: Sequence[styles.StyleSpan], colours: TerminalTheme) -> Content:
    return Content.assemble(
        *((visible_line(span.text), _style(span.style, colours)) for span in spans)
    ).rstrip()


def _narrowed(row: Content, width: int) -> Content:
    """Rules and padding shrink, so that boxes and right-aligned text survive."""
    while (excess := row.cell_length - width) > 0:
        run = max(_FILLER.finditer(row.plain), key=lambda run: len(run[0]), default=None)
        if run is None:
            break
        row = row[: run.end() - min(excess, len(run[0]) - 2)] + row[run.end() :]
    return row


@lru_cache(maxsize=1024)
def _style(style: styles.Style, colours: TerminalTheme) -> Style:
    return Style(
        foreground=_colour(style.foreground, colours),
        background=_colour(style.background, colours),
        bold="bold" in style.flags,
        dim="dim" in style.flags,
        italic="italic" in style.flags,
        underline="underline" in style.flags,
        reverse="reverse" in style.flags,
    )


def _colour(parameters: str, colours: TerminalTheme) -> Color | None:
    match [min(int(number), 255) for number in re.findall(r"\d{1,9}", parameters)]:
        case [_, 2, *_, red, green, blue]:
            return Color(red, green, blue)
        case [_, 5, number]:
            pass
        case [code]:
            number = code % 10 + (8 if code >= 90 else 0)
        case _:
            return None
    return Color(*RichColor.from_ansi(number).get_truecolor(colours))
