"""Draws in the terminal's own colours, or in none.

Those cannot be blended, as we do not know them. So widgets draw in pure stand-ins on black, and each cell is
then read back: its hue gives the colour, and a blend that darkened it gives `dim`.
"""

import colorsys
from functools import lru_cache

from rich.color import Color as RichColor
from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.filter import LineFilter

STAND_INS = {
    "red": "#ff0000",
    "green": "#00ff00",
    "yellow": "#ffff00",
    "blue": "#0000ff",
    "magenta": "#ff00ff",
    "cyan": "#00ffff",
}
_BY_HUE = ("red", "yellow", "green", "cyan", "blue", "magenta")
_GREY_SATURATION = 0.25
_DIM_VALUE, _FILLED_VALUE = 0.66, 0.5


class TerminalColours(LineFilter):
    """Replaces the stand-in colours with the terminal's own, as each line is drawn."""

    def __init__(self, coloured: bool) -> None:
        super().__init__()
        self._coloured = coloured

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(text, style and _own_style(style, self._coloured)) for text, style, _ in segments]


@lru_cache(maxsize=2048)
def _own_style(style: Style, coloured: bool) -> Style:
    name, value = _read(style.color, unset=1.0)
    fill_name, fill_value = _read(style.bgcolor, unset=0.0)
    filled = fill_value >= _FILLED_VALUE
    colour = (fill_name if filled else name) if coloured else None
    return style.without_color + Style(
        color=colour,
        dim=not filled and value < _DIM_VALUE,
        reverse=filled != bool(style.reverse),
        meta=style.meta or None,
    )


def _read(colour: RichColor | None, unset: float) -> tuple[str | None, float]:
    if colour is None or colour.is_default:
        return None, unset
    hue, saturation, value = colorsys.rgb_to_hsv(*colour.get_truecolor().normalized)
    return (None if saturation < _GREY_SATURATION else _BY_HUE[round(hue * 6) % 6]), value
