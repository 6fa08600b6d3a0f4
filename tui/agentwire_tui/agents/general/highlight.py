"""Tells which of a dialog's options is drawn as the chosen one, where only its style says so."""

from collections.abc import Sequence

from agentwire_tui.agents.general.panel import Panel
from agentwire_tui.text.styles import Style, has_hue

_REVERSE = "reverse"
_MOST_ROWS_ABOVE = 12


def fill_of(style: Style) -> str:
    """Returns what is behind a text in this style, or "" for the terminal's own background."""
    return _REVERSE if _REVERSE in style.flags else style.background


def ground_above(panel: Panel, row: int) -> str:
    """Returns the fill behind the panel's ordinary text, as the nearest words above this row have it."""
    for above in range(row - 1, row - _MOST_ROWS_ABOVE, -1):
        if any(map(str.isalpha, line := panel.line(above))):
            return fill_of(panel.grid.style_of(above, panel.columns.start, len(line)))
    return ""


def highlighted(styles: Sequence[Style], ground: str) -> int | None:
    """Returns the index of the option that stands out, or None if none does or two could."""
    fills = [fill_of(style) for style in styles]
    if len(set(fills)) > 1:
        signs = [
            [fill == _REVERSE for fill in fills],
            [fill != ground for fill in fills],
            [has_hue(fill) for fill in fills],
            [len(fills) > 2 and fills.count(fill) == 1 for fill in fills],
        ]
    else:
        signs = [
            [has_hue(style.foreground) for style in styles],
            ["bold" in style.flags for style in styles],
            ["underline" in style.flags for style in styles],
            [len(styles) > 2 and not style.is_faint for style in styles],
        ]
    return next((sign.index(True) for sign in signs if sum(sign) == 1), None)
