"""Reads the keys of a trigger's actions."""

import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from agentwire_tui.configfile.problem import BadValue, Location, quoted, suggestion
from agentwire_tui.configfile.schema import SchemaReader
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode, Readers
from agentwire_tui.text.aliases import NAME
from agentwire_tui.triggers.commands import command_fault, command_risk
from agentwire_tui.triggers.durations import format_duration, parse_duration
from agentwire_tui.triggers.keys import ACTION_KEYS, ACTIONS
from agentwire_tui.triggers.model import ACTION_KINDS, CHANNELS, SCOPES, SOUNDS, Action
from agentwire_tui.triggers.preview import templates_in, url_fault
from agentwire_tui.triggers.templates import syntax_problem, template_problem

MAX_ACTIONS = 20
YEAR = 31_536_000
_MOST_BODY_VALUES = 500
_DEEPEST_BODY = 10

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_TEMPLATE_KEYS = tuple(
    dict.fromkeys(key.name for kind in ACTIONS.values() for key in kind.keys if key.template)
)


class KeyValue(NamedTuple):
    value: Any
    location: Location


KeyValues = dict[str, KeyValue]


def action_of(values: KeyValues) -> Action:
    keys = {key: values[key].value for key in ACTION_KEYS if key in values}
    if isinstance(keys.get("body"), dict):
        keys["payload"] = json.dumps(keys.pop("body"))
    return Action(values["action"].value, **keys)


def missing_key(values: KeyValues) -> str | None:
    keys = ACTIONS[values["action"].value].keys
    return next((key.name for key in keys if key.required and key.name not in values), None)


def duration(node: ConfigNode, least: float, most: float) -> float:
    seconds = parse_duration(node.scalar or "")
    if seconds is None or not least <= seconds <= most:
        given = f", not {quoted(node.scalar)}" if node.scalar else ""
        raise BadValue(
            node.location,
            f"must be a number of seconds or a time such as 2m, "
            f"from {least:g} s to {format_duration(most)}{given}",
        )
    return seconds


