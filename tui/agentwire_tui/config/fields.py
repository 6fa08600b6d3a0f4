"""A trigger as `fields`: a JSON map with the keys that it has in config.yaml."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from agentwire_tui.config.builtins import BUILTINS
from agentwire_tui.config.definitions import loss_in
from agentwire_tui.config.read_trigger import read_trigger
from agentwire_tui.configfile.problem import BadValue, Location, Problem
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode, spelling
from agentwire_tui.protocol.editing import FieldProblem, Fields
from agentwire_tui.triggers.model import Trigger

_DEEPEST = 8
# The keys whose own maps have fixed keys too. In the others, such as `set`, letter case counts.
_FIXED_INSIDE = ("action", "examples")
_NUMBER_KEYS = ("cooldown", "after", "every", "delay", "timeout", "retries")
_NUMBER = re.compile(r"(?:0|[1-9][0-9]{0,8})(?:\.[0-9]{0,2}[1-9]|\.0)?")

BUILTIN_FIELDS: dict[str, Fields] = {
    trigger.name: {
        "pattern": trigger.pattern,
        "mode": "persistent" if trigger.persistent else "transient",
        "action": trigger.actions[0].kind,
    }
    for trigger in BUILTINS
}


class Checked(NamedTuple):
    trigger: Trigger | None  # None if a problem is blocking
    problems: list[FieldProblem]


def trigger_from_fields(name: str, fields: Fields) -> Checked:
    """Reads `fields` exactly as the config would be read. Bad input never raises."""
    builtin = next((trigger for trigger in BUILTINS if trigger.name == name), None)
    found: list[Problem] = []
    try:
        entry = entry_of(name, BUILTIN_FIELDS.get(name, {}) | given(fields))
    except BadValue as error:
        return Checked(None, [FieldProblem(key=error.location.file, message=error.cause, blocking=True)])
    draft = read_trigger(entry, None, found)
    problems = [field_problem(problem, problem.location.file or None) for problem in dict.fromkeys(found)]
    trigger = draft.trigger() if draft.usable else None
    if trigger and builtin:
        if trigger.persistent != builtin.persistent:
            fixed = FieldProblem(key="mode", message="mode of a built-in cannot be changed", blocking=True)
            return Checked(None, [*problems, fixed])
        trigger = replace(trigger, builtin=True)
    return Checked(trigger, problems)


def field_problem(problem: Problem, key: str | None) -> FieldProblem:
    cause = problem.cause.removeprefix(f"trigger {problem.trigger}: ")
    loss = loss_in(cause)
    key = key or ("pattern" if "pattern" in cause else None)
    return FieldProblem(key=key, message=cause.removesuffix(loss or ""), blocking=loss is not None)


def as_listed(fields: Fields) -> Fields:
    """As they would come back from a file."""
    return fields_of(entry_of("", fields).node)


def with_types(fields: Fields) -> Fields:
    """As they are written. Other programs read these files too, and tell 5 from "5"."""
    typed = as_listed(fields)
    actions = typed["action"] if isinstance(typed.get("action"), list) else [typed.get("action")]
    for keys in (typed, *(action for action in actions if isinstance(action, dict))):
        for key in _NUMBER_KEYS:
            if isinstance(keys.get(key), str) and _NUMBER.fullmatch(keys[key]):
                keys[key] = json.loads(keys[key])
    return typed


def given(fields: Fields) -> Fields:
    return {spelling(key): value for key, value in fields.items() if value is not None}


def entry_of(name: str, fields: Fields) -> ConfigEntry:
    """Each node's place is its key in `fields`, so that a problem names the key."""
    entries = [
        ConfigEntry(key, Location(key), node_of(value, Location(key))) for key, value in fields.items()
    ]
    return ConfigEntry(name, Location(""), ConfigNode(Location(""), entries=entries))


def node_of(value: object, location: Location, depth: int = 0) -> ConfigNode:
    if depth > _DEEPEST:
        raise BadValue(location, f"{location.file} is nested too deeply")
    if isinstance(value, dict):
        entries = [
            ConfigEntry(str(key), location, node_of(child, location, depth + 1))
            for key, child in value.items()
        ]
        return ConfigNode(location, entries=entries)
    if isinstance(value, list | tuple):
        return ConfigNode(location, items=[node_of(item, location, depth + 1) for item in value])
    return ConfigNode(location, value if value is None or isinstance(value, str) else json.dumps(value))


def fields_of(trigger: ConfigNode) -> Fields:
    fields = {}
    for key, _, node in trigger.entries or ():
        key = spelling(key)
        fields[key] = plain(node, fixed_keys=key in _FIXED_INSIDE)
        if key == "enabled":
            with suppress(BadValue):
                fields[key] = node.flag()
    return fields


def plain(node: ConfigNode, fixed_keys: bool = False) -> Any:
    """A node as lists, maps and text."""
    if node.items is not None:
        return [plain(item, fixed_keys) for item in node.items]
    if node.entries is not None:
        return {spelling(key) if fixed_keys else key: plain(child) for key, _, child in node.entries}
    return node.scalar
