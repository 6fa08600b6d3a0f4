"""Turns a key as an agent spells it, such as `ctrl+enter`, into tmux's name, and says how to send it."""

import re

# The keys that are pressed one after the other, by their tmux names.
Keys = tuple[str, ...]

_MODIFIERS = {
    **dict.fromkeys(("ctrl", "control", "⌃", "^"), "C"),
    **dict.fromkeys(("alt", "opt", "option", "meta", "⌥"), "M"),
    **dict.fromkeys(("shift", "⇧"), "S"),
}
_MODIFIER = re.compile(r"(?i)(?:([a-z]+)[+-]|([⌃^⌥⇧])\+?)(?=.)")
_NAMES = {
    **dict.fromkeys(("enter", "return", "↵", "⏎"), "Enter"),
    **dict.fromkeys(("escape", "esc"), "Escape"),
    **dict.fromkeys(("delete", "del"), "DC"),
    **dict.fromkeys(("pageup", "page-up"), "PPage"),
    **dict.fromkeys(("pagedown", "page-down"), "NPage"),
    "↑": "Up",
    "↓": "Down",
    "←": "Left",
    "→": "Right",
    "backspace": "BSpace",
    "insert": "IC",
    **{name.lower(): name for name in ("Up", "Down", "Left", "Right", "Tab", "Space", "Home", "End")},
    **{f"f{number}": f"F{number}" for number in range(1, 13)},
}
_CODES = {"Enter": 13, "Tab": 9, "Escape": 27, "BSpace": 127, "Space": 32}
_BITS = {"S": 1, "M": 2, "C": 4}
_TMUX_NAME = re.compile(r"((?:[CMS]-)*)(.+)")
# A terminal sends these as Backspace, Tab, Enter and Escape.
_SENT_AS_ANOTHER = frozenset({"h", "i", "m", "["})


def tmux_keys(written: str) -> Keys | None:
    """Returns a key, or a chord with spaces between its keys. None if no terminal can send it."""
    names = [_tmux_name(stroke) for stroke in written.replace(" + ", "+").split()]
    return tuple(filter(None, names)) if names and all(names) else None


def _tmux_name(stroke: str) -> str | None:
    modifiers = set()
    while found := _MODIFIER.match(stroke):
        if (word := (found[1] or found[2]).lower()) not in _MODIFIERS:
            break
        modifiers.add(_MODIFIERS[word])
        stroke = stroke[found.end() :]
    name = stroke.lower() if re.fullmatch("[!-~]", stroke) else _NAMES.get(stroke.lower())
    if name is None:
        return None
    if "S" in modifiers and "C" not in modifiers and (name == "Tab" or re.fullmatch("[a-z]", name)):
        modifiers.remove("S")
        name = "BTab" if name == "Tab" else name.upper()
    return "".join(f"{letter}-" for letter in "CMS" if letter in modifiers) + name


def is_text(key: str) -> bool:
    """Whether a text field would take the key as a character."""
    return len(key) == 1 or key == "Space"


def extended_sequence(key: str) -> str | None:
    """Returns the `CSI u` sequence of a key that has no classic one, such as `C-Enter`, else None.

    tmux sends such a key only with its `extended-keys` option, and otherwise drops it or its modifier.
    Agents understand the sequence whether or not they have asked for it.
    """
    found = _TMUX_NAME.fullmatch(key)
    modifiers, name = (set(found[1][::2]), found[2]) if found else (set(), "")
    if name in _CODES:
        is_classic = (name, modifiers) in (("Tab", {"S"}), ("Space", {"C"})) or modifiers <= {"M"}
    elif len(name) == 1:
        has_control_code = (name.isalpha() or name in "\\]^_@") and name not in _SENT_AS_ANOTHER
        is_classic = "S" not in modifiers and ("C" not in modifiers or has_control_code)
    else:
        return None
    code = _CODES.get(name) or ord(name)
    return None if is_classic else f"\x1b[{code};{1 + sum(_BITS[letter] for letter in modifiers)}u"
