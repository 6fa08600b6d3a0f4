"""Reads one trigger's keys. They stay apart until the end, because a room may override each of them."""

import re
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from agentwire_tui.actions.table import ACTION_KEYS, ACTIONS
from agentwire_tui.config.read_action import ActionReader, KeyValue, KeyValues, action_fault, action_of
from agentwire_tui.configfile.problem import BadValue, Location, Problem
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode, Readers, spelling
from agentwire_tui.triggers.answers import is_bare_answer
from agentwire_tui.triggers.keys import CAUSES, PLACE_KEYS, TRIGGER_KEYS
from agentwire_tui.triggers.model import EVENTS, MODES, PROMPT_KINDS, Examples, Trigger
from agentwire_tui.triggers.pane_identity import folder_globs
from agentwire_tui.triggers.syntax import BadPattern, needs_newline, parse
from agentwire_tui.triggers.text_origin import LINE_KINDS

MOST_EXAMPLES = 200
YEAR = 31_536_000

KNOWN_KEYS = (*(key.name for key in TRIGGER_KEYS), "action", "examples", *ACTION_KEYS)
_MAY_BE_EMPTY = (*ACTION_KEYS, "cooldown", "after", "prompts", "in", "examples")
_LIMITS = ("enabled", *PLACE_KEYS, "prompts", "in", "if_command", "target", "after", "cooldown", "dry_run")
_ANSWERS_ANYTHING = (
    "{kind} on blocked would answer whatever waits, approvals too, "
    "so it needs the kinds that it may answer, as in prompts: [question]"
)


@dataclass
class ParsedTrigger:
    """The keys of one trigger, each with its place in a file."""

    name: str
    location: Location
    values: KeyValues = field(default_factory=dict)
    broken: set[str] = field(default_factory=set)  # keys whose value was refused
    builtin: bool = False

    @classmethod
    def of_builtin(cls, trigger: Trigger) -> "ParsedTrigger":
        location = Location("built-in")
        action = [{"action": KeyValue(trigger.actions[0].kind, location)}]
        values = {"pattern": trigger.pattern, "mode": trigger.mode, "action": action}
        return cls(
            trigger.name, location, {key: KeyValue(v, location) for key, v in values.items()}, builtin=True
        )

    @property
    def usable(self) -> bool:
        return not self.broken and self.fault() is None

    def fault(self) -> KeyValue | None:
        """Returns what keeps keys that are each valid from making a trigger, or None."""
        causes = [key for key in CAUSES if key in self.values]
        if not causes:
            return KeyValue("has no pattern, event or every", self.location)
        if len(causes) > 1:
            return KeyValue(
                f"has both {causes[0]} and {causes[1]}, but takes only one", self.values[causes[1]].location
            )
        if self.get("event", None) == "silent" and self.get("after", 0) < 1:
            return KeyValue("event silent needs after, of 1 s or more", self.values["event"].location)
        if "in" in self.values and self.get("mode", "") == "persistent":
            return KeyValue(
                "in needs mode: transient or block, as a persistent trigger searches the whole screen",
                self.values["in"].location,
            )
        is_blocked = self.get("event", None) == "blocked"
        may_answer = is_blocked or causes == ["pattern"]
        if "if_command" in self.values and not may_answer:
            return KeyValue(
                "if_command needs event: blocked or a pattern", self.values["if_command"].location
            )
        is_limited = self.get("prompts", ()) or "if_command" in self.values
        for action in self.actions():
            kind, location = action["action"]
            if fault := action_fault(action):
                return fault
            if kind == "popup" and causes != ["pattern"]:
                return KeyValue("action popup needs a pattern, whose groups it shows", location)
            if kind == "answer" and not may_answer:
                return KeyValue(
                    "action answer needs event: blocked or a pattern, to find its prompt", location
                )
            if is_blocked and not is_limited and _answers_anything(action):
                return KeyValue(_ANSWERS_ANYTHING.format(kind=kind), location)
        return None

    def get(self, key: str, default: Any) -> Any:
        return self.values[key].value if key in self.values else default

    def actions(self) -> list[KeyValues]:
        """Returns each action's own keys, over those that the trigger gives them all."""
        shared = {key: self.values[key] for key in ACTION_KEYS if key in self.values}
        return [shared | own for own in self.get("action", [{"action": KeyValue("tts", self.location)}])]

    def used_keys(self) -> set[str]:
        """Returns the keys that any of its actions reads."""
        return {key.name for action in self.actions() for key in ACTIONS[action["action"].value].form_keys()}

    def trigger(self) -> Trigger:
        return Trigger(
            name=self.name,
            pattern=self.get("pattern", ""),
            mode=self.get("mode", "transient") if "pattern" in self.values else "transient",
            on=self.get("on", "appear"),
            actions=tuple(map(action_of, self.actions())),
            enabled=self.get("enabled", True),
            sessions=self.get("sessions", ()),
            windows=self.get("windows", ()),
            agents=self.get("agents", ()),
            folders=tuple(glob for text in self.get("folders", ()) for glob in folder_globs(text)),
            folders_as_written=self.get("folders", ()),
            hosts=self.get("hosts", ()),
            cooldown=self.get("cooldown", 0.0),
            builtin=self.builtin,
            event=self.get("event", None),
            after=self.get("after", 0.0) if self.get("event", None) in ("blocked", "silent") else 0.0,
            prompts=self.get("prompts", ()),
            if_command=self.get("if_command", ""),
            every=self.get("every", 0.0),
            examples=self.get("examples", Examples()),
            kinds=self.get("in", ()),
        )


