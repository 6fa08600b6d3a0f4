"""Finds the box in which the user types, and what they have typed."""

from dataclasses import dataclass, replace

from agentwire_tui.agents.profile import InputBoxSpec
from agentwire_tui.agents.rows import indent, is_faint_on_any_theme, last_filled, style_at
from agentwire_tui.agents.side_panels import panel_above
from agentwire_tui.text.screen import Screen
from agentwire_tui.text.styles import split_spans

_PLAIN_ROWS, _PLAIN_FOOTER_ROWS = 20, 3

_UNDER_CURSOR = "\u200b"  # keeps a cursor that is drawn at the end of a line from being trimmed


@dataclass(frozen=True)
class InputBoxOnScreen:
    """Where the input box is, and the draft and footer that it shows."""

    top: int  # the index of its opening row
    draft: str
    footer: str
    row: int  # the index of the row with its prompt


def find_input_box(spec: InputBoxSpec, screen: Screen) -> InputBoxOnScreen | None:
    """Finds the input box, which is the lowest thing on a live screen but for its footer."""
    screen = _without_decoration(spec, screen)
    if spec.side:
        return _box_with_side(spec, screen)
    rows = screen.rows
    last = last_filled(rows)
    foreign_rows = 0
    for index in range(last, screen.top - 1, -1):
        if prompt := spec.prompt.search(rows[index]):
            if box := _box_at(spec, screen, index, prompt.end(), last):
                return box
        elif rows[index][:1].strip() and not spec.footer.search(rows[index]):
            foreign_rows += 1
            if foreign_rows > 1:  # the closing row is the only one allowed
                break
    return find_plain_box(spec, screen)


def find_plain_box(spec: InputBoxSpec, screen: Screen) -> InputBoxOnScreen | None:
    """Finds the box as it is drawn for a screen reader: last on the screen, under its footer."""
    rows, cursor = screen.rows, screen.top + screen.cursor[1]
    if not spec.plain_prompt or cursor < last_filled(rows):
        return None
    for first in range(min(cursor, len(rows) - 1), max(cursor - _PLAIN_ROWS, 0), -1):
        if prompt := spec.plain_prompt.search(rows[first]):
            above = range(first - 1, max(first - 1 - _PLAIN_FOOTER_ROWS, -1), -1)
            status = next((index for index in above if spec.plain_footer.search(rows[index])), None)
            if status is None or not all(rows[status:first]):
                return None
            text = "\n".join(rows[first : cursor + 1])[prompt.end() :].rstrip()
            is_hint = first == cursor and spec.placeholder.search(text)
            return InputBoxOnScreen(status + 1, "" if is_hint else text, "\n".join(rows[status:first]), first)
    return None


def _without_decoration(spec: InputBoxSpec, screen: Screen) -> Screen:
    """Blanks an animation in the rows round the cursor. It plays only while the box is empty."""
    cursor = screen.top + screen.cursor[1]
    near = slice(max(cursor - 1, 0), cursor + 2)
    if not (spec.decoration and spec.decoration.search("".join(screen.rows[near]))):
        return screen
    rows = list(screen.styled_rows)
    for index, row in enumerate(rows[near], near.start):
        for found in spec.decoration.find_all(row):
            rows[index] = rows[index][: found.start()] + " " * len(found[0]) + rows[index][found.end() :]
    return replace(screen, styled_rows=rows)


def _box_with_side(spec: InputBoxSpec, screen: Screen) -> InputBoxOnScreen | None:
    """Finds a box that is a panel: an empty row, the draft, another empty row, and its status."""
    rows, cursor = screen.rows, screen.top + screen.cursor[1]
    if not (screen.cursor_visible and cursor < len(rows) and (side := spec.side.search(rows[cursor]))):
        return None
    stop = next((index for index in range(cursor, len(rows)) if not spec.side.search(rows[index])), None)
    if stop is None or not spec.closing.search(rows[stop]):
        return None
    panel = panel_above(spec.side, screen, stop)
    empty = [index for index in panel if not spec.side.blank(rows[index])]
    if not (empty and panel.start == empty[0] < cursor < empty[-1]):
        return None
    column = max(found.end() for index in panel if (found := spec.side.search(rows[index]) or side))
    text = "\n".join(row[column:] for row in rows[panel.start + 1 : empty[-1]]).rstrip()
    is_placeholder = screen.cursor[0] <= column and spec.placeholder.search(text)
    footer = "\n".join(rows[empty[-1] + 1 : last_filled(rows) + 1])
    return InputBoxOnScreen(panel.start, "" if is_placeholder else text, footer, panel.start + 1)


