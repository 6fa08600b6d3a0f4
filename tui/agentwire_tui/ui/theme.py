"""Makes a palette into Textual's theme, and names the text styles that widgets build from its variables."""

from dataclasses import replace

from rich.terminal_theme import TerminalTheme
from textual.color import Color
from textual.content import Content
from textual.theme import Theme

from agentwire_tui.config.themes import ACCENTS, ThemeColours
from agentwire_tui.ui.terminal_colours import STAND_INS

MUTED = "$muted"
FAINT = "$faint"
KEY = "bold $primary"
MATCH = "bold $warning"
ALARM = "bold $background on $error"
SELECTED = "on $primary 18%"
SELECTED_ELSEWHERE = "on $foreground 7%"


def textual_theme(palette: ThemeColours) -> Theme:
    palette = _complete(palette)
    return Theme(
        name=palette.name,
        **{key: getattr(palette, key) for key in (*ACCENTS, "foreground", "background", "surface", "panel")},
        dark=Color.parse(palette.background).brightness < 0.5,
        variables={"muted": _thinned(palette, palette.muted), "faint": _thinned(palette, palette.faint)},
    )


def preview_colours(palette: ThemeColours) -> TerminalTheme:
    """Returns how the sixteen terminal colours look in a pane's preview."""
    palette = _complete(palette)
    ground, text, panel = map(Color.parse, (palette.background, palette.foreground, palette.panel))
    names = STAND_INS.values() if palette.terminal else (getattr(palette, key) for key in ACCENTS)
    accents = [Color.parse(name).rgb for name in names]
    grey = ground.blend(text, 0.5).rgb
    # "White" is what programs print on a dark ground to stand out, so it follows the text.
    black = panel.rgb if ground.brightness < 0.5 else text.rgb
    return TerminalTheme(ground.rgb, text.rgb, [black, *accents, text.rgb], [grey, *accents, text.rgb])


def swatch(palette: ThemeColours) -> Content:
    palette = _complete(palette)
    dots = (("●", f"{getattr(palette, key)} on {palette.background}") for key in ACCENTS)
    return Content.assemble(*dots)


def _thinned(palette: ThemeColours, percent: float) -> str:
    return Color.parse(palette.foreground).with_alpha(percent / 100).hex


def _complete(palette: ThemeColours) -> ThemeColours:
    if palette.terminal:
        accents = {key: STAND_INS[getattr(palette, key)] for key in ACCENTS}
        ground = dict.fromkeys(("background", "surface", "panel"), "#000000")
        return replace(palette, foreground="#ffffff", **ground, **accents)  # type: ignore[arg-type]
    ground_colour, text = Color.parse(palette.background), Color.parse(palette.foreground)
    return replace(
        palette,
        surface=palette.surface or ground_colour.blend(text, 0.05).hex6,
        panel=palette.panel or ground_colour.blend(text, 0.12).hex6,
    )
