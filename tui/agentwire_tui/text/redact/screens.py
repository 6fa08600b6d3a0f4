"""Masks the secrets on a styled screen, and leaves every other cell in its place and its colour."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from rich.cells import cell_len

from agentwire_tui.text.redact.lines import REDACTED, repeated_secret_spans
from agentwire_tui.text.redact.literals import Span
from agentwire_tui.text.redact.randomness import looks_random
from agentwire_tui.text.redact.unfinished import secret_start
from agentwire_tui.text.screen import Screen
from agentwire_tui.text.styles import SGR, style_after

ROWS_ABOVE = 60  # of history, in which a secret may begin that goes on in view; a 4096-bit key has 52
_AFTER_TEXT = " \xa0│┃█▌▏▕…"  # borders, a drawn cursor, and the mark of a cut
_HEX = re.compile(r"[0-9a-f-]+")


def masked_rows(screen: Screen) -> list[str]:
    """Returns the visible rows with stars for each secret. Give it `ROWS_ABOVE` rows of history."""
    lines = screen.lines()
    found = repeated_secret_spans([text for _, text in lines])
    rows, cursor_row = list(screen.styled_rows), screen.top + screen.cursor[1]
    ends = [first for first, _ in lines[1:]] + [len(rows)]
    for (first, text), end, spans in zip(lines, ends, found, strict=True):
        if end > screen.top and (spans := [*spans, *_unfinished(text, first <= cursor_row < end)]):
            rows[first:end] = _in_rows(rows[first:end], _masked_characters(text, spans))
    top, *others = rows[screen.top :]
    return [style_after(rows[: screen.top]) + top, *others]


@lru_cache(maxsize=1024)
def _unfinished(line: str, has_cursor: bool) -> list[Span]:
    """Finds a secret at the line's end that is half typed, or cut by an edge.

    An agent may draw a cursor of its own, so any line counts. But away from the real cursor, a word or a
    commit's id is taken for what it seems.
    """
    text = line.rstrip(_AFTER_TEXT)
    if (start := secret_start(text)) is None:
        return []
    is_likely = has_cursor or (looks_random(text[start:]) and not _HEX.fullmatch(text, start))
    return [(start, len(text))] if is_likely else []


def _masked_characters(text: str, spans: Sequence[Span]) -> list[str]:
    """Returns the text's characters, with one as wide in the place of each that is in a span."""
    characters = list(text)
    for start, end in sorted(spans, reverse=True):
        secret = text[start:end]
        if secret.isascii():
            characters[start:end] = (REDACTED if len(secret) >= len(REDACTED) else "").ljust(len(secret), "*")
        else:
            characters[start:end] = ["*" * cell_len(character) for character in secret]
    return characters


def _in_rows(styled_rows: Sequence[str], characters: Sequence[str]) -> Iterator[str]:
    """Yields the rows of one line with these characters between their SGR sequences."""
    at = 0
    for row in styled_rows:
        parts = SGR.split(row)
        for index in range(0, len(parts), 2):
            new = characters[at : (at := at + len(parts[index]))]
            parts[index] = "".join(new) + parts[index][len(new) :]  # a line's last spaces are not in its text
        parts[1::2] = [f"\x1b[{parameters}m" for parameters in parts[1::2]]
        yield "".join(parts)