def _edges_of_rules(
    spec: InputBoxSpec, screen: Screen, first: int, column: int, last: int
) -> tuple[int, int] | None:
    """Returns the box's opening and closing rows."""
    rows = screen.rows
    edge = first - 1 if first and spec.edge.search(rows[first - 1]) else None
    above = range(first - 1, max(first - 2 - spec.gap, -1), -1)
    top = next((index for index in above if index != edge and spec.opening.search(rows[index])), edge)
    stop = first + 1
    while stop <= last and (
        not rows[stop]
        or indent(rows[stop]) >= max(column, 1)
        or (spec.repeats_prompt and spec.prompt.search(rows[stop]))
    ):
        stop += 1
    stop = _end_of_shade(screen, first, stop)
    return (
        (top, stop) if top is not None and spec.closing.search(rows[stop] if stop <= last else "") else None
    )


def _end_of_shade(screen: Screen, first: int, stop: int) -> int:
    """Ends a draft where its background colour ends, since the footer may be indented as deeply."""
    later = [index for index in range(first + 1, stop) if screen.rows[index]]
    if not later or not (shade := _background(screen, first)):
        return stop
    return next((index for index in later if _background(screen, index) != shade), stop)


def _background(screen: Screen, index: int) -> str:
    return style_at(screen.spans[index], indent(screen.rows[index])).background


def _edges_of_shade(screen: Screen, first: int, last: int) -> tuple[int, int] | None:
    """Returns the edges of a box that is drawn as a background colour.

    A message in the transcript is shaded too, but only the box has the cursor.
    """
    rows, cursor = screen.rows, screen.top + screen.cursor[1]
    if not first or rows[first - 1] or not (shade := style_at(screen.spans[first], 0).background):
        return None
    filled = (index for index in range(first + 1, last + 1) if rows[index])
    footer = next((index for index in filled if style_at(screen.spans[index], 0).background != shade), None)
    is_box = footer is not None and not rows[footer - 1] and first <= cursor < footer - 1
    return (first - 1, footer - 1) if footer and is_box else None


def _edges_of_gaps(screen: Screen, first: int, column: int, last: int) -> tuple[int, int] | None:
    """Returns the blank rows round a box that has neither rules nor a shade. The last block is its footer.

    A message in the transcript and a menu's first option look the same, but neither has a visible cursor.
    """
    rows, (cursor_column, cursor_row) = screen.rows, screen.cursor
    if not (first and screen.cursor_visible and cursor_column >= column) or rows[first - 1]:
        return None
    stop = next((index for index in range(last, first, -1) if not rows[index]), first)
    is_indented = all(indent(row) >= column for row in rows[first + 1 : stop] if row)
    return (first - 1, stop) if is_indented and first <= screen.top + cursor_row < stop else None


def _box_at(
    spec: InputBoxSpec, screen: Screen, first: int, column: int, last: int
) -> InputBoxOnScreen | None:
    rows = screen.rows
    edges = _edges_of_rules(spec, screen, first, column, last)
    if edges is None and spec.shaded:
        edges = _edges_of_shade(screen, first, last)
    if edges is None and spec.bare:
        edges = _edges_of_gaps(screen, first, column, last)
    if edges is None:
        return None
    top, stop = edges
    if not all(spec.footer.search(row) for row in rows[stop + 1 : last + 1]):
        return None
    text = "\n".join(row[column:] for row in rows[first:stop]).rstrip().rstrip(_UNDER_CURSOR).rstrip()
    may_be_grey = spec.grey_hints and screen.cursor == (column, first - screen.top)
    if text and (spec.placeholder.search(text) or _is_hint(screen.styled_rows[first], column, may_be_grey)):
        text = ""
    return InputBoxOnScreen(top, text, "\n".join(rows[stop : last + 1]), first)


def _is_hint(styled_row: str, column: int, may_be_grey: bool) -> bool:
    """Whether the text is a suggestion: dim or grey, but for the letter under the agent's own cursor."""
    styles = [style for text, style in split_spans([styled_row])[0] for _ in text][column:]
    if styles and ("reverse" in styles[0].flags or (may_be_grey and len(styles) > 1)):
        del styles[0]
    return bool(styles) and (is_faint_on_any_theme(styles[0]) if may_be_grey else "dim" in styles[0].flags)
