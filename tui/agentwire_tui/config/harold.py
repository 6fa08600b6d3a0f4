"""Harold's TOML files and variables, as one tree."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from agentwire_tui.configfile.problem import Location, Problem
from agentwire_tui.configfile.toml_tree import read_toml
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode, spelling


def harold_files(environment: Mapping[str, str]) -> list[Path]:
    folder = environment.get("HAROLD_CONFIG_DIR") or Path.home() / "bin/harold/config"
    return [Path(folder, f"{name}.toml") for name in ("default", environment.get("HAROLD_ENV") or "local")]


def read_harold(environment: Mapping[str, str], problems: list[Problem]) -> ConfigNode:
    root = ConfigNode(Location("Harold's config"), entries=[])
    for path in harold_files(environment):
        found: list[Problem] = []
        root = _merged(root, read_toml(path, False, found))
        problems += [replace(problem, fatal=False) for problem in found]  # watching does not depend on it
    for name, value in sorted(environment.items()):
        if parts := re.fullmatch(r"HAROLD__(\w+?)__(\w+)", name):
            node = ConfigNode(location := Location(f"${name}"), value)
            for key in (parts[2], parts[1]):
                node = ConfigNode(location, entries=[ConfigEntry(key, location, node)])
            root = _merged(root, node)
    return root


def _merged(under: ConfigNode, over: ConfigNode) -> ConfigNode:
    if under.entries is None or over.entries is None:
        return under if over.empty else over
    entries = {spelling(entry.key): entry for entry in under.entries}
    for entry in over.entries:
        earlier = entries.get(spelling(entry.key))
        entries[spelling(entry.key)] = (
            entry._replace(node=_merged(earlier.node, entry.node)) if earlier else entry
        )
    return replace(under, entries=list(entries.values()))
