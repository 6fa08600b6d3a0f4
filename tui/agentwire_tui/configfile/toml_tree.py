"""Reads another program's TOML file as a tree. `tomllib` validates and decodes, but gives no line numbers."""

import re
from dataclasses import replace
from pathlib import Path

from agentwire_tui.configfile.files import read_tree
from agentwire_tui.configfile.problem import BadValue, Location, Problem
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode

_TABLE_OR_KEY = re.compile(r"\s*(?:\[\s*(?P<table>[\w.-]+)\s*\]|(?P<key>[\w.-]+)\s*=)")


def read_toml(path: Path, must_exist: bool, problems: list[Problem]) -> ConfigNode:
    """Returns the file's tree, or an empty one if it is missing or broken. That is never fatal."""
    found: list[Problem] = []
    root = read_tree(path, _parse, must_exist, found)
    problems += (replace(problem, fatal=False) for problem in found)
    return root


def _parse(text: str, file: str) -> ConfigNode:
    import tomllib

    try:
        values = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, _, where = str(error).partition(" (at ")
        line = re.match(r"line (\d+)", where)
        number = int(line[1]) if line else text.rstrip().count("\n") + 1
        raise BadValue(Location(file, number), f"invalid TOML: {cause}") from None
    return _node(values, "", Location(file), _lines(text))


def _lines(text: str) -> dict[str, int]:
    """Returns where each dotted path, such as `.slack.bot_token`, first starts a line."""
    lines: dict[str, int] = {}
    table = ""
    for number, line in enumerate(text.split("\n"), 1):
        if found := _TABLE_OR_KEY.match(line):
            table = f".{found['table']}" if found["table"] else table
            lines.setdefault(f"{table}.{found['key']}" if found["key"] else table, number)
    return lines


def _node(value: object, path: str, location: Location, lines: dict[str, int]) -> ConfigNode:
    location = Location(location.file, lines.get(path, location.line))
    if isinstance(value, dict):
        nodes = {key: _node(child, f"{path}.{key}", location, lines) for key, child in value.items()}
        return ConfigNode(
            location, entries=[ConfigEntry(key, node.location, node) for key, node in nodes.items()]
        )
    if isinstance(value, list):
        return ConfigNode(location, items=[_node(item, path, location, lines) for item in value])
    return ConfigNode(location, str(value).lower() if isinstance(value, bool) else str(value))
