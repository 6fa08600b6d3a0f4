"""Reads one trigger's keys. They stay apart until the end, because a room may override each of them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from agentwire_tui.config.problem import BadValue, Place, Problem, quoted, suggestion
from agentwire_tui.config.tree import Entry, Node, Reader
from agentwire_tui.triggers.model import ACTION_KINDS, SOUNDS, Action, Trigger
from agentwire_tui.triggers.syntax import BadPattern, parse
from agentwire_tui.triggers.templates import template_fault

MAX_ACTIONS = 20

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_ACTION_KEYS = ("template", "title", "body", "sound", "keys", "target")
_UNAVAILABLE_ACTIONS = ("broadcast",)
_UNUSED_KEYS = ("type", "data")  # they belong to the unavailable actions
_TRIGGER_KEYS = ("pattern", "mode", "on", "action", "enabled", "sessions", "cooldown", *_ACTION_KEYS)


class Value(NamedTuple):
    value: Any
    place: Place


Values = dict[str, Value]


@dataclass
class Draft:
    name: str
    place: Place
    values: Values = field(default_factory=dict)
    broken: set[str] = field(default_factory=set)  # keys whose value was refused
    builtin: bool = False

    @classmethod
    def of_builtin(cls, trigger: Trigger) -> "Draft":
        place = Place("built-in")
        action = [{"action": Value(trigger.actions[0].kind, place)}]
        values = {"pattern": trigger.pattern, "mode": trigger.persistent, "action": action}
        return cls(trigger.name, place, {key: Value(v, place) for key, v in values.items()}, builtin=True)

    @property
    def usable(self) -> bool:
        return "pattern" in self.values and not self.broken

    def get(self, key: str, default: Any) -> Any:
        return self.values[key].value if key in self.values else default

    def actions(self) -> list[Values]:
        """Each action's own keys, over those that the trigger gives them all."""
        shared = {key: self.values[key] for key in _ACTION_KEYS if key in self.values}
        return [shared | own for own in self.get("action", [{"action": Value("tts", self.place)}])]

    def trigger(self) -> Trigger:
        actions = [
            Action(keys["action"].value, **{key: keys[key].value for key in _ACTION_KEYS if key in keys})
            for keys in self.actions()
        ]
        return Trigger(
            name=self.name,
            pattern=self.get("pattern", ""),
            persistent=self.get("mode", False),
            on=self.get("on", "appear"),
            actions=tuple(actions),
            enabled=self.get("enabled", True),
            sessions=self.get("sessions", ()),
            cooldown=self.get("cooldown", 0.0),
            builtin=self.builtin,
        )


def read_trigger(entry: Entry, base: Draft | None, problems: list[Problem]) -> Draft:
    """A bad value makes a new trigger unusable. In an override of a usable `base`, only that key is lost."""
    name = base.name if base else entry.key
    reader = _TriggerReader(problems, f"trigger {name}", name)
    draft = Draft(name, entry.place)
    if base:
        draft = Draft(name, entry.place, dict(base.values), set(base.broken), base.builtin)
    overriding = base is not None and base.usable
    if entry.node.entries is None:
        example = "enabled: false" if base else "pattern: …"
        reader.note(entry.place, f"must be a map, such as {{{example}}}; this entry is skipped")
        return draft
    given = reader.keys(entry, _TRIGGER_KEYS + _UNUSED_KEYS)
    for key, child in given.items():
        try:
            _set(draft, key, child, reader)
        except BadValue as error:
            outcome = "this key is ignored" if overriding else "the trigger is skipped"
            reader.note(error.place, f"{key} {error.cause}; {outcome}")
            if not overriding:
                draft.broken.add(key)
    if base is None and "pattern" not in given:
        reader.note(entry.place, "has no pattern; the trigger is skipped")
    if draft.usable:
        _check_whole(draft, reader)
    return draft


