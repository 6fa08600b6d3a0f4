"""Reads maps of keys into dataclasses whose fields declare those keys.

    @dataclass(frozen=True)
    class RecordingSettings:
        max_mb: float = setting(256, "The size cap for recordings.", limits=(1, 1_000_000))

The annotation decides how a value is read. It may be `bool`, `int`, `float`, `str`, `Path`, a `Literal`,
`tuple[T, ...]`, `T | None`, another such dataclass, or `Annotated[T, ValueType(...)]`.
"""

import copy
import dataclasses
from collections.abc import Callable, Collection, Mapping
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin, get_type_hints

from agentwire_tui.configfile.problem import BadValue, Location, Problem, quoted, suggestion
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode, bare_key, spelling

SectionT = TypeVar("SectionT")
Entries = dict[str, ConfigEntry]  # by key

REQUIRED: Any = dataclasses.MISSING  # in place of a default

_WIDEST_LIMITS = (0, 1_000_000_000)
_PLAIN_TYPES: Mapping[Any, Callable[[ConfigNode], Any]] = {
    bool: ConfigNode.flag,
    str: ConfigNode.text,
    Path: ConfigNode.path,
}


class ValueType(NamedTuple):
    """A way to read values that several keys share. Use it as `Annotated[T, ValueType(...)]`."""

    name: str  # for the manual
    read: Callable[[ConfigNode], Any]


Command = Annotated[tuple[str, ...], ValueType("command", ConfigNode.command)]


@dataclasses.dataclass(frozen=True)
class DeclaredKey:
    """One field that was declared with `setting`, which explains the attributes."""

    name: str  # of the field
    key: str  # as it is written in a file
    type: Any
    default: Any  # a value, a function that makes one, or `REQUIRED`
    description: str
    limits: tuple[float, float] | None
    is_switch: bool
    read: Callable[[ConfigNode], Any] | None
    read_entry: Callable[[ConfigEntry, "SchemaReader"], Any] | None
    extra: Any

    @property
    def required(self) -> bool:
        return self.default is REQUIRED


def setting(
    default: Any,
    description: str,
    *,
    key: str | None = None,
    limits: tuple[float, float] | None = None,
    is_switch: bool = False,
    secret: bool = False,
    read: Callable[[ConfigNode], Any] | None = None,
    read_entry: Callable[[ConfigEntry, "SchemaReader"], Any] | None = None,
    extra: Any = None,
) -> Any:
    """Declares a dataclass field as a key that users may write. Other fields are never read from a file.

    default: a value, a function that makes one, or `REQUIRED`.
    description: what the manual says of the key.
    key: its spelling, if that is not the field's name.
    limits: the least and the greatest number allowed.
    is_switch: a plain value in place of the whole map sets this key, as in `recording: false`.
    secret: keeps the value out of `repr`.
    read: converts the value instead of the annotation's reader, or raises `BadValue`.
    read_entry: like `read`, for a value that can have problems and still be used.
    extra: anything that the declaring code wants to find again in `keys_of`.
    """
    options = {
        "description": description,
        "key": key,
        "limits": limits,
        "is_switch": is_switch,
        "read": read,
        "read_entry": read_entry,
        "extra": extra,
    }
    if callable(default):
        return dataclasses.field(default_factory=default, repr=not secret, metadata={DeclaredKey: options})
    return dataclasses.field(default=default, repr=not secret, metadata={DeclaredKey: options})


@cache
def keys_of(section: Any) -> Mapping[str, DeclaredKey]:
    """Returns the keys that a dataclass declares, in their order, by their spelling in a file."""
    types = get_type_hints(section, include_extras=True)
    declared = {}
    for field in dataclasses.fields(section):
        if options := field.metadata.get(DeclaredKey):
            key = options["key"] or field.name
            default = field.default_factory if callable(field.default_factory) else field.default
            declared[key] = DeclaredKey(
                name=field.name, type=types[field.name], default=default, **{**options, "key": key}
            )
    return declared


