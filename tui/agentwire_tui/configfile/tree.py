"""A config file as a tree that remembers its lines.

Scalars stay as they were typed, and the key decides what they mean. So `on:` is a key, `template: yes` says
"yes", and `pattern: 007` keeps its zeros.
"""

import math
import os
import shlex
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from agentwire_tui.configfile.problem import BadValue, Location, Problem, quoted, suggestion

_FLAGS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


class ConfigEntry(NamedTuple):
    key: str
    location: Location
    node: "ConfigNode"

    def locations(self) -> Iterator[Location]:
        """Of the key, and of all that it holds."""
        yield self.location
        yield from self.node.locations()


@dataclass
class ConfigNode:
    """One of `scalar`, `items` and `entries` is set, or none for a missing value."""

    location: Location
    scalar: str | None = None
    items: list["ConfigNode"] | None = None
    entries: list[ConfigEntry] | None = None
    comment: str = ""  # one that follows an unquoted value, and may have been meant as part of it
    from_variable: bool = False  # its commas separate items, if the setting takes a list

    @property
    def empty(self) -> bool:
        return self.scalar is None and self.items is None and self.entries is None

    def locations(self) -> Iterator[Location]:
        yield self.location
        for child in self.items or self.entries or ():
            yield from child.locations()

    def text(self) -> str:
        if self.scalar is not None:
            return self.scalar
        if not self.empty:
            kind, bracket = ("a map", "{") if self.items is None else ("a list", "[")
            raise BadValue(
                self.location, f"must be text, not {kind}; put text that starts with {bracket} in quotes"
            )
        if self.comment:
            raise BadValue(self.location, "has no value, because # starts a comment; put the value in quotes")
        raise BadValue(self.location, "has no value")

    def word(self) -> str:
        return spelling(self.text())

    def flag(self) -> bool:
        if self.scalar is None or self.word() not in _FLAGS:
            raise self._not("true or false")
        return _FLAGS[self.word()]

    def number(self, least: float, most: float) -> float:
        try:
            value = float(self.scalar or "")
        except ValueError:
            value = math.nan
        if not least <= value <= most:
            raise self._not(f"a number from {least:.16g} to {most:.16g}")
        return value

    def whole(self, least: int, most: int) -> int:
        if not (number := self.number(least, most)).is_integer():
            raise self._not("a whole number")
        return int(number)

    def words(self) -> tuple[str, ...]:
        """A list of arguments, or a line that is split as a shell would split it."""
        try:
            words = self.texts() if self.scalar is None else tuple(shlex.split(self.scalar))
        except ValueError as error:
            raise BadValue(self.location, f"is not a valid command line: {str(error).lower()}") from None
        if any("\0" in word for word in words):
            raise BadValue(self.location, "holds a NUL character")
        return words

    def command(self) -> tuple[str, ...] | None:
        words = self.words()
        return (os.path.expanduser(words[0]), *words[1:]) if words else None  # noqa: PTH111 (Path drops a `./`)

    def as_list(self) -> list["ConfigNode"]:
        """A single value counts as a list of one."""
        if self.from_variable and self.items is None:  # kept, so that it is listed as it was read
            texts = (text.strip() for text in (self.scalar or "").split(","))
            self.items = [ConfigNode(self.location, text) for text in texts if text]
        if self.items is not None:
            return self.items
        return [] if self.empty and not self.comment else [self]

    def texts(self) -> tuple[str, ...]:
        return tuple(item.text() for item in self.as_list())

    def as_map(self) -> list[ConfigEntry]:
        if self.entries is None and not self.empty:
            raise self._not("a map of keys and values")
        return self.entries or []

    def _not(self, wanted: str) -> BadValue:
        found = "a list" if self.items is not None else "empty" if self.empty else "a map"
        return BadValue(
            self.location, f"must be {wanted}, not {quoted(self.scalar) if self.scalar else found}"
        )


Readers = Mapping[str, Callable[[ConfigNode], object]]  # how to read each key's value


def spelling(key: str) -> str:
    return key.strip().lower().replace("-", "_")


class SchemaReader:
    """Reads maps for one part of the config, and notes what is wrong with them."""

    def __init__(self, problems: list[Problem], subject: str = "", trigger: str | None = None) -> None:
        self.problems = problems
        self._prefix = f"{subject}: " if subject else ""
        self._trigger = trigger

    def note(self, location: Location, cause: str) -> None:
        self.problems.append(Problem(location, self._prefix + cause, self._trigger))

    def names(self, entry: ConfigEntry | None) -> dict[str, ConfigEntry]:
        """A map whose keys the user chose."""
        return self._unique([(child.key, child) for child in self._children(entry)])

    def keys(
        self, entry: ConfigEntry | None, known: tuple[str, ...], *, shared: bool = False
    ) -> dict[str, ConfigEntry]:
        """A map of known keys, in any letter case. In a `shared` one the other keys are AgentWire's."""
        found = []
        for child in self._children(entry):
            if (key := spelling(child.key)) in known:
                found.append((key, child))
            elif not shared:
                self.note(child.location, f"unknown key {quoted(child.key)}; {suggestion(key, known)}")
        return self._unique(found)

    def values(self, entries: Mapping[str, ConfigEntry], readers: Readers) -> dict[str, Any]:
        """Of those entries that have a reader. A bad value is noted and left out."""
        values = {}
        for key, entry in entries.items():
            try:
                if key in readers:
                    values[key] = readers[key](entry.node)
            except BadValue as error:
                self.note(error.location, f"{entry.key} {error.cause}")
        return values

    def _children(self, entry: ConfigEntry | None) -> list[ConfigEntry]:
        if entry is None:
            return []
        try:
            return entry.node.as_map()
        except BadValue as error:
            self.note(error.location, f"{entry.key} {error.cause}")
            return []

    def _unique(self, pairs: list[tuple[str, ConfigEntry]]) -> dict[str, ConfigEntry]:
        found: dict[str, ConfigEntry] = {}
        for key, entry in pairs:
            if key in found:
                first = found[key].location.line
                self.note(
                    entry.location,
                    f"{quoted(entry.key)} is already set on line {first}; the later one is used",
                )
            found[key] = entry
        return found
