"""Decides what a trigger may answer: which texts are bare answers, and which commands a pattern covers."""

import re
from functools import lru_cache

import regex

from agentwire_tui.triggers.dialect import interruptible
from agentwire_tui.triggers.syntax import parse

_BARE = re.compile(
    r"(?i)\s*(y|yes|n|no|ok|okay|allow|allow once|yes, proceed|deny|\d+([\s,]+\d+)*)[.!]?\s*",
)
_TIMEOUT_SECONDS = 0.25


def is_bare_answer(text: str) -> bool:
    """Whether the text has no meaning of its own, so that it would answer whatever was asked last."""
    return _BARE.fullmatch(text) is not None


def matches_whole_command(pattern: str, command: str) -> bool:
    """Whether the pattern matches the whole command. A search that times out has not shown that."""
    try:
        return _compiled(pattern).fullmatch(command, concurrent=False, timeout=_TIMEOUT_SECONDS) is not None
    except TimeoutError:
        return False


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(interruptible(parse(pattern).nodes), regex.VERSION0)
