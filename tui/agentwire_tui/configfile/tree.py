"""Holds a config file as a tree that remembers its lines.

Scalars stay as they were typed, and the key decides what they mean. So `on:` is a key, `template: yes` says
"yes", and `pattern: 007` keeps its zeros.
"""

import math
import os
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

from agentwire_tui.configfile.problem import BadValue, Location, quoted, suggestion

Word = TypeVar("Word", bound=str)

_FLAGS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


class ConfigEntry(NamedTuple):
    """One key of a map, as it was typed, with its value."""

    key: str
    location: Location  # of the key
    node: "ConfigNode"

    def locations(self) -> Iterator[Location]:
        """Yields the location of the key and of everything under it."""
        yield self.location
        yield from self.node.locations()


@dataclass
class ConfigNode:
    """A value in a file. One of `scalar`, `items` and `entries` is set, or none for a missing value.

    The methods that convert it raise `BadValue` if it does not fit.
    """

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
        """Yields its own location and that of everything in it."""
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
        """Returns the text in the spelling in which keys and fixed words are compared."""
        return spelling(self.text())

    def choice(self, choices: Iterable[Word]) -> Word:
        """Returns the choice that it names, in any letter case and with or without `-` and `_`."""
        known = {bare_key(choice): choice for choice in choices}
        text = self.text()
        if bare_key(text) not in known:
            raise BadValue(self.location, f"cannot be {quoted(text)}; {suggestion(text, known.values())}")
        return known[bare_key(text)]

    def flag(self) -> bool:
        if self.scalar is None or self.word() not in _FLAGS:
            raise self.mismatch("true or false")
        return _FLAGS[self.word()]

    def number(self, least: float, most: float) -> float:
        try:
            value = float(self.scalar or "")
        except ValueError:
            value = math.nan
        if not least <= value <= most:
            raise self.mismatch(f"a number from {least:.16g} to {most:.16g}")
        return value

    def whole(self, least: float, most: float) -> int:
        if not (number := self.number(least, most)).is_integer():
            raise self.mismatch("a whole number")
        return int(number)

    def path(self) -> Path:
        """Returns the text as a path, with a leading `~` expanded."""
        text = self.text().strip()
        if "\0" in text:
            raise BadValue(self.location, "holds a NUL character")
        try:
            return Path(text).expanduser()
        except RuntimeError:
            raise BadValue(self.location, "names the home folder of an unknown user") from None

    def words(self) -> tuple[str, ...]:
        """Returns a list of arguments, or splits a line as a shell would."""
        try:
            words = self.texts() if self.scalar is None else tuple(shlex.split(self.scalar))
        except ValueError as error:
            raise BadValue(self.location, f"is not a valid command line: {str(error).lower()}") from None
        if any("\0" in word for word in words):
            raise BadValue(self.location, "holds a NUL character")
        return words

    def command(self) -> tuple[str, ...] | None:
        """Returns a program with its arguments, or None if there are no words."""
        words = self.words()
        return (os.path.expanduser(words[0]), *words[1:]) if words else None  # noqa: PTH111 (Path drops a `./`)

    def as_list(self) -> list["ConfigNode"]:
        """Returns the items. A single value counts as a list of one."""
        if self.from_variable and self.items is None:  # kept, so that the editor lists it as it was read
            texts = (text.strip() for text in (self.scalar or "").split(","))
            self.items = [ConfigNode(self.location, text) for text in texts if text]
        if self.items is not None:
            return self.items
        return [] if self.empty and not self.comment else [self]

    def texts(self) -> tuple[str, ...]:
        return tuple(item.text() for item in self.as_list())

    def as_map(self) -> list[ConfigEntry]:
        """Returns the entries. A missing value counts as an empty map."""
        if self.entries is None and not self.empty:
            raise self.mismatch("a map of keys and values")
        return self.entries or []

    def as_entry(self, key: str = "the file") -> ConfigEntry:
        """Wraps a value that has no key, such as a file's root. Problems call it `key`."""
        return ConfigEntry(key, self.location, self)

    def mismatch(self, wanted: str) -> BadValue:
        """Makes the error "must be `wanted`, not ..."."""
        if self.scalar:
            found = quoted(self.scalar)
        elif self.items is not None:
            found = "a list"
        else:
            found = "empty" if self.entries is None else "a map"
        return BadValue(self.location, f"must be {wanted}, not {found}")


Readers = Mapping[str, Callable[[ConfigNode], object]]  # how to read each key's value


def spelling(key: str) -> str:
    """Normalizes a key, so that `Max-Hits` and `max_hits` are equal."""
    return key.strip().lower().replace("-", "_")


def bare_key(key: str) -> str:
    """Normalizes a key further, so that `repeatMode` and `repeat_mode` are equal too."""
    return spelling(key).replace("_", "")
