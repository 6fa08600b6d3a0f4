"""Declares the keys of actions, and reads the kinds of value that several of them share."""

import dataclasses
import json
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from agentwire_tui.configfile.problem import BadValue, quoted, suggestion
from agentwire_tui.configfile.schema import REQUIRED, SchemaReader
from agentwire_tui.configfile.tree import ConfigNode
from agentwire_tui.triggers.durations import format_duration, parse_duration
from agentwire_tui.triggers.keys import FormKey, KeyType

CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
DEFAULT_TEXT_HELP = "the first group if empty, else the match."
_MOST_BODY_VALUES = 500
_DEEPEST_BODY = 10


@dataclass(frozen=True)
class JsonTemplate:
    """A map from the config whose strings are templates. It is kept as text, so that it can be hashed."""

    text: str


class ValueReader(SchemaReader):
    """Reads the value of one key. Each method raises `BadValue` unless it has a harmless value to use."""

    def text(self, node: ConfigNode) -> str:
        """Reads text, and notes a part of it that YAML has taken for a comment."""
        text = node.text()
        if node.comment[1:2].strip():
            self.note(
                node.location, f"{quoted(node.comment)} is read as a comment; to keep it, quote the value"
            )
        return text

    def text_or(self, node: ConfigNode, key: str, default: str | None) -> str | None:
        """Reads text, or notes the fault and returns the default, so that the trigger still runs."""
        try:
            return default if node.empty and not node.comment else self.text(node)
        except BadValue as error:
            self.note(error.location, f"{key} {error.cause}; its default is used")
            return default

    def choice_or(self, node: ConfigNode, what: str, choices: Collection[str], default: str) -> str:
        """Reads one of the choices, or notes the fault and returns the default."""
        if node.word() in choices:
            return node.word()
        hint = suggestion(node.word(), choices)
        self.note(node.location, f"unknown {what} {quoted(node.text())}, so {default} is used; {hint}")
        return default

    def choice(self, node: ConfigNode, choices: Collection[str]) -> str:
        if node.word() not in choices:
            raise BadValue(
                node.location, f"{quoted(node.text())} is unknown ({suggestion(node.word(), choices)})"
            )
        return node.word()

    def duration(self, node: ConfigNode, least: float, most: float) -> float:
        seconds = parse_duration(node.scalar or "")
        if seconds is None or not least <= seconds <= most:
            given = f", not {quoted(node.scalar)}" if node.scalar else ""
            raise BadValue(
                node.location,
                f"must be a number of seconds or a time such as 2m, "
                f"from {least:g} s to {format_duration(most)}{given}",
            )
        return seconds

    def timeout(self, node: ConfigNode) -> float:
        return self.duration(node, 0.1, 3600)

    def text_or_map(self, root: ConfigNode) -> str | JsonTemplate:
        room = _MOST_BODY_VALUES  # anchors can make a short file a huge tree

        def tree(node: ConfigNode, depth: int) -> object:
            nonlocal room
            if (room := room - 1) < 0 or depth > _DEEPEST_BODY:
                raise BadValue(root.location, f"may hold {_MOST_BODY_VALUES} values, {_DEEPEST_BODY} deep")
            if node.items is not None:
                return [tree(item, depth + 1) for item in node.items]
            if node.entries is None:
                return self.text(node)
            for key, location, child in node.entries:
                if child.empty and not child.comment:  # which is also how YAML reads an unquoted {name}
                    raise BadValue(
                        location, f"has no value for {quoted(key)}; put text that starts with {{ in quotes"
                    )
            children = self.names(node.as_entry("body"))
            return {name: tree(child.node, depth + 1) for name, child in children.items()}

        return self.text(root) if root.entries is None else JsonTemplate(json.dumps(tree(root, 0)))


ReadValue = Callable[[ValueReader, ConfigNode], object]


class ActionKey(NamedTuple):
    """One key of an action; `action_key` explains the attributes."""

    form: FormKey
    read: ReadValue
    find_problem: Callable[[Any], str | None] | None = None

    def named(self, name: str) -> "ActionKey":
        return self._replace(form=self.form._replace(name=name))


def action_key(
    default: Any,
    label: str,
    help: str,
    *,
    type: KeyType = "text",
    choices: tuple[str, ...] = (),
    template: bool = False,
    secret: bool = False,
    read: ReadValue = ValueReader.text,
    find_problem: Callable[[Any], str | None] | None = None,
) -> Any:
    """Declares a field of an action as a key of the config.

    default: a value, or `REQUIRED`.
    label, help, type, choices: how the lab's form shows it.
    template: its text is filled in from the hit, and is checked against the pattern's groups.
    secret: keeps the value out of `repr`.
    read: reads the value. A trigger can give a key to all of its actions at once, so the kinds that have a
        key of the same name must read it with the same function.
    find_problem: returns what to warn of in a value that can still be used.
    """
    written = (
        f"{default:g}" if isinstance(default, int | float) else default if isinstance(default, str) else ""
    )
    form = FormKey("", label, help, type, written, choices, template, required=default is REQUIRED)
    return dataclasses.field(
        default=default, repr=not secret, metadata={ActionKey: ActionKey(form, read, find_problem)}
    )


def templates_in(value: object) -> Iterator[str]:
    """Yields each string in a key's value."""
    if isinstance(value, JsonTemplate):
        yield from templates_in(json.loads(value.text))
    elif isinstance(value, dict | list | tuple):
        for branch in value.values() if isinstance(value, dict) else value:
            yield from templates_in(branch)
    elif isinstance(value, str):
        yield value


DELAY_KEY = ActionKey(
    FormKey("delay", "Delay", "How long after the hit the action runs.", "duration", "0"),
    read=lambda reader, node: reader.duration(node, 0, 86_400),
)
