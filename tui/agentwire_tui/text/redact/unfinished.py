"""Recognises a secret of which only the start has been printed."""

import re

from agentwire_tui.text.redact.finding import find_secrets
from agentwire_tui.text.redact.literals import ScannedText
from agentwire_tui.text.redact.randomness import looks_random

# Both are hex digits, which every alphabet has, and too short to be a secret alone. The first reads as
# words, so it completes only a secret that a label or a prefix announces.
_WORDS = "decade" * 8
_RANDOM = "7f3b9c" * 8
_RUN = re.compile(r"[\w+/=-]{8,40}$", re.ASCII)
_AWS_KEY = re.compile(r"AKIA[A-Z0-9]{0,15}$")
_URL_PASSWORD = re.compile(r"://[^\s/:@\[]*:([0-9]*[A-Za-z][^\s/@]*)$")
_LOOKED_AT = 200


def secret_start(line: str) -> int | None:
    """Returns where the end of an unfinished line starts to look like a secret, which may still grow.

    The line is completed with made-up text, so that the same rules decide as for a finished one.
    """
    end = line[-_LOOKED_AT:]
    if not end or end[-1].isspace():
        return None
    run = _RUN.search(end[-40:])
    filler = _RANDOM if run and looks_random(run[0]) else _WORDS
    quote = max("\"'", key=end.rfind) if '"' in end or "'" in end else ""
    completed = line + filler + quote
    starts = [a for a, b in find_secrets(ScannedText(completed, completed)) if a < len(line) < b]
    if key := _AWS_KEY.search(end):
        starts.append(len(line) - len(key[0]))
    if password := _URL_PASSWORD.search(end):
        starts.append(len(line) - len(password[1]))
    return min(starts, default=None)
