"""Converts between a trigger in a file and its `fields`: a JSON map with the keys of config.yaml."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from agentwire_tui.actions.table import ACTION_KEYS
from agentwire_tui.config.builtins import BUILTINS
from agentwire_tui.config.read_trigger import read_trigger
from agentwire_tui.configfile.problem import BadValue, Location, Problem
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode, spelling
from agentwire_tui.protocol.editing import FieldProblem, Fields
from agentwire_tui.triggers.keys import TRIGGER_KEYS
from agentwire_tui.triggers.model import Trigger

_DEEPEST = 8
# The keys whose own maps have fixed keys too. In the others, such as `set`, letter case counts.
_FIXED_INSIDE = ("action", "examples")
_NUMBER_KEYS = [
    key.name
    for key in (*TRIGGER_KEYS, *(key.form for key in ACTION_KEYS.values()))
    if key.type in ("number", "duration")
]
_NUMBER = re.compile(r"(?:0|[1-9][0-9]{0,8})(?:\.[0-9]{0,2}[1-9]|\.0)?")

BUILTIN_FIELDS: dict[str, Fields] = {
    trigger.name: {
        "pattern": trigger.pattern,
        "mode": trigger.mode,
        "action": trigger.actions[0].kind,
    }
    for trigger in BUILTINS
}


class Checked(NamedTuple):
    """The result of reading `fields`."""

    trigger: Trigger | None  # None if a problem is blocking
    problems: list[FieldProblem]


def trigger_from_fields(name: str, fields: Fields) -> Checked:
    """Reads `fields` exactly as the config would be read. Bad input never raises."""
    builtin = next((trigger for trigger in BUILTINS if trigger.name == name), None)
    found: list[Problem] = []
    try:
        entry = _entry_of(name, BUILTIN_FIELDS.get(name, {}) | given(fields))
    except BadValue as error:
        return Checked(None, [FieldProblem(key=error.location.file, message=error.cause, blocking=True)])
    parsed = read_trigger(entry, None, found)
    # A problem of the whole trigger, such as that nothing fires it, is shown at the pattern.
    problems = [field_problem(each, each.location.file or "pattern") for each in dict.fromkeys(found)]
    trigger = parsed.trigger() if parsed.usable else None
    if trigger and builtin:
        if trigger.mode != builtin.mode:
            fixed = FieldProblem(key="mode", message="mode of a built-in cannot be changed", blocking=True)
            return Checked(None, [*problems, fixed])
        trigger = replace(trigger, builtin=True)
    return Checked(trigger, problems)


def field_problem(problem: Problem, key: str | None) -> FieldProblem:
    """Words a problem for a form, which shows it beside the field `key`."""
    return FieldProblem(key=key, message=problem.cause, blocking=problem.blocking)


def as_read_back(fields: Fields) -> Fields:
    """Returns the fields as they would be read back from a file, with their scalars as text."""
    return fields_of(_entry_of("", fields).node)


def with_types(fields: Fields) -> Fields:
    """Returns the fields as they are written, with numbers as numbers: other programs tell 5 from "5"."""
    typed = as_read_back(fields)
    actions = typed["action"] if isinstance(typed.get("action"), list) else [typed.get("action")]
    for keys in (typed, *(action for action in actions if isinstance(action, dict))):
        for key in _NUMBER_KEYS:
            if isinstance(keys.get(key), str) and _NUMBER.fullmatch(keys[key]):
                keys[key] = json.loads(keys[key])
    return typed


def given(fields: Fields) -> Fields:
    """Normalizes the keys, and drops those that have no value."""
    return {spelling(key): value for key, value in fields.items() if value is not None}


def _entry_of(name: str, fields: Fields) -> ConfigEntry:
    """Builds a trigger's tree. Each node's location is its key in `fields`, so a problem names the key."""
    entries = [
        ConfigEntry(key, Location(key), _node_of(value, Location(key))) for key, value in fields.items()
    ]
    return ConfigEntry(name, Location(""), ConfigNode(Location(""), entries=entries))


def _node_of(value: object, location: Location, depth: int = 0) -> ConfigNode:
    if depth > _DEEPEST:
        raise BadValue(location, f"{location.file} is nested too deeply")
    if isinstance(value, dict):
        entries = [
            ConfigEntry(str(key), location, _node_of(child, location, depth + 1))
            for key, child in value.items()
        ]
        return ConfigNode(location, entries=entries)
    if isinstance(value, list | tuple):
        return ConfigNode(location, items=[_node_of(item, location, depth + 1) for item in value])
    return ConfigNode(location, value if value is None or isinstance(value, str) else json.dumps(value))


def fields_of(trigger: ConfigNode) -> Fields:
    """Returns the fields of a trigger in a file. Scalars stay text, but for `enabled`."""
    fields = {}
    for key, _, node in trigger.entries or ():
        key = spelling(key)
        fields[key] = plain_data(node, fixed_keys=key in _FIXED_INSIDE)
        if key == "enabled":
            with suppress(BadValue):
                fields[key] = node.flag()
    return fields


def plain_data(node: ConfigNode, fixed_keys: bool = False) -> Any:
    """Converts a node to lists, dicts and text. `fixed_keys` normalizes the keys of its outermost maps."""
    if node.items is not None:
        return [plain_data(item, fixed_keys) for item in node.items]
    if node.entries is not None:
        return {spelling(key) if fixed_keys else key: plain_data(child) for key, _, child in node.entries}
    return node.scalar
