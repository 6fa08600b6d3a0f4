"""The default theme, and the text styles that widgets build from any theme's variables."""

from rich.terminal_theme import TerminalTheme
from textual.color import Color
from textual.theme import Theme

AGENTWIRE = Theme(
    name="agentwire",
    primary="#7fb0ff",
    secondary="#c3a0ff",
    accent="#5fd7d7",
    warning="#ffc261",
    error="#ff7a8a",
    success="#8fdc8a",
    foreground="#dde1ea",
    background="#121318",
    surface="#1b1c24",
    panel="#292b36",
    dark=True,
)

_ANSI = "#292b36 #ff7a8a #8fdc8a #ffc261 #7fb0ff #c3a0ff #5fd7d7 #dde1ea".split()  # noqa: SIM905
_ANSI_BRIGHT = ["#737789", *_ANSI[1:-1], "#ffffff"]
# How the sixteen terminal colours look in a pane's preview.
PREVIEW_COLOURS = TerminalTheme(
    Color.parse("#121318").rgb,
    Color.parse("#dde1ea").rgb,
    [Color.parse(colour).rgb for colour in _ANSI],
    [Color.parse(colour).rgb for colour in _ANSI_BRIGHT],
)

MUTED = "$foreground 62%"
FAINT = "$foreground 40%"
KEY = "bold $primary"
MATCH = "bold $warning"
SELECTED = "on $primary 18%"
SELECTED_ELSEWHERE = "on $foreground 7%"
