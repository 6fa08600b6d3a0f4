"""Keeps control characters out of what is typed, spoken or shown."""

import re

_PASTE_BRACKET = re.compile(r"(?:\x1b\[|\x9b)20[01]~")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff]+")


def without_controls(text: str) -> str:
    """Removes control characters but for line breaks and tabs, which are all that a paste may hold."""
    text = _PASTE_BRACKET.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))
    return _CONTROL.sub("", text).encode(errors="replace").decode()


def one_line(text: str, longest: int) -> str:
    return _BLANKS.sub(" ", text.strip()[:longest]).strip()
