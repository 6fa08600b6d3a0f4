"""Turns Textual's keys into what the engine types: text, or tmux's name for a key."""

from textual import events

from agentwire_tui.protocol.type_through import InputKind
from agentwire_tui.ui.escaped_keys import character_after_escape

Input = tuple[InputKind, str]
ESCAPE: Input = ("key", "Escape")

# These take any modifier.
_MOVING = {
    **{name: name.title() for name in ("up", "down", "left", "right", "home", "end")},
    "pageup": "PPage",
    "pagedown": "NPage",
    "insert": "IC",
    "delete": "DC",
    **{f"f{number}": f"F{number}" for number in range(1, 13)},
}
_EDITING = {"enter": "Enter", "tab": "Tab", "backspace": "BSpace", "escape": "Escape", "space": "Space"}
_AFTER_ESCAPE = {"\r": "Enter", "\t": "Tab", "\x7f": "BSpace", " ": "Space"}
_WITH_CONTROL = {
    "@": "Space",
    "at": "Space",
    "space": "Space",
    "backslash": "\\",
    "right_square_bracket": "]",
    "circumflex_accent": "^",
    "underscore": "_",
    "slash": "_",
    "minus": "_",
}


def inputs_for(key: events.Key) -> list[Input]:
    """Returns nothing for a key that a terminal has no common code for."""
    following = character_after_escape(key)
    if name := _AFTER_ESCAPE.get(following, following if "!" <= following <= "~" else ""):
        return [("key", f"M-{name}")]
    return [*([ESCAPE] if following else []), *filter(None, [_input_for(key)])]


def _input_for(key: events.Key) -> Input | None:
    *modifiers, name = key.key.split("+")
    held, character = set(modifiers), key.character or ""
    alt = "M-" if "alt" in held else ""
    if held - {"ctrl", "alt", "shift"}:
        return None
    if name in _MOVING:
        return "key", f"{'C-' if 'ctrl' in held else ''}{alt}{'S-' if 'shift' in held else ''}{_MOVING[name]}"
    if "ctrl" in held and (letter := _WITH_CONTROL.get(name, name if _is_letter(name) else "")):
        return "key", f"C-{alt}{letter.lower() if len(letter) == 1 else letter}"
    if key.is_printable and not held - {"shift"}:
        return "text", character
    if name in _EDITING:
        return "key", _editing_key(name, held, character)
    if alt and "ctrl" not in held:
        sign = character or (name.upper() if "shift" in held else name)
        return ("key", f"M-{sign}") if len(sign) == 1 and "!" <= sign <= "~" else None
    return None


def _is_letter(name: str) -> bool:
    return len(name) == 1 and name.isascii() and name.isalpha()


def _editing_key(name: str, held: set[str], character: str) -> str:
    if character == "\b":
        return "C-h"
    if name == "tab" and "shift" in held:
        return "BTab"
    # With alt, agents take Enter for a new line, which is what shift+enter is pressed for.
    has_alt = "alt" in held or (name == "enter" and "shift" in held)
    return f"{'M-' if has_alt else ''}{_EDITING[name]}"