def read_trigger(entry: ConfigEntry, base: ParsedTrigger | None, problems: list[Problem]) -> ParsedTrigger:
    """Reads a trigger, or an override of `base`.

    A bad value makes a new trigger unusable. In an override of a usable `base`, only that key is lost.
    """
    name = base.name if base else entry.key
    reader = _TriggerReader(problems, f"trigger {name}", name)
    parsed = ParsedTrigger(name, entry.location)
    if base:
        parsed = ParsedTrigger(name, entry.location, dict(base.values), set(base.broken), base.builtin)
    overriding = base is not None and base.usable
    if entry.node.entries is None:
        example = "enabled: false" if base else "pattern: …"
        cause = f"must be a map, such as {{{example}}}"
        reader.note(entry.location, cause, outcome="this entry is skipped", blocking=True)
        return parsed
    given = reader.keys(entry, KNOWN_KEYS)
    lost_limits = _misspelt_limits(entry.node)
    for key in sorted(given, key=lambda key: key != "action"):
        try:
            _set(parsed, key, given[key], reader)
        except BadValue as error:
            is_spared = overriding or (key in ACTION_KEYS and key not in parsed.used_keys())
            outcome = "this key is ignored" if is_spared else "the trigger is skipped"
            reader.note(error.location, f"{key} {error.cause}", outcome=outcome, blocking=True, key=key)
            if not is_spared:
                parsed.broken.add(key)
            elif key in _LIMITS:
                lost_limits.append(given[key])
    if parsed.broken:
        return parsed
    if lost_limits and any(action["action"].value in ("send_keys", "answer") for action in parsed.actions()):
        # Switched off, not skipped: a room would fall back on the global trigger.
        key, location, _ = lost_limits[0]
        reader.note(location, f"without {key} it could type where it should not, so it is switched off")
        parsed.values["enabled"] = KeyValue(False, location)
    if (fault := parsed.fault()) is None:
        _check_whole(parsed, reader)
    elif base and overriding:
        reader.note(fault.location, fault.value, outcome="this entry is ignored", blocking=True)
        return base
    elif base is None or base.fault() != fault:
        reader.note(fault.location, fault.value, outcome="the trigger is skipped", blocking=True)
    return parsed


def _misspelt_limits(node: ConfigNode) -> list[ConfigEntry]:
    """Finds the unknown keys, also in a list of actions, that look like one which limits a trigger."""
    entries = node.entries or []
    found = [
        entry
        for entry in entries
        if spelling(entry.key) not in KNOWN_KEYS
        and get_close_matches(spelling(entry.key)[:60], _LIMITS, cutoff=0.75)
    ]
    actions = (
        item for entry in entries if spelling(entry.key) == "action" for item in entry.node.items or ()
    )
    return found + [entry for action in actions for entry in _misspelt_limits(action)]


def _types_here(action: KeyValues) -> bool:
    return action["action"].value == "send_keys" and "target" not in action


def _answers_anything(action: KeyValues) -> bool:
    """Whether the action would allow any prompt. A label fits only the prompts that have it."""
    if action["action"].value != "answer":
        return _types_here(action)
    choice = action["choice"].value
    return is_bare_answer(choice) and choice.lower() not in ("deny", "no", "n")


def _set(parsed: ParsedTrigger, key: str, entry: ConfigEntry, reader: "_TriggerReader") -> None:
    if key in _MAY_BE_EMPTY and entry.node.empty and not entry.node.comment:
        parsed.values.pop(key, None)
        return
    value = reader.value(key, entry.node)
    if key == "mode" and parsed.builtin and value != parsed.get("mode", "transient"):
        raise BadValue(entry.location, "of a built-in cannot be changed")
    parsed.values[key] = KeyValue(value, entry.location)
    parsed.broken.discard(key)


