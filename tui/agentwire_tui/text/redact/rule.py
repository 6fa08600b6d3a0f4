"""Declares what every way of finding secrets has in common."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from agentwire_tui.text.redact.literals import ScannedText, Span

# A space, a tab or a no-break space, in a clue (which reads UTF-8 bytes) and in a pattern alike.
BLANK = r"[ \t\xc2\xa0]"
# A word also starts after an underscore, an escaped line break or a URL's escape.
WORD_START_CLUE = r"(?:\b|_|\\[nrt]|%[0-9A-F]{2})"


class SecretRule(NamedTuple):
    """One way of finding secrets.

    `clue` is for RE2, and must match in every line in which `pattern` leads to a secret.

    Only lines with a clue are visited in Python, so a clue that matches ordinary text slows a flood.
    """

    clue: str
    pattern: str
    secrets: Callable[[re.Match[str], ScannedText], Iterable[Span]]

    def find(self, source: ScannedText) -> list[Span]:
        matches = _compiled(self.pattern).finditer(source.line)
        return [span for match in matches for span in self.secrets(match, source)]


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """Compiles on first use, since most rules never meet their kind of secret."""
    return re.compile(pattern, re.ASCII)
