"""Decides when the general reader looks for a dialog, so that a pane which paints pays next to nothing."""

import re
from typing import NamedTuple

from agentwire_tui.agents.general.drawn_options import POINTERS
from agentwire_tui.agents.general.live_dialog import Doubt, LiveDialog, find_live_dialog
from agentwire_tui.agents.general.spinner_glyphs import ANY_SPINNER
from agentwire_tui.text.screen import Screen

_SIGNS = (
    *(*POINTERS, *"●◉⏎↵?", "1.", "1)", "[1]", "y/n"),
    *("yes", "allow", "deny", "approve", "accept", "cancel", "enter", "return", "key"),
)
_FILL = re.compile(r"[\[;](?:4\d?|10\d|7)[;:m]")  # a background, an underline or reverse
_TOP_OF_BOX = re.compile("[╭┌╔┏█▊][─═━▀▔]")


class DialogLook(NamedTuple):
    """What the last look found. It holds for as long as the picture is the same."""

    found: LiveDialog | Doubt | None = None
    picture: int = 0
    is_put_off: bool = False  # the screen was moving, so it needs a look once it stands still


NO_LOOK = DialogLook()


def look_for_dialog(screen: Screen, earlier: DialogLook, only_floating: bool = False) -> DialogLook:
    """Looks for a live dialog, unless the screen cannot show one, is still moving, or is as it was.

    Give `only_floating` if an input box is in use unless a dialog covers it.
    """
    drawn = screen.as_drawn
    if not _may_show_dialog(drawn):
        return NO_LOOK
    if screen.is_moving and earlier.found is None:
        return DialogLook(None, earlier.picture, is_put_off=True)
    picture = _picture(drawn, only_floating)
    if picture == earlier.picture:
        return DialogLook(earlier.found, picture)
    if not _has_sign(drawn):
        return DialogLook(None, picture)
    # A box in mid-screen may reach into a side bar, and lose its own side with it.
    has_box = (only_floating or screen.drawn) and _TOP_OF_BOX.search("\n".join(drawn.rows[drawn.top :]))
    found = find_live_dialog(drawn, only_floating=True) if has_box else None
    return DialogLook(found or (None if only_floating else find_live_dialog(screen)), picture)


def _may_show_dialog(screen: Screen) -> bool:
    """Whether the cursor is as a dialog could leave it, and not at the end of plain text."""
    if not screen.cursor_visible or screen.alternate or not screen.cursor[0]:
        return True
    rows, row = screen.styled_rows, screen.top + screen.cursor[1]
    return any(rows[row + 1 :]) or "\x1b" in "".join(rows[row : row + 1])


def _has_sign(screen: Screen) -> bool:
    """Whether the screen has any of the things that mark, number or name an option, or a key."""
    text = "\n".join(screen.rows[screen.top :]).lower()
    return any(sign in text for sign in _SIGNS) or bool(
        _FILL.search("".join(screen.styled_rows[screen.top :]))
    )


def _picture(screen: Screen, only_floating: bool) -> int:
    """Returns a hash of all that a look depends on. A hidden cursor goes wherever a spinner was drawn."""
    text = ANY_SPINNER.sub("", "\n".join(screen.styled_rows[screen.top :]))
    cursor = screen.cursor if screen.cursor_visible or not screen.alternate else None
    return hash((text, cursor, screen.cursor_visible, screen.width, screen.history_size, only_floating))