class ActionReader(SchemaReader):
    def value(self, key: str, node: ConfigNode) -> object:
        readers: Readers = {
            "action": self._actions,
            "sound": lambda node: self._choice("sound", node, SOUNDS, "notification"),
            "body": lambda node: self._text(node) if node.entries is None else self._body(node),
            "delay": lambda node: duration(node, 0, 86_400),
            "timeout": lambda node: duration(node, 0.1, 3600),
            "retries": lambda node: node.whole(0, 10),
            "type": lambda node: self._text_or(node, "type", "custom"),
            "data": lambda node: self._text_or(node, "data", None),
            "url": self._url,
            "headers": self._headers,
            "command": self._command,
            "channel": self._channel,
            "choice": self._option,
            "variable": self._variable,
            "trigger": ConfigNode.texts,
            "scope": lambda node: self._one_of(node, SCOPES),
        }
        return readers.get(key, self._text)(node)

    def check_action(self, action: KeyValues, group_count: int, names: Collection[str]) -> None:
        for key in _TEMPLATE_KEYS:
            for template in templates_in(action[key].value) if key in action else ():
                if fault := template_problem(template, group_count, names):
                    self.note(action[key].location, f"{key} {fault}")
        if "keys" in action and _CONTROL.search(action["keys"].value):
            self.note(action["keys"].location, "keys holds a control character, which is never typed")
        if action["action"].value == "script" and (risk := command_risk(action["command"].value)):
            self.note(action["command"].location, f"command {risk}")

    def _text(self, node: ConfigNode) -> str:
        text = node.text()
        if node.comment[1:2].strip():
            self.note(
                node.location, f"{quoted(node.comment)} is read as a comment; to keep it, quote the value"
            )
        return text

    def _text_or(self, node: ConfigNode, key: str, default: str | None) -> str | None:
        """For a key whose default does no harm, so that the trigger's other actions still run."""
        try:
            return default if node.empty and not node.comment else self._text(node)
        except BadValue as error:
            self.note(error.location, f"{key} {error.cause}; its default is used")
            return default

    def _choice(
        self, what: str, node: ConfigNode, choices: tuple[str, ...], default: str | None = None
    ) -> str:
        if node.word() in choices:
            return node.word()
        used = default or choices[0]
        self.note(
            node.location,
            f"unknown {what} {quoted(node.text())}, so {used} is used; {suggestion(node.word(), choices)}",
        )
        return used

    def _one_of(self, node: ConfigNode, choices: Collection[str]) -> str:
        """For a key that has no harmless default."""
        if node.word() not in choices:
            raise BadValue(
                node.location, f"{quoted(node.text())} is unknown ({suggestion(node.word(), choices)})"
            )
        return node.word()

    def _actions(self, node: ConfigNode) -> list[KeyValues]:
        items = node.as_list()
        if not 0 < len(items) <= MAX_ACTIONS:
            raise BadValue(node.location, f"must name from 1 to {MAX_ACTIONS} actions")
        return [self._action(item) for item in items]

    def _action(self, node: ConfigNode) -> KeyValues:
        if node.entries is None:
            return {"action": self._kind(node)}
        own = self.keys(ConfigEntry("action", node.location, node), ("action", *ACTION_KEYS))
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
        return KeyValue(self._choice("action", node, ACTION_KINDS), node.location)

    def _body(self, root: ConfigNode) -> object:
        room = _MOST_BODY_VALUES  # anchors can make a short file a huge tree

        def tree(node: ConfigNode, depth: int) -> object:
            nonlocal room
            if (room := room - 1) < 0 or depth > _DEEPEST_BODY:
                raise BadValue(root.location, f"may hold {_MOST_BODY_VALUES} values, {_DEEPEST_BODY} deep")
            if node.items is not None:
                return [tree(item, depth + 1) for item in node.items]
            if node.entries is None:
                return self._text(node)
            for key, location, child in node.entries:
                if child.empty and not child.comment:  # which is also how YAML reads an unquoted {name}
                    raise BadValue(
                        location, f"has no value for {quoted(key)}; put text that starts with {{ in quotes"
                    )
            children = self.names(ConfigEntry("body", node.location, node))
            return {name: tree(child.node, depth + 1) for name, child in children.items()}

        return tree(root, 0)

    def _url(self, node: ConfigNode) -> str:
        url = node.text().strip()
        if fault := syntax_problem(url) or url_fault(url):
            raise BadValue(node.location, fault)
        return url

    def _headers(self, node: ConfigNode) -> tuple[tuple[str, str], ...]:
        """No message shows a value, which may be a secret."""
        if node.entries is None:
            raise BadValue(node.location, "must be a map of names and values")
        headers = tuple((entry.key, entry.node.text().strip()) for entry in node.entries)
        for entry, (name, value) in zip(node.entries, headers, strict=True):
            if not (_HEADER_NAME.fullmatch(name) and value.isprintable()):
                raise BadValue(
                    entry.location, "has a name or value with a character that HTTP does not allow"
                )
        return headers

    def _command(self, node: ConfigNode) -> tuple[str, ...]:
        if node.scalar is not None:
            self._text(node)  # which notes a part that was read as a comment
        if not ((words := node.words()) and words[0]):
            raise BadValue(node.location, "is empty")
        if fault := next(filter(None, map(syntax_problem, words)), None):
            raise BadValue(node.location, f"{fault}, where a brace of its own is written twice")
        if fault := command_fault(words):
            raise BadValue(node.location, fault)
        if node.scalar is not None and (operators := {"|", ">", ">>", "<", "&&", "||"}.intersection(words)):
            self.note(node.location, f"command runs with no shell, so {min(operators)} is a plain argument")
        home = str(Path.home()).replace("{", "{{").replace("}", "}}")
        return tuple(home + word[1:] if word.startswith("~/") else word for word in words)

    def _channel(self, node: ConfigNode) -> str | None:
        return None if self._one_of(node, CHANNELS) == "all" else node.word()

    def _option(self, node: ConfigNode) -> str:
        choice = " ".join(self._text(node).split())
        if not choice or _CONTROL.search(choice):
            raise BadValue(node.location, "must be allow, deny or an option's label")
        return choice

    def _variable(self, node: ConfigNode) -> str:
        name = node.text().strip().removeprefix("@")
        if not NAME.fullmatch(name):
            raise BadValue(node.location, "is not a name of letters, digits, _ and -")
        return name
