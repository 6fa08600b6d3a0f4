"""Knows the user's own words in a conversation by having seen them in the input box."""

import re
from collections.abc import Sequence

from agentwire_tui.text.line_key import line_key

_REMEMBERED = 3
_MARKED = re.compile(r" *[│┃▌▎>❯›»]")
_SHORTEST_PART = 8


def sent_drafts(sent: tuple[str, ...], before: str, draft: str) -> tuple[str, ...]:
    """Returns the keys of the last drafts that have left the box."""
    return (*sent, line_key(before))[-_REMEMBERED:] if before and not draft else sent


def find_echoes(lines: Sequence[tuple[str, str, bool]], sent: Sequence[str]) -> set[int]:
    """Returns which lines repeat a draft. Each is given as its text, its first row and whether it is shaded.

    A reply may repeat it too, so it must be set off as a message is.
    """
    echoes, rest = set(), ""
    for index, (text, row, is_shaded) in enumerate(lines):
        key = line_key(text)
        if not (rest and rest.startswith(key)):
            is_set_off = is_shaded or _MARKED.match(row)
            rest = next((draft for draft in sent if is_set_off and _is_same(key, draft)), "")
        if rest:
            echoes.add(index)
            rest = rest[len(key) :] if rest.startswith(key) else ""
    return echoes


def _is_same(key: str, draft: str) -> bool:
    """A tall draft shows only its end, and the last letters of one may have come with the Enter."""
    if min(len(key), len(draft)) < _SHORTEST_PART:
        return key == draft
    return draft.startswith(key) or key.startswith(draft) or key.endswith(draft)
