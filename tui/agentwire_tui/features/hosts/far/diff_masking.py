"""Masks the secrets in a unified diff, and keeps each line's sign."""

from collections.abc import Sequence
from itertools import groupby

from agentwire_tui.text.redact import redact, redact_rows


def masked_diff(lines: Sequence[str]) -> list[str]:
    masked: list[str] = []
    for is_heading, group in groupby(lines, lambda line: line.startswith("@@")):
        run = list(group)
        masked += map(_masked_part, run) if is_heading else _masked_hunk(run)
    return masked


def _masked_hunk(lines: list[str]) -> list[str]:
    """Masks the old text and the new one apart, since a secret of several lines runs through only one."""
    masked = list(lines)
    for other_side in "+-":
        places = [at for at, line in enumerate(lines) if not line.startswith((other_side, "\\"))]
        texts = _masked_part("\n".join(lines[at][1:].replace("\n", " ") for at in places)).split("\n")
        for at, text in zip(places, texts, strict=False):
            if text != lines[at][1:]:
                masked[at] = lines[at][:1] + text
    return masked


def _masked_part(text: str) -> str:
    """A hunk may begin in the middle of a key, and its heading may quote a line of one."""
    return redact_rows(redact(text), may_be_cut=True)
