"""Finds the rest of a secret that a program has wrapped onto the next line."""

import re
from functools import lru_cache
from typing import NamedTuple

from agentwire_tui.text.redact.finding import find_secrets
from agentwire_tui.text.redact.literals import ScannedText, Span
from agentwire_tui.text.redact.randomness import looks_random
from agentwire_tui.text.redact.unfinished import secret_start

# What is drawn left and right of wrapped text: an indent, the sides of boxes, a diff's mark.
_LEFT = re.compile(r"[\s│┃▌]*(?:\+(?=\w))?")
_RIGHT = " \t\xa0│┃█"
# A word, a path or an assignment starts a line of its own. It may be the next command.
_OWN_LINE = re.compile(r"[A-Za-z_][\w.-]*(?:=[^=]|: |://).*|(?:~|\.\.?|/[a-z]+)/.*|[0-9a-f]{40}")
_WORD = re.compile(r"[A-Z]?[a-z]*[0-9]*[a-z]*|[A-Z]+[0-9]*")
_KEY_NEAR_START = re.compile(r"(?:\S{1,40} ){0,2}\S{0,60}?(?:[0-9]|[a-z][A-Z]|[A-Z]{2}[a-z])")
_FIRST_WORD = re.compile(r"[\s│┃▌]*+([\w.+/~%-]++=*+)(?![\w:=])")
_HEX = re.compile(r"[0-9a-f-]+")
_LONG_ENOUGH_TO_JUDGE = 12
_NARROWEST_ROW = 24
_LONGEST_TAIL = 600
_SHA256_DIGITS = 64
_COMMIT_DIGITS = 40
# A run at a line's start, or a longer one after a space, of the characters that keys are made of.
_KEY_RUN = re.compile(r"(?:^[\s│┃]*([\w.+/-]{12,}+=*)|(?<= )([\w.+/-]{24,}+=*))(?![^\s\"'…│┃])", re.ASCII)
_PUBLIC_RUN = re.compile(
    r"sha[0-9]+-|AAAA|(?:toolu|msg|req|call|resp|run)_|(?:~|\.\.?|/?[a-z_.-]{3,})/|.*\.[a-z]{1,4}$"
)
_CUT_MARK = re.compile(r"[\s│┃\[]*(?:…|\.\.\.)")
# Stands for the lost start of a key, so that its further rows are masked too.
_SOME_PREFIX = "eyJ"


class LineEnd(NamedTuple):
    """The end of a line, with the lines before it if a secret runs through them."""

    text: str = ""
    width: int = 0


class Continued(NamedTuple):
    """The part of a secret that a row takes over from the row above."""

    spans: list[Span]  # of the line
    above: int  # how many characters at the end of the line above belong to the secret
    tail: LineEnd
    in_a_word: bool = False


def tail_of(line: str) -> LineEnd:
    line = line.rstrip(_RIGHT)
    return LineEnd(_shortened(line), len(line))


def continued(tail: LineEnd, line: str) -> Continued | None:
    """Returns what `line` holds of a secret that began above it, or whose label is there."""
    was_full = tail.width >= max(len(line.rstrip(_RIGHT)) - 1, _NARROWEST_ROW)
    return _continued(tail.text, line, was_full)


def _continued(above: str, line: str, was_full: bool) -> Continued | None:
    left = _LEFT.match(line)
    start = left.end() if left else 0
    row = line[start : start + _LONGEST_TAIL * 10].rstrip(_RIGHT)
    if not above or not (_KEY_NEAR_START.match(row) or _HEX.fullmatch(above[-_COMMIT_DIGITS - 1 :])):
        return None
    width = start + len(row)
    for joined in (f"{above} {row}", above + row):
        seam = len(joined) - len(row)
        spans = [(a, b) for a, b in find_secrets(ScannedText(joined, joined)) if b > seam]
        if not spans:
            continue
        first, last = spans[0]
        if seam > len(above) and first > seam + 1:
            continue  # the row has a secret of its own, which says nothing of how it starts
        rest, tail = joined[max(first, seam) : last], LineEnd(_shortened(joined), width)
        is_column = above.lstrip(_RIGHT) == joined[first:seam] and seam - first == len(rest)
        if _is_rest(joined[first:seam], rest, was_full) and not (is_column and _HEX.fullmatch(rest)):
            in_line = [(max(a, seam) - seam + start, b - seam + start) for a, b in spans]
            return Continued(in_line, max(len(above) - first, 0), tail, first < seam == len(above))
    if " " not in row and _may_go_on(above, row, was_full):
        return Continued([], 0, LineEnd(_shortened(above + row), width))
    return None


def _may_go_on(above: str, row: str, was_full: bool) -> bool:
    """Whether a row that is no evidence by itself may be the middle of a key."""
    is_short = len(row) < _LONG_ENOUGH_TO_JUDGE
    start = secret_start(above + row) if is_short or was_full else None
    if start is None or start >= len(above):
        return False
    return is_short or (bool(above[:start].strip(_RIGHT)) and len(above + row) - start < _SHA256_DIGITS)


@lru_cache(maxsize=1024)
def splits_secret(above: str, below: str, was_full: bool) -> bool:
    """Whether a secret starts in one row and goes on in the next. `was_full` is said of the first."""
    rest = _continued(_shortened(above), below, was_full)
    return rest is not None and rest.in_a_word


def starts_with_a_key(line: str) -> bool:
    """Whether the line begins with what looks like a key.

    This quick test misses a label that is itself wrapped.
    """
    word = _FIRST_WORD.match(line)
    return word is not None and not _WORD.fullmatch(word[1]) and looks_random(word[1])


def marks_a_cut(line: str) -> bool:
    """Whether the line says that text was left out before the next one."""
    return _CUT_MARK.match(line) is not None


def cut_off(line: str) -> Continued | None:
    """Returns what may be the rest of a key whose start is out of view. Hex is left alone, for commit ids."""
    spans = [
        run.span(run.lastindex or 0)
        for run in _KEY_RUN.finditer(line)
        if _is_mixed_case(text := run[run.lastindex or 0])
        and not _PUBLIC_RUN.match(text)
        and looks_random(text)
    ]
    if not spans:
        return None
    start, width = spans[-1][0], tail_of(line).width
    return Continued(spans, 0, LineEnd(_shortened(_SOME_PREFIX + line[start:width]), width))


def _is_mixed_case(text: str) -> bool:
    return text not in (text.lower(), text.upper())


def _is_rest(above: str, rest: str, was_full: bool) -> bool:
    """Whether `rest` can be the rest of the secret that starts with `above`, and is nothing else."""
    if len(above + rest) == _SHA256_DIGITS and _HEX.fullmatch(above + rest):
        return was_full
    if _OWN_LINE.fullmatch(rest):
        return False
    if len(above) >= 8 and _HEX.fullmatch(above):
        # Lists of commit ids and checksums stay as they are.
        is_whole = len(above) in (_COMMIT_DIGITS, _SHA256_DIGITS)
        is_word = len(rest) <= 4 and rest[0].isalpha()
        return was_full and bool(_HEX.fullmatch(rest)) and not (is_whole or is_word)
    if _is_mixed_case(above[-_LONG_ENOUGH_TO_JUDGE:]) and rest == rest.lower():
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
