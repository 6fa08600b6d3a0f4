"""What the hub asks of a host's messages beyond their declared types, and how it reads a newer host's values.

The tables are by the names of a TypedDict and of its field.
"""

from collections.abc import Callable, Mapping
from typing import Any

_MOST_CELLS_ACROSS = 10_000  # tmux's own limit
_MOST_OPTIONS = 1000

# What an unknown value counts as. Any other field with one is refused, since no guess would be safe.
FALLBACKS: Mapping[tuple[str, str], str] = {
    ("Pane", "state"): "unknown",
    ("Pane", "watching"): "tap",
    ("Prompt", "kind"): "menu",  # it takes no text, and grants nothing by itself
    ("Hit", "source"): "screen",
    ("Turn", "source"): "screen",
    ("Delivery", "status"): "held",
    ("Delivery", "when"): "idle",
    ("ChangedFile", "kind"): "modified",
}

# The characters in one object of a type of which the hub keeps many.
LARGEST = {
    "Pane": 16_000,
    "PaneAddressed": 16_000,
    "Delivery": 250_000,
    "Prompt": 1_000_000,
    "Plan": 1_000_000,
}

# Each is shown in one row or one cell, where a line break could forge another.
ONE_LINE_FIELDS = frozenset(
    {"pane", "recording", "origin", "session", "label", "name", "id", "agent", "wrap", "model", "branch"}
    | {"title", "folder", "trigger", "version", "tmux_server"}
)

_Rule = Callable[[Any], bool]


def _is_named(field: str) -> _Rule:
    return lambda message: bool(message[field])


def _has_cursor_on_screen(preview: Any) -> bool:
    cursor = preview.get("cursor", [0, 0])
    return len(cursor) == 2 and all(0 <= place <= _MOST_CELLS_ACROSS for place in cursor)


def _has_numbered_options(prompt: Any) -> bool:
    numbers = [option["number"] for option in prompt["options"]]
    return len(set(numbers)) == len(numbers) <= _MOST_OPTIONS and all(number >= 0 for number in numbers)


# Each rule gets the whole checked object. An empty id would not get the host's name.
RULES: Mapping[str, Mapping[str, _Rule]] = {
    "Pane": {
        "pane": _is_named("pane"),
        "name": _is_named("name"),
        "context": lambda pane: (pane["context"] or 0) >= 0,
    },
    "Prompt": {
        "pane": _is_named("pane"),
        "options": _has_numbered_options,
        "tabs": lambda prompt: len(prompt["tabs"]) <= _MOST_OPTIONS,
    },
    "Delivery": {"id": _is_named("id"), "pane": _is_named("pane")},
    "Hit": {"start": lambda hit: 0 <= hit["start"] <= len(hit["line"])},
    "Activity": {"panes": lambda activity: all(size >= 0 for size in activity["panes"].values())},
    "Preview": {
        "pane": _is_named("pane"),
        "cursor": _has_cursor_on_screen,
        "rows": lambda preview: len(preview["rows"]) <= _MOST_CELLS_ACROSS,
    },
    "Forgot": {"recordings": lambda forgot: all(forgot["recordings"] or ())},
}
