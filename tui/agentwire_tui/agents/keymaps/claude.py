"""Reads Claude Code's `keybindings.json`, in which each context maps keys to commands."""

import json

from agentwire_tui.agents.keymaps.key_names import tmux_keys
from agentwire_tui.agents.keymaps.keymap import KeyBinding, KeymapFormat, PlaceKeys
from agentwire_tui.agents.process import AgentProcess

_DEFAULTS = [
    KeyBinding(context, command, key)
    for context, command, keys in (
        ("Chat", "chat:submit", "enter"),
        ("Chat", "chat:cancel", "escape"),
        ("Chat", "chat:stash", "ctrl+s"),
        ("Chat", "chat:externalEditor", "ctrl+x ctrl+e"),
        ("Select", "select:previous", "up,ctrl+p,k"),
        ("Select", "select:next", "down,ctrl+n,j"),
        ("Select", "select:accept", "enter"),
        ("Select", "select:cancel", "escape"),
        ("Tabs", "tabs:next", "right,tab"),
        ("Tabs", "tabs:previous", "left,shift+tab"),
    )
    for key in keys.split(",")
]
_RESERVED = (("C-c",), ("C-d",), ("C-m",))


def _read(text: str, process: AgentProcess) -> list[KeyBinding]:
    """A later binding of a key replaces the earlier one. A file with a mistake is ignored as a whole."""
    try:
        added = [
            KeyBinding(block["context"], command, key)
            for block in json.loads(text)["bindings"]
            for key, command in block["bindings"].items()
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return _DEFAULTS
    if not all(isinstance(scope, str) and isinstance(command, str | None) for scope, command, _ in added):
        return _DEFAULTS
    allowed = [binding for binding in added if tmux_keys(binding.key) not in _RESERVED]
    return list({(new.scope, tmux_keys(new.key) or new.key): new for new in _DEFAULTS + allowed}.values())


FORMAT = KeymapFormat(
    file=lambda process: process.home("CLAUDE_CONFIG_DIR", ".claude") / "keybindings.json",
    read=_read,
    defaults=_DEFAULTS,
    places={
        "box": PlaceKeys(
            ("Chat", "Global"),
            {
                "submit": ("chat:submit",),
                "queue": ("chat:submit", "chat:queueSubmit"),
                "interrupt": ("chat:cancel",),
                "stash": ("chat:stash",),
            },
        ),
        "list": PlaceKeys(
            ("Select", "Tabs", "Global"),
            {
                "up": ("select:previous",),
                "down": ("select:next",),
                "choose": ("select:accept",),
                "interrupt": ("select:cancel",),
                "next_tab": ("tabs:next",),
                "previous_tab": ("tabs:previous",),
            },
        ),
        # A multi-select and a text field have fixed keys.
        "ticks": PlaceKeys(
            ("Tabs", "Global"), {"next_tab": ("tabs:next",), "previous_tab": ("tabs:previous",)}
        ),
        "field": PlaceKeys(("Global",), {}),
    },
    reloads=True,
)
