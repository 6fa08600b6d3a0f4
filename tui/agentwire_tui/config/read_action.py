"""Reads the actions of a trigger, by the keys that each kind in `actions/table.py` declares."""

from collections.abc import Collection
from typing import Any, NamedTuple

from agentwire_tui.actions.action import Action
from agentwire_tui.actions.keys import JsonTemplate, ValueReader, templates_in
from agentwire_tui.actions.table import ACTION_KEYS, ACTIONS
from agentwire_tui.configfile.problem import BadValue, Location
from agentwire_tui.configfile.tree import ConfigNode
from agentwire_tui.triggers.templates import template_problem

MAX_ACTIONS = 20


class KeyValue(NamedTuple):
    """A value that has been read, and where it stands."""

    value: Any
    location: Location


KeyValues = dict[str, KeyValue]  # by key; `action` has the kind


def action_of(values: KeyValues) -> Action:
    """Builds an action from the keys that its kind reads. Check `action_fault` first."""
    action = ACTIONS[values["action"].value]
    return action(**{key.name: values[key.name].value for key in action.form_keys() if key.name in values})


def action_fault(values: KeyValues) -> KeyValue | None:
    """Returns why keys that are each valid make no action, or None."""
    kind, location = values["action"]
    for key in ACTIONS[kind].form_keys():
        if key.name not in values:
            if key.required:
                return KeyValue(f"action {kind} needs the key {key.name}", location)
        elif isinstance(values[key.name].value, JsonTemplate) and key.type != "map":
            return KeyValue(f"{key.name} must be text for {kind}, not a map", values[key.name].location)
    return None


class ActionReader(ValueReader):
    """Reads the key `action`, and the keys that actions have."""

    def value(self, key: str, node: ConfigNode) -> object:
        return self._actions(node) if key == "action" else ACTION_KEYS[key].read(self, node)

    def check_action(self, values: KeyValues, group_count: int, names: Collection[str]) -> None:
        """Notes the problems of an action that can still run. The trigger's matches have these groups."""
        for name, (value, location) in values.items():
            for template in (
                templates_in(value) if name in ACTION_KEYS and ACTION_KEYS[name].form.template else ()
            ):
                if problem := template_problem(template, group_count, names):
                    self.note(location, f"{name} {problem}")
        for key in ACTIONS[values["action"].value].declared_keys():
            given = values.get(key.form.name)
            if given and key.find_problem and (problem := key.find_problem(given.value)):
                self.note(given.location, f"{key.form.name} {problem}")

    def _actions(self, node: ConfigNode) -> list[KeyValues]:
        items = node.as_list()
        if not 0 < len(items) <= MAX_ACTIONS:
            raise BadValue(node.location, f"must name from 1 to {MAX_ACTIONS} actions")
        return [self._action(item) for item in items]

    def _action(self, node: ConfigNode) -> KeyValues:
        if node.entries is None:
            return {"action": self._kind(node)}
        own = self.keys(node.as_entry("action"), ("action", *ACTION_KEYS))
        if "action" not in own:
            raise BadValue(
                node.location, "has an item with no action key, as in {action: sound, sound: error}"
            )
        values = {"action": self._kind(own.pop("action").node)}
        for key, entry in own.items():
            try:
                values[key] = KeyValue(self.value(key, entry.node), entry.location)
            except BadValue as error:
                raise BadValue(error.location, f"{values['action'].value}: {key} {error.cause}") from None
        return values

    def _kind(self, node: ConfigNode) -> KeyValue:
        return KeyValue(self.choice_or(node, "action", ACTIONS, "log"), node.location)
