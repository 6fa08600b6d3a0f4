"""Tells a shell's bare prompt, in any theme, from one with a half-typed command after it.

The caller knows from the process and the terminal's modes that a shell edits this line. What is left to
decide is only whether any of it was typed.
"""

import re

from agentwire_tui.agents.shell_prompt import THEME_END
from agentwire_tui.delivery.programs import is_command

_SYMBOL = r"[^\x00-\xa0\w]"
_ENDS_IN_ICON = re.compile(r"[\ue000-\uf8ff]\s*$")  # of a patched font
_SELDOM_TYPED = re.compile(rf"(?:[❯❮›‹»λ─━\ue000-\uf8ff]|{THEME_END})\s*$")
_ENDS_IN_SYMBOL = re.compile(rf"{_SYMBOL}\s*$")
_ENDS_IN_OPERATOR = re.compile(r"\s[\d&]?>>?\s*$|\s[$#%]\s*$")
_USUAL_PROMPT_AND_TEXT = re.compile(rf"(?:[$#❯❮›»λ]|(?<!\d)%|\S>|^>|{THEME_END})\s+\S")
_AFTER_A_SIGN = re.compile(rf"(?:{_SYMBOL}|λ|[\])]|\d:\d\d)\s+(?=(\S+)\s+\S)")
_CLOCK = r"\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?"
_ACCOUNT = r"[\w.-]+@[\w.-]+"
_FOLDER = re.compile(r"(?<![^\s\[(:])[~/][^\s\]):]*")
_BRACKETS = r"\[(?! )[^\];&|]*\]|\((?! )[^);&|]*\)"
# It gives nothing back: a wide space is a symbol too, and a `-` may also begin an account.
_FIELDS = re.compile(
    rf"\s*+(?:(?>{_CLOCK}|{_ACCOUNT}|{_FOLDER.pattern}|{_BRACKETS}|{_SYMBOL})(?:\s*[:|-])?+\s*+)++(?<=\s)"
)
_NAMES_A_PLACE = re.compile(rf"{_CLOCK}|{_ACCOUNT}|{_FOLDER.pattern}")
_LONGEST_PROMPT = 400


def ends_in_theme_sign(line: str, is_coloured: bool) -> bool:
    """Whether the line is a prompt that ends in a symbol. `is_coloured` is said of that symbol."""
    if _SELDOM_TYPED.search(line):
        return is_coloured or bool(_ENDS_IN_ICON.search(line)) or not _has_command_after_usual_prompt(line)
    if not _ENDS_IN_SYMBOL.search(line) or _USUAL_PROMPT_AND_TEXT.search(line):
        return False
    return not _has_command(line, from_start=not is_coloured)


def ends_in_typed_operator(line: str) -> bool:
    """Whether a `>`, `$`, `#` or `%` at the line's end is part of a command, as in `◎ sort list > `."""
    if not _ENDS_IN_OPERATOR.search(line):
        return False
    return _has_command(line, from_start=len(line.split()) > 2 and line.rstrip().endswith(">"))


def is_prompt_without_sign(line: str) -> bool:
    """Whether the line has only what a prompt reports: a time, an account, a folder and notes in brackets."""
    if len(line) > _LONGEST_PROMPT or not (_FIELDS.fullmatch(line) and _NAMES_A_PLACE.search(line)):
        return False
    folders = _FOLDER.findall(line)
    in_subshell = re.findall(r"\((\S+) ", line)
    return len(folders) <= 1 and not any(map(is_command, [*folders, *in_subshell]))


def _has_command_after_usual_prompt(line: str) -> bool:
    return any(
        is_command(line[found.end() - 1 :].split()[0]) for found in _USUAL_PROMPT_AND_TEXT.finditer(line)
    )


def _has_command(line: str, from_start: bool) -> bool:
    """Whether a command's name stands where a prompt may have ended. An empty prompt ends at the start."""
    words = _AFTER_A_SIGN.findall(line)
    return any(map(is_command, [*words, *line.split()[:1]] if from_start else words))
