"""Finds the user's messages in a transcript whose blocks are parted only by blank rows.

Such a message looks like a reply, so it is known by having been the draft.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from agentwire_tui.text.line_key import line_key

_MOST_LATE_LETTERS = 16  # that were typed after the last frame which showed the draft
_SHORTEST_END, _SHORTEST_TALL_DRAFT = 8, 100


class Paragraph(NamedTuple):
    """The rows between two gaps."""

    rows: range
    key: str


def follows_gap(rows: Sequence[str], index: int, gap: int) -> bool:
    """Whether as many blank rows lie above this one as part two blocks."""
    return 0 < gap <= index and not any(rows[index - gap : index])


def paragraphs(rows: Sequence[str], gap: int) -> list[Paragraph]:
    filled = [index for index, row in enumerate(rows) if row]
    starts = [index for index in filled if index == filled[0] or follows_gap(rows, index, gap)]
    return [
        Paragraph(range(start, stop), line_key("".join(rows[start:stop])))
        for start, stop in pairwise([*starts, len(rows)])
    ]


def message_rows(rows: Sequence[str], gap: int, sent: Sequence[str]) -> list[range]:
    """Returns the rows of each message. `sent` are the keys of the last drafts."""
    found: list[range] = []
    for index, (place, key) in enumerate(paragraphs(rows, gap) if sent else ()):
        repeats_message = bool(found) and found[-1].stop == place.start and key == _key_of(rows, found[-1])
        if not repeats_message and any(_is_draft(key, draft, is_cut=not index) for draft in sent):
            found.append(place)
    return found


def pasted_message(before: Sequence[str], rows: Sequence[str], gap: int) -> str:
    """Returns the key of what has come after the transcript `before`, or "" if nothing has.

    That is the text of a paste which the box showed only by a label.
    """
    last = next((each.key for each in reversed(paragraphs(before, gap))), "")
    keys = [each.key for each in paragraphs(rows, gap)]
    known = [index for index, key in enumerate(keys) if key and (last.endswith(key) or key.endswith(last))]
    return "".join(keys[max(known, default=-1) + 1 :][:1])


def _key_of(rows: Sequence[str], place: range) -> str:
    return line_key("".join(rows[place.start : place.stop]))


def _is_draft(key: str, draft: str, is_cut: bool) -> bool:
    if key.startswith(draft):
        return len(key) - len(draft) <= min(_MOST_LATE_LETTERS, len(draft) // 2)
    is_its_end = is_cut and len(key) >= _SHORTEST_END and draft.endswith(key)
    return is_its_end or (len(draft) >= _SHORTEST_TALL_DRAFT and key.endswith(draft))
