"""Something wrong in a config file, told so that the user can find and fix it."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple

_KEPT_AT_EACH_END = 450


class Location(NamedTuple):
    file: str  # or the name of an environment variable
    line: int | None = None


@dataclass(frozen=True)
class Problem:
    location: Location
    cause: str
    trigger: str | None = None
    fatal: bool = False  # nothing in this file was loaded

    def __str__(self) -> str:
        file, line = self.location
        file, cause = readable(file), readable(self.cause)
        return f"{file}:{line}: {cause}" if line else f"{file}: {cause}"


class BadValue(Exception):
    def __init__(self, location: Location, cause: str) -> None:
        super().__init__(cause)
        self.location = location
        self.cause = cause


def readable(text: str) -> str:
    """A path or a cause can repeat anything that a file holds."""
    text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    if len(text) <= 2 * _KEPT_AT_EACH_END:
        return text
    return f"{text[:_KEPT_AT_EACH_END]}…{text[-_KEPT_AT_EACH_END:]}"


def quoted(text: str) -> str:
    return f"'{text}'" if len(text) <= 60 else f"'{text[:60]}…'"


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest known one, else all of them."""
    choices = list(known)
    near = get_close_matches(word[:60].lower(), choices, n=1)
    return f"did you mean '{near[0]}'?" if near else f"expected one of: {', '.join(choices)}"