class SchemaReader:
    """Reads the maps of one part of a file, and adds what is wrong with them to `problems`."""

    def __init__(
        self,
        problems: list[Problem],
        subject: str = "",
        trigger: str | None = None,
        *,
        allow_repeats: bool = False,
    ) -> None:
        """`subject` begins each problem. With `allow_repeats`, a key that is given twice is no problem."""
        self.problems = problems
        self._subject = subject
        self._trigger = trigger
        self._allow_repeats = allow_repeats

    def note(
        self,
        location: Location,
        cause: str,
        *,
        outcome: str = "",
        blocking: bool = False,
        key: str | None = None,
    ) -> None:
        """Adds a `Problem` under this reader's subject."""
        self.problems.append(Problem(location, cause, self._subject, outcome, self._trigger, key, blocking))

    def within(self, key: str) -> "SchemaReader":
        """Returns a reader for the map under `key`, whose subject names that key."""
        inner = copy.copy(self)
        inner._subject = f"{self._subject}.{key}" if self._subject else key
        return inner

    def section(self, section: type[SectionT], entry: ConfigEntry, base: SectionT | None = None) -> SectionT:
        """Reads a map into a dataclass. A missing or bad key keeps its value in `base`, or its default.

        Raises `BadValue` if that leaves a required key with no value.
        """
        values = self.values(section, self.entries(section, entry), base)
        if base is not None:
            return dataclasses.replace(base, **values)  # type: ignore[type-var]
        _check_required(section, values, entry)
        return section(**values)

    def subsection(
        self, section: type[SectionT], entry: ConfigEntry, base: SectionT | None = None
    ) -> SectionT:
        """Reads like `section` a map that lies inside the one that this reader is for."""
        reader = self if entry.node.entries is None else self.within(spelling(entry.key))
        return reader.section(section, entry, base)

    def entries(self, section: type, entry: ConfigEntry | None, *, shared: bool = False) -> Entries:
        """Returns the entries for the keys that a dataclass declares. A plain value counts as its switch."""
        declared = keys_of(section)
        if entry and entry.node.entries is None and not entry.node.empty:
            for key in declared.values():
                if key.is_switch:
                    return {key.key: entry}
        return self.keys(entry, declared, shared=shared)

    def values(self, section: type, entries: Mapping[str, ConfigEntry], base: Any = None) -> dict[str, Any]:
        """Returns the values of declared keys by field. A bad one is noted and left out."""
        values = {}
        for spelt, entry in entries.items():
            key = keys_of(section)[spelt]
            try:
                values[key.name] = self.read_value(key, entry, getattr(base, key.name, None))
            except BadValue as error:
                self.note(error.location, f"{entry.key} {error.cause}")
        return values

    def read_value(self, key: DeclaredKey, entry: ConfigEntry, base: Any = None) -> Any:
        """Reads the value of one declared key, or raises `BadValue`."""
        if key.read_entry:
            return key.read_entry(entry, self)
        if key.read:
            return key.read(entry.node)
        return self._value_of_type(key.type, entry, key.limits or _WIDEST_LIMITS, base)

    def keys(self, entry: ConfigEntry | None, known: Collection[str], *, shared: bool = False) -> Entries:
        """Returns a map's entries by the `known` key that each spells, in any letter case.

        Other keys are noted, unless the map is `shared` with another program.
        """
        in_camel_case = {bare_key(key): key for key in known if not key.islower()}
        found = []
        for child in self._children(entry):
            key = in_camel_case.get(bare_key(child.key), spelling(child.key))
            if key in known:
                found.append((key, child))
            elif not shared:
                self.note(child.location, f"unknown key {quoted(child.key)}; {suggestion(key, known)}")
        return self._unique(found)

    def names(self, entry: ConfigEntry | None) -> Entries:
        """Returns the entries of a map whose keys the user chose, such as the names of triggers."""
        return self._unique([(child.key, child) for child in self._children(entry)])

    def _value_of_type(self, kind: Any, entry: ConfigEntry, limits: tuple[float, float], base: Any) -> Any:
        node, origin, arguments = entry.node, get_origin(kind), get_args(kind)
        if origin is Annotated:
            return arguments[1].read(node)
        if origin in (Union, UnionType):
            return None if node.empty else self._value_of_type(arguments[0], entry, limits, base)
        if origin is Literal:
            return node.choice(arguments)
        if origin is tuple:
            if dataclasses.is_dataclass(arguments[0]) and node.items is None:
                raise node.mismatch("a list")
            items = (item.as_entry(entry.key) for item in node.as_list())
            return tuple(self._value_of_type(arguments[0], item, limits, None) for item in items)
        if kind is int:
            return node.whole(*limits)
        if kind is float:
            return node.number(*limits)
        if kind in _PLAIN_TYPES:
            return _PLAIN_TYPES[kind](node)
        return self.subsection(kind, entry, base)

    def _children(self, entry: ConfigEntry | None) -> list[ConfigEntry]:
        if entry is None:
            return []
        try:
            return entry.node.as_map()
        except BadValue as error:
            self.note(error.location, f"{entry.key} {error.cause}")
            return []

    def _unique(self, pairs: list[tuple[str, ConfigEntry]]) -> Entries:
        found: Entries = {}
        for key, entry in pairs:
            if key in found and not self._allow_repeats:
                cause = f"{quoted(entry.key)} is already set on line {found[key].location.line}"
                self.note(entry.location, f"{cause}; the later one is used, so join the two", key=key)
            found[key] = entry
        return found


def _check_required(section: type, values: Collection[str], entry: ConfigEntry) -> None:
    for key in keys_of(section).values():
        if key.required and key.name not in values:
            raise BadValue(entry.node.location, f"needs the key {quoted(key.key)}")
