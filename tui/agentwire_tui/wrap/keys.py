"""tmux's key names, which the profiles use, as the bytes that a terminal sends."""

import re

_PLAIN = {"enter": "\r", "escape": "\x1b", "tab": "\t", "btab": "\x1b[Z", "space": " ", "bspace": "\x7f"}
_CURSOR = {"up": "A", "down": "B", "right": "C", "left": "D", "home": "H", "end": "F"}
_FUNCTION = {"f1": "P", "f2": "Q", "f3": "R", "f4": "S"}
_NUMBERED = {
    "ic": 2,
    "dc": 3,
    "ppage": 5,
    "pageup": 5,
    "pgup": 5,
    "npage": 6,
    "pagedown": 6,
    "pgdn": 6,
    **{f"f{key}": code for key, code in enumerate((15, 17, 18, 19, 20, 21, 23, 24), 5)},
}
_MODIFIERS = {"S": 1, "M": 2, "C": 4}
_NAME = re.compile(r"((?:[SMC]-)*)(.+)", re.DOTALL)


def key_bytes(key: str, application_cursor_keys: bool) -> bytes:
    """As in tmux, what is not a key's name is typed as text."""
    found = _NAME.fullmatch(key)
    held, name = (set(found[1][::2]), found[2]) if found else (set(), "")
    modifier, word = 1 + sum(_MODIFIERS[letter] for letter in held), name.lower()
    if letter := (_CURSOR | _FUNCTION).get(word):
        prefix = f"[1;{modifier}" if held else "O" if application_cursor_keys or word in _FUNCTION else "["
        return f"\x1b{prefix}{letter}".encode()
    if word in _NUMBERED:
        return f"\x1b[{_NUMBERED[word]}{f';{modifier}' if held else ''}~".encode()
    text = _PLAIN.get("btab" if word == "tab" and "S" in held else word, name)
    if "C" in held and len(text) == 1:
        text = chr(ord(text) & 0x1F)
    return ("\x1b" * ("M" in held) + text).encode(errors="replace")
