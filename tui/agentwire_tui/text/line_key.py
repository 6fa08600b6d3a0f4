"""Gives each line a key by which it is known again, however it is drawn."""

import re
from functools import lru_cache
from itertools import islice

from agentwire_tui.text.screen import squeeze

_NOT_WORD = re.compile(r"[\W_]+")
_LETTER = re.compile(r"[^\W_]")
_NOT_WORD_BYTES = bytes(code for code in range(128) if not chr(code).isalnum())


@lru_cache(maxsize=4096)
def _short_line_key(text: str) -> str:
    if text.isascii():  # several times as fast, which counts for a long history
        return text.encode().translate(None, _NOT_WORD_BYTES).decode() or squeeze(text)
    return _NOT_WORD.sub("", text) or squeeze(text)


def line_key(text: str) -> str:
    """Returns the line's letters and digits, which stay when it is rewrapped or given another bullet."""
    return _short_line_key(text) if len(text) < 400 else _short_line_key.__wrapped__(text)


def without_start(text: str, key: str) -> str:
    """Returns what follows the part of `text` that has this key, or all of it if it begins otherwise."""
    if line_key(text) == key:
        return ""
    if not (key and line_key(text).startswith(key)):
        return text
    letters = (found.end() for found in _LETTER.finditer(text))
    return text[next(islice(letters, len(key) - 1, None), 0) :]