def _set(draft: Draft, key: str, entry: Entry, reader: "_TriggerReader") -> None:
    if key in _UNUSED_KEYS:
        return
    if key in (*_ACTION_KEYS, "cooldown") and entry.node.empty and not entry.node.comment:
        draft.values.pop(key, None)
        return
    value = reader.value(key, entry.node)
    if key == "mode" and draft.builtin and value != draft.get("mode", False):
        raise BadValue(entry.place, "of a built-in cannot be changed")
    draft.values[key] = Value(value, entry.place)
    draft.broken.discard(key)


def _check_whole(draft: Draft, reader: Reader) -> None:
    syntax = parse(draft.get("pattern", ""))
    for action in draft.actions():
        for key in ("template", "body", "keys"):
            if key in action and (
                fault := template_fault(action[key].value, syntax.group_count, syntax.group_numbers)
            ):
                reader.note(action[key].place, f"{key} {fault}")
        if "keys" in action and _CONTROL.search(action["keys"].value):
            reader.note(action["keys"].place, "keys holds a control character, which is never typed")
    if draft.get("mode", False):
        return
    pattern, place = draft.values["pattern"]
    if pattern.endswith("\n") and not re.compile(pattern).flags & re.VERBOSE:
        reader.note(
            place, "pattern ends with a line break, which no line holds; in YAML, use |- instead of |"
        )
    if draft.get("on", "appear") != "appear":
        reader.note(draft.values["on"].place, "on has no effect without mode: persistent")


class _TriggerReader(Reader):
    def value(self, key: str, node: Node) -> object:
        readers: dict[str, Callable[[Node], object]] = {
            "pattern": self._pattern,
            "mode": lambda node: self._choice("mode", node, ("transient", "persistent")) == "persistent",
            "on": lambda node: self._choice("edge", node, ("appear", "disappear", "both")),
            "action": self._actions,
            "enabled": Node.flag,
            "sessions": Node.texts,
            "cooldown": lambda node: node.number(0, 31_536_000),
            "sound": lambda node: self._choice("sound", node, SOUNDS, "notification"),
        }
        return readers.get(key, self._text)(node)

    def _text(self, node: Node) -> str:
        text = node.text()
        if node.comment[1:2].strip():
            self.note(node.place, f"{quoted(node.comment)} is read as a comment; to keep it, quote the value")
        return text

    def _pattern(self, node: Node) -> str:
        pattern = self._text(node)
        if not pattern:
            raise BadValue(node.place, "is empty")
        try:
            parse(pattern)
        except BadPattern as error:
            raise BadValue(node.place, f"is invalid: {error}") from None
        if "\b" in pattern:
            self.note(node.place, r'in double quotes, \b is a backspace; write "\\b" for a word boundary')
        return pattern

    def _choice(self, what: str, node: Node, choices: tuple[str, ...], default: str | None = None) -> str:
        if node.word() in choices:
            return node.word()
        used = default or choices[0]
        self.note(
            node.place,
            f"unknown {what} {quoted(node.text())}, so {used} is used; {suggestion(node.word(), choices)}",
        )
        return used

    def _actions(self, node: Node) -> list[Values]:
        items = node.as_list()
        if not 0 < len(items) <= MAX_ACTIONS:
            raise BadValue(node.place, f"must name from 1 to {MAX_ACTIONS} actions")
        return [self._action(item) for item in items]

    def _action(self, node: Node) -> Values:
        if node.entries is None:
            return {"action": self._kind(node)}
        own = self.keys(Entry("action", node.place, node), ("action", *_ACTION_KEYS, *_UNUSED_KEYS))
        if "action" not in own:
            raise BadValue(node.place, "has an item with no action key, as in {action: sound, sound: error}")
        values = {
            key: Value(self.value(key, own[key].node), own[key].place) for key in _ACTION_KEYS if key in own
        }
        return values | {"action": self._kind(own["action"].node)}

    def _kind(self, node: Node) -> Value:
        if node.word() in _UNAVAILABLE_ACTIONS:
            self.note(
                node.place, f"action {node.word()} is not available in this version; hits are still listed"
            )
            return Value("log", node.place)
        return Value(self._choice("action", node, ACTION_KINDS), node.place)