def _check_whole(parsed: ParsedTrigger, reader: ActionReader) -> None:
    """Notes the problems that show only when a trigger's keys are read together."""
    syntax, event = parse(parsed.get("pattern", "")), parsed.get("event", None)
    for action in parsed.actions():
        reader.check_action(action, syntax.group_count, EVENTS.get(event, syntax.group_numbers))
    for cause, companions in CAUSES.items():
        for key in companions:
            if key in parsed.values and cause not in parsed.values:
                reader.note(parsed.values[key].location, f"{key} has no effect without {cause}")
    if event in ("finished", "died", "limit_reset") and "after" in parsed.values:
        reader.note(
            parsed.values["after"].location, f"after has no effect on {event}; delay puts an action off"
        )
    if event not in (None, "blocked") and "prompts" in parsed.values:
        reader.note(parsed.values["prompts"].location, f"prompts has no effect on {event}")
    _check_answers(parsed, reader)
    mode = parsed.get("mode", "transient")
    if mode == "persistent" or "pattern" not in parsed.values:
        return
    pattern, location = parsed.values["pattern"]
    if mode == "transient" and pattern.endswith("\n") and not re.compile(pattern).flags & re.VERBOSE:
        reader.note(
            location, "pattern ends with a line break, which no line holds; in YAML, use |- instead of |"
        )
    elif mode == "transient" and needs_newline(parse(pattern).nodes):
        reader.note(location, "pattern has \\n, which no single line holds; use mode: block to match several")
    if parsed.get("on", "appear") != "appear":
        reader.note(parsed.values["on"].location, "on has no effect without mode: persistent")


def _check_answers(parsed: ParsedTrigger, reader: ActionReader) -> None:
    trigger, actions = parsed.trigger(), parsed.actions()
    for action in actions:
        is_bare = (
            action["action"].value == "send_keys"
            and "keys" in action
            and is_bare_answer(action["keys"].value)
        )
        if is_bare and not (trigger.may_answer and _types_here(action)):
            reader.note(
                action["keys"].location,
                "keys is a bare answer, which goes only to a prompt that the trigger matched, "
                "so it is never typed; write a sentence",
            )
    if not trigger.if_command:
        return
    location = parsed.values["if_command"].location
    if trigger.prompts and trigger.event and "permission" not in trigger.prompts:
        reader.note(location, "if_command never matches, as only a permission has a command")
    if trigger.pattern and not any(each["action"].value == "answer" or _types_here(each) for each in actions):
        reader.note(
            location, "if_command has no effect beside a pattern, unless an action answers the prompt"
        )


class _TriggerReader(ActionReader):
    def value(self, key: str, node: ConfigNode) -> object:
        readers: Readers = {
            "pattern": self._pattern,
            "if_command": self._pattern,
            "mode": lambda node: self.choice_or(node, "mode", MODES, "transient"),
            "on": lambda node: self.choice_or(node, "edge", ("appear", "disappear", "both"), "appear"),
            "enabled": ConfigNode.flag,
            "sessions": ConfigNode.texts,
            "windows": ConfigNode.texts,
            "agents": ConfigNode.texts,
            "folders": ConfigNode.texts,
            "hosts": ConfigNode.texts,
            "cooldown": lambda node: self.duration(node, 0, YEAR),
            "event": lambda node: self.choice(node, EVENTS),
            "after": lambda node: self.duration(node, 0, YEAR),
            "prompts": lambda node: tuple(self.choice(kind, PROMPT_KINDS) for kind in node.as_list()),
            "in": lambda node: tuple(self.choice(kind, LINE_KINDS) for kind in node.as_list()),
            "every": lambda node: self.duration(node, 1, YEAR),
            "examples": self._examples,
        }
        return readers[key](node) if key in readers else super().value(key, node)

    def _pattern(self, node: ConfigNode) -> str:
        pattern = self.text(node)
        if not pattern:
            raise BadValue(node.location, "is empty")
        try:
            parse(pattern)
        except BadPattern as error:
            raise BadValue(node.location, f"is invalid: {error}") from None
        if "\b" in pattern:
            self.note(node.location, r'in double quotes, \b is a backspace; write "\\b" for a word boundary')
        return pattern

    def _examples(self, node: ConfigNode) -> Examples:
        """Reads the examples. A fault here costs the examples, and not the trigger."""
        lines = {}
        for key, entry in self.keys(
            ConfigEntry("examples", node.location, node), ("match", "no_match")
        ).items():
            try:
                if len(entry.node.as_list()) > MOST_EXAMPLES:
                    raise BadValue(entry.location, f"may hold at most {MOST_EXAMPLES} lines")
                lines[key] = tuple(map(self.text, entry.node.as_list()))
            except BadValue as error:
                self.note(error.location, f"examples.{key} {error.cause}; they are ignored")
        return Examples(**lines)
