"""Undoes an agent's word wrap, which leaves no mark but a row too full for the next word."""

import re
from collections.abc import Sequence
from itertools import pairwise

from rich.cells import cell_len

from agentwire_tui.agents.dialog import DIFF_ROW
from agentwire_tui.agents.pattern import SafePattern
from agentwire_tui.agents.rows import ScreenRow, indent
from agentwire_tui.text.redact.wrapped import splits_secret

# List items, numbered lines of a diff, table rows and log lines.
_STARTS_LINE = re.compile(r"[-*•] |\d+[.)] |\d+ (?:[-+]| )|[│|] |(?i:error|warning|fatal)(?:\[\w+\])?: ")
_NUMBERED = re.compile(r" *(\d+) ")
_DEEPEST_HANGING_INDENT = 8
_KEY_LIKE = re.compile(r" *\S*?(?:\d|[a-z][A-Z]|[A-Z]{2}[a-z])")
_WIDEST_PADDING = 12
SECRET_ROWS = 8


def is_full(above: ScreenRow, below: ScreenRow, slack: int = 0) -> bool:
    """Whether the first word of `below` had no room at the end of `above`."""
    word = below.text.lstrip(" ").partition(" ")[0]
    if word and _is_wide(word[0]) and _is_wide(above.text[-1:]):
        word = word[0]
    return cell_len(above.text) + 1 + cell_len(word) > above.edge - slack


def continues_line(line: Sequence[ScreenRow], row: ScreenRow, slack: int = 0) -> bool:
    """Whether `row` is the wrapped rest of the line that has these rows so far."""
    first, above = line[0], line[-1]
    if continues_secret(line[-SECRET_ROWS:], row):
        return True
    if not row.text or row.edge != above.edge or not is_full(above, row, slack):
        return False
    words, opening = row.text.split(), first.text.split()
    return bool(words and opening) and not (
        0 < indent(row.text) < indent(first.text)
        or indent(row.text) > indent(first.text) + _DEEPEST_HANGING_INDENT
        or above.text.endswith("…")
        or _STARTS_LINE.match(row.text.lstrip(" "))
        or (words[0][0] in "-+" and (DIFF_ROW.match(first.text) or opening[0][0] == words[0][0]))
        or _both_have_line_numbers(first.text, row.text)
        or (words[0] == opening[0] and not (words[0].isalpha() and words[0].islower()))
        # A column of long names, such as paths.
        or (len(words) == len(opening) == len(line) == 1 and cell_len(above.text) < above.edge - 1 - slack)
    )


def join_rows(rows: Sequence[ScreenRow], breaks_after: SafePattern, margin: int = 0) -> str:
    """Returns the rows of one line as one text, without its indent."""
    text = rows[0].text.strip(" ") if rows else ""
    for above, below in pairwise(rows):
        inside_word = breaks_after.search(above.text) or _splits_word(above, below, margin)
        inside_word = inside_word or _splits_secret(text, above, below)
        text += ("" if inside_word else " ") + below.text.strip(" ")
    return text


def continues_secret(rows: Sequence[ScreenRow], row: ScreenRow) -> bool:
    """Whether a secret in these rows goes on in `row`, so that it is masked only if they are joined."""
    if not (_KEY_LIKE.match(row.text) and is_full(rows[-1], row, _WIDEST_PADDING)):
        return False
    text = rows[0].text
    for above, below in pairwise(rows):
        inside_word = _splits_word(above, below, 0) or _splits_secret(text, above, below)
        text += ("" if inside_word else " ") + below.text.strip(" ")
    return _splits_secret(text, rows[-1], row)


def _splits_secret(text: str, above: ScreenRow, below: ScreenRow) -> bool:
    """Whether a key goes on in `below`. Half a key would escape redaction, so a padded row counts as full."""
    return splits_secret(text, below.text, above.edge - cell_len(above.text) <= _WIDEST_PADDING)


def _splits_word(above: ScreenRow, below: ScreenRow, margin: int) -> bool:
    """Whether the row break lies within a word.

    That happens only to a word that is longer than a whole row.
    """
    head, tail = above.text.rpartition(" ")[2], below.text.lstrip(" ").partition(" ")[0]
    spare = above.edge - margin - cell_len(above.text)
    if _is_wide(head[-1:]) and _is_wide(tail[:1]):
        return spare <= 2
    return spare <= 0 and cell_len(head + tail) > cell_len(above.text) - indent(below.text)


def _both_have_line_numbers(first: str, text: str) -> bool:
    before, after = _NUMBERED.match(first), _NUMBERED.match(text + " ")
    return bool(before and after and abs(before.end() - after.end()) <= 1)


def _is_wide(character: str) -> bool:
    return cell_len(character) == 2
