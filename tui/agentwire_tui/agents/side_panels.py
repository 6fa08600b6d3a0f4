"""Reads the screens of an agent that draws its box, dialogs and messages as panels with a bar on the left."""

from agentwire_tui.agents.pattern import SafePattern
from agentwire_tui.agents.rows import ScreenRow, indent, style_at
from agentwire_tui.text.screen import Screen
from agentwire_tui.text.styles import has_hue


def panel_above(side: SafePattern, screen: Screen, stop: int) -> range:
    """Returns the rows of the panel that ends just before the row `stop`. It is empty if none does."""
    start = stop
    while start > screen.top and side.search(screen.rows[start - 1]):
        start -= 1
    return range(start, stop)


def without_side(side: SafePattern, screen: Screen, rows: range) -> list[ScreenRow]:
    return [ScreenRow(index, side.blank(screen.rows[index]), screen.width) for index in rows]


def is_users_panel(screen: Screen, row: int) -> bool:
    """Whether the row belongs to a message of the user's, and not to a tool's output.

    A message's bar stands beside its panel's shade. A tool's bar lies on that shade, in the page's colour.
    """
    spans, column = screen.spans[row], indent(screen.rows[row])
    page, bar, inside = (style_at(spans, at) for at in (0, column, column + 1))
    if bar.background != page.background:
        return False
    return has_hue(bar.foreground) or bool(inside.background and inside.background != bar.background)


def is_first_in_panel(side: SafePattern, screen: Screen, row: int) -> bool:
    """Whether the panel's start is in view, and has no text above this row."""
    above = panel_above(side, screen, row)
    return bool(above) and not any(each.text for each in without_side(side, screen, above))
