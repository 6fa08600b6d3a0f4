"""Recognises that a shell has the terminal, also when it runs on another host."""

import re

from rich.cells import cell_len

from agentwire_tui.text.screen import Screen

# These end at the cursor.
_EMPTY_PROMPT = re.compile(r"(?:[^\s│❯›●•✦].*)?[$#%]|(?:[\w~/(\[].*)?[❯»λ]|(?:\S+@\S+ \S*|PS .*|[~/]\S*)>")
# These may have a command after them.
_PROMPT = re.compile(r"(?:\(\S+\) )?(?:\[?[\w.-]+@[\w.-]+[: ][^$#%]*[$#%]|[\w.-]*\$|\w*sh-[\d.]+#|➜ )(?: |$)")


def starts_with_prompt(row: str) -> bool:
    return _PROMPT.match(row) is not None


def at_shell_prompt(screen: Screen) -> bool:
    column, row = screen.cursor
    if not column or screen.top + row >= len(screen.rows):
        return False
    text = screen.rows[screen.top + row]
    if starts_with_prompt(text):
        return True
    # What follows the cursor is a right-hand prompt, or is left over from the program before.
    before = text[:column].rstrip(" ")
    return cell_len(before) == column - 1 and _EMPTY_PROMPT.fullmatch(before) is not None
