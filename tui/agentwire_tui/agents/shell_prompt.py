"""Recognises that a shell has the terminal, also when it runs on another host."""

import re

from rich.cells import cell_len

from agentwire_tui.text.screen import Screen

# How the common themes end a prompt, and hardly any other text does: a powerline arrow, a frame, a ring.
THEME_END = r"[\ue0b0\ue0b4\ue0b8\ue0bc\ue0c0◎]|^╰─+[➤▶►]?|^➜"
_THEMED_PROMPT = re.compile(rf".{{0,200}}(?:{THEME_END})(?: |$)")
# These end at the cursor.
_EMPTY_PROMPT = re.compile(r"(?:[^\s│❯›●•✦].*)?[$#%]|(?:[\w~/(\[].*)?[❯»λ]|(?:\S+@\S+ \S*|PS .*|[~/]\S*)>")
# These may have a command after them.
_PROMPT = re.compile(r"(?:\(\S+\) )?(?:\[?[\w.-]+@[\w.-]+[: ][^$#%]*[$#%]|[\w.-]*\$|\w*sh-[\d.]+#|➜ )(?: |$)")


def starts_with_prompt(row: str) -> bool:
    return _PROMPT.match(row) is not None


def themed_prompt(line: str) -> re.Match[str] | None:
    """Returns the prompt of a common theme with which the line begins."""
    return None if line.isascii() else _THEMED_PROMPT.match(line)


def at_shell_prompt(screen: Screen) -> bool:
    column, row = screen.cursor
    if not column or screen.top + row >= len(screen.rows):
        return False
    text = screen.rows[screen.top + row]
    near = screen.rows[max(screen.top + row - 1, 0) : screen.top + row + 2 : 2]
    if len(near) == 2 and all(edge.lstrip(" ").startswith("──") for edge in near):
        return False  # an input box
    if starts_with_prompt(text):
        return True
    # What follows the cursor is a right-hand prompt, or is left over from the program before.
    before = text[:column].rstrip(" ")
    if cell_len(before) != column - 1:
        return False
    themed = themed_prompt(before) if screen.cursor_visible else None
    return (themed is not None and themed.end() == len(before)) or _EMPTY_PROMPT.fullmatch(before) is not None
