"""Applies environment variables to the config.

AGENTWIRE_A__B=value sets the key `b` under `a` in config.yaml. The setting decides its type.
"""

from collections.abc import Mapping
from dataclasses import replace

from agentwire_tui.configfile.problem import Location
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode, spelling

PREFIX = "AGENTWIRE_"
_DEEPEST = 8


def with_overrides(root: ConfigNode, environment: Mapping[str, str]) -> ConfigNode:
    for name, value in sorted(environment.items()):
        path = name.removeprefix(PREFIX).lower().split("__")
        if name.startswith(PREFIX) and 1 < len(path) <= _DEEPEST:
            root = _with_value(
                root, path, ConfigNode(Location(f"${name}"), value or None, from_variable=True)
            )
    return root


def _with_value(node: ConfigNode, path: list[str], value: ConfigNode) -> ConfigNode:
    """Returns a copy of the node with the value set, because a YAML alias may share the node with another
    key.
    """
    if not path:
        return value
    entries = list(node.entries or ())
    same = [index for index, entry in enumerate(entries) if spelling(entry.key) == path[0]]
    if not same:
        entries.append(ConfigEntry(path[0], value.location, ConfigNode(value.location)))
    index = same[-1] if same else -1
    entries[index] = entries[index]._replace(node=_with_value(entries[index].node, path[1:], value))
    return replace(node, scalar=None, items=None, entries=entries, from_variable=False)


def variables_that_set(entry: ConfigEntry) -> list[str]:
    """Returns the names of the variables that set any part of an entry."""
    locations = (location.file for location in entry.locations() if location.line is None)
    return list(dict.fromkeys(name for name in locations if name.startswith(f"${PREFIX}")))
