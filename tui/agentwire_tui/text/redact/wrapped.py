"""Finds the rest of a secret that a program has wrapped onto the next line."""

import re
from typing import NamedTuple

from agentwire_tui.text.redact.finding import find_secrets
from agentwire_tui.text.redact.literals import Source, Span
from agentwire_tui.text.redact.randomness import looks_random

# What is drawn left and right of wrapped text: an indent, the sides of boxes, a diff's mark.
_LEFT = re.compile(r"[\s│┃▌]*(?:\+(?=\w))?")
_RIGHT = " \t\xa0│┃█"
# A word, a path or an assignment starts a line of its own. It may be the next command.
_OWN_LINE = re.compile(r"[A-Za-z_][\w.-]*(?:=[^=]|: |://).*|(?:~|\.\.?|/[a-z]+)/.*|[0-9a-f]{40}")
_WORD = re.compile(r"[A-Z]?[a-z]*[0-9]*[a-z]*|[A-Z]+[0-9]*")
_PLAIN_START = re.compile(r"[A-Z]?[a-z]+[,.:]?(?: |$)|$")
_HEX = re.compile(r"[0-9a-f-]+")
_LONG_ENOUGH_TO_JUDGE = 12
_NARROWEST_ROW = 24
_LONGEST_TAIL = 600
_SHA256_DIGITS = 64
_COMMIT_DIGITS = 40


class Tail(NamedTuple):
    """The end of a line, with the lines before it if a secret runs through them."""

    text: str = ""
    width: int = 0


class Continued(NamedTuple):
    spans: list[Span]  # of the line
    above: int  # how many characters at the end of the line above belong to the secret
    tail: Tail


def tail_of(line: str) -> Tail:
    line = line.rstrip(_RIGHT)
    return Tail(_shortened(line), len(line))


def continued(tail: Tail, line: str) -> Continued | None:
    """What `line` holds of a secret that began above it, or whose label is there."""
    left = _LEFT.match(line)
    start = left.end() if left else 0
    row = line[start : start + _LONGEST_TAIL * 10].rstrip(_RIGHT)
    if not tail.text or _PLAIN_START.match(row):
        return None
    width = start + len(row)
    was_full = tail.width >= max(width - 1, _NARROWEST_ROW)
    for joined in (tail.text + row, f"{tail.text} {row}"):
        seam = len(joined) - len(row)
        spans = [(a, b) for a, b in find_secrets(Source(joined, joined)) if b > seam]
        if not spans:
            continue
        first, last = spans[0]
        if _is_rest(joined[first:seam], joined[max(first, seam) : last], was_full):
            in_line = [(max(a, seam) - seam + start, b - seam + start) for a, b in spans]
            return Continued(in_line, max(len(tail.text) - first, 0), Tail(_shortened(joined), width))
    return None


def _is_rest(above: str, rest: str, was_full: bool) -> bool:
    """Whether `rest` can be the rest of the secret that starts with `above`, and is nothing else."""
    if _OWN_LINE.fullmatch(rest):
        return False
    if len(above) >= 8 and _HEX.fullmatch(above):
        # Lists of commit ids and checksums stay as they are.
        is_whole = len(above) in (len(rest), _COMMIT_DIGITS, _SHA256_DIGITS)
        is_word = len(rest) <= 4 and rest[0].isalpha()
        return was_full and bool(_HEX.fullmatch(rest)) and not (is_whole or is_word)
    end = above[-_LONG_ENOUGH_TO_JUDGE:]
    if end not in (end.lower(), end.upper()) and rest == rest.lower():
        return False
    if len(rest) >= _LONG_ENOUGH_TO_JUDGE:
        return looks_random(rest)
    return was_full and not _WORD.fullmatch(rest) and looks_random(rest)


def _shortened(text: str) -> str:
    """Keeps the start, which may hold a label or a prefix, and the end."""
    half = _LONGEST_TAIL // 2
    if len(text) <= _LONGEST_TAIL:
        return text
    text = text[max(text.rfind(" ", 0, len(text) - half), 0) :]
    return text if len(text) <= _LONGEST_TAIL else text[:half] + text[-half:]
