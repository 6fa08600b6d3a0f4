"""Reads Gemini CLI's `keybindings.json`, a list that adds keys to commands and takes them away."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from agentwire_tui.agents.keymaps.key_names import tmux_keys
from agentwire_tui.agents.keymaps.keymap import AgentAction, KeyBinding, KeymapFormat, PlaceKeys
from agentwire_tui.agents.process import AgentProcess

# It has no contexts, so a binding's scope is its command.
_DEFAULTS = [
    KeyBinding(command, command, key)
    for command, keys in {
        "basic.confirm": "enter",
        "basic.cancel": "escape",
        "basic.quit": "ctrl+c",
        "basic.exit": "ctrl+d",
        "input.submit": "enter",
        "input.queueMessage": "tab",
        "input.newline": "ctrl+enter alt+enter shift+enter ctrl+j",
        "history.search.start": "ctrl+r",
        "app.clearScreen": "ctrl+l",
        "app.toggleYolo": "ctrl+y",
        "app.cycleApprovalMode": "shift+tab",
        "app.suspend": "ctrl+z",
        "nav.dialog.up": "up k",
        "nav.dialog.down": "down j",
        "nav.dialog.next": "tab",
        "nav.dialog.previous": "shift+tab",
        "cursor.left": "left",
        "cursor.right": "right ctrl+f",
        "edit.deleteLeftAll": "ctrl+u",
        "edit.deleteRightAll": "ctrl+k",
        "edit.deleteLeft": "backspace",
        "edit.deleteRight": "delete",
    }.items()
    for key in keys.split()
]
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*+")|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+")|,(?=\s*[\]}])')


def _file(process: AgentProcess) -> Path:
    return process.home("GEMINI_CLI_HOME", "") / ".gemini/keybindings.json"


def _read(text: str, process: AgentProcess) -> list[KeyBinding]:
    """A command that starts with `-` loses the key. A file with a mistake is ignored as a whole."""
    bindings = list(_DEFAULTS)
    try:
        for entry in json.loads(_STRING_OR_LAST_COMMA.sub(r"\1", _STRING_OR_COMMENT.sub(r"\1", text))):
            command = entry["command"].removeprefix("-")
            for key in map(_usual_spelling, [entry["key"]] if "keys" not in entry else _all_keys(entry)):
                bindings = [old for old in bindings if not (old.command == command and _is_key(old, key))]
                if command == entry["command"]:
                    bindings.append(KeyBinding(command, command, key))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return _DEFAULTS
    return bindings


def _all_keys(entry: Mapping[str, str]) -> list[str]:
    return [*([entry["key"]] if "key" in entry else []), *entry["keys"]]


def _usual_spelling(key: str) -> str:
    """Here `meta` is the Command key, and a capital letter has Shift."""
    key = re.sub(r"(?i)\bmeta\+", "cmd+", key.strip())
    return re.sub(r"(?<![^+])[A-Z]$", lambda letter: f"shift+{letter[0]}", key).lower()


def _is_key(binding: KeyBinding, key: str) -> bool:
    return (tmux_keys(binding.key) or binding.key) == (tmux_keys(key) or key)


_EVERYWHERE = ("app.", "basic.cancel", "basic.quit", "basic.exit")
_ERASING: Mapping[AgentAction, tuple[str, ...]] = {
    "erase_start": ("edit.deleteLeftAll",),
    "erase_end": ("edit.deleteRightAll",),
    "erase_left": ("edit.deleteLeft",),
    "erase_right": ("edit.deleteRight",),
}
_MOVING: Mapping[AgentAction, tuple[str, ...]] = {"up": ("nav.dialog.up",), "down": ("nav.dialog.down",)}
_LIST = PlaceKeys(
    (*_EVERYWHERE, "basic.confirm", "nav.dialog.", "cursor.left", "cursor.right"),
    {
        **_MOVING,
        "choose": ("basic.confirm",),
        "next_tab": ("cursor.right", "nav.dialog.next"),
        "previous_tab": ("cursor.left", "nav.dialog.previous"),
    },
)

# Escape stops a turn whatever the file says.
FORMAT = KeymapFormat(
    file=_file,
    read=_read,
    defaults=_DEFAULTS,
    places={
        "box": PlaceKeys(
            (*_EVERYWHERE, "input.", "edit.", "history.search.start"),
            {**_ERASING, "submit": ("input.submit",), "queue": ("input.submit", "input.queueMessage")},
        ),
        "list": _LIST,
        "ticks": _LIST,
        "field": PlaceKeys(
            (*_EVERYWHERE, "input.submit", "edit.", "nav.dialog."),
            {**_ERASING, **_MOVING, "choose": ("input.submit",)},
        ),
    },
    reloads=False,
)
