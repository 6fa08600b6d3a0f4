"""Building a profile's dataclasses from YAML nodes, which know their line."""

import dataclasses
import difflib
from collections.abc import Iterable
from typing import Any, Literal, NewType, get_args, get_origin, get_type_hints

import regex
import yaml

from agentwire_tui.agents.pattern import SafePattern

KeyName = NewType("KeyName", str)
_KEY_NAME = regex.compile(
    r"(?:[CMS]-)*(?:[!-~]|F\d\d?|Up|Down|Left|Right|Enter|Escape|Space|B?Tab|BSpace|Home|End|[DI]C|[NP]Page)"
)


class ProfileError(Exception):
    def __init__(self, node: yaml.Node, cause: str) -> None:
        super().__init__(f"line {node.start_mark.line + 1}: {cause}")


def entries(node: yaml.Node, name: str) -> dict[str, tuple[yaml.Node, yaml.Node]]:
    if not isinstance(node, yaml.MappingNode):
        raise ProfileError(node, f"{name} must be a map of keys and values")
    return {_text(key, "a key"): (key, value) for key, value in node.value}


class Builder:
    def __init__(self, file: str, trusted: bool) -> None:
        self._file, self._trusted = file, trusted
        self.patterns: list[SafePattern] = []

    def record(self, kind: Any, node: yaml.Node, name: str, base: Any = None) -> Any:
        """Keys that the node leaves out come from `base`, else from the dataclass's defaults."""
        hints = {key: hint for key, hint in get_type_hints(kind).items() if not key.startswith("_")}
        values = {}
        for key, (key_node, value) in entries(node, name).items():
            if key not in hints:
                raise ProfileError(key_node, f"unknown key {key!r} in {name}{_suggestion(key, hints)}")
            values[key] = self._value(hints[key], value, key, getattr(base, key, None))
        if base is not None:
            return dataclasses.replace(base, **values)
        for field in dataclasses.fields(kind):
            if field.name not in values and field.default is dataclasses.MISSING:
                raise ProfileError(node, f"{name} needs the key {field.name!r}")
        return kind(**values)

    def _value(self, kind: Any, node: yaml.Node, name: str, base: Any = None) -> Any:
        if dataclasses.is_dataclass(kind):
            return self.record(kind, node, name, base)
        if get_origin(kind) is tuple:
            if not isinstance(node, yaml.SequenceNode):
                raise ProfileError(node, f"{name} must be a list")
            return tuple(self._value(get_args(kind)[0], item, f"an entry of {name}") for item in node.value)
        text = _text(node, name)
        if kind is SafePattern:
            return self._pattern(text, node, name)
        if kind is bool:
            flags = yaml.SafeLoader.bool_values
            return flags[_one_of(text.lower(), tuple(flags), node, name)]
        if get_origin(kind) is Literal:
            return _one_of(text, get_args(kind), node, name)
        if kind is int and not regex.fullmatch(r"[0-9]{1,3}", text):
            raise ProfileError(node, f"{name} must be a whole number under 1000")
        if kind is KeyName and not _KEY_NAME.fullmatch(text):
            raise ProfileError(node, f"{name} must be a tmux key name, such as Escape or C-c")
        return int(text) if kind is int else text

    def _pattern(self, source: str, node: yaml.Node, name: str) -> SafePattern:
        try:
            pattern = SafePattern(source, f"{self._file}, line {node.start_mark.line + 1}", self._trusted)
        except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
            raise ProfileError(node, f"{name} is not a valid regex: {error}") from None
        self.patterns.append(pattern)
        return pattern


def _text(node: yaml.Node, name: str) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise ProfileError(node, f"{name} must be a single value; put a regex in single quotes")
    return str(node.value)


def _one_of(text: str, allowed: tuple[str, ...], node: yaml.Node, name: str) -> str:
    if text not in allowed:
        raise ProfileError(node, f"{name} must be one of {', '.join(allowed)}{_suggestion(text, allowed)}")
    return text


def _suggestion(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word, list(known), n=1)
    return f" (did you mean {close[0]!r}?)" if close else ""
