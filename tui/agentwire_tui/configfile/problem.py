"""Describes a mistake in a config file so that the user can find and fix it."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple

_KEPT_AT_EACH_END = 450
_LONGEST_WORD = 60


class Location(NamedTuple):
    """Where a value was written."""

    file: str  # or the name of an environment variable
    line: int | None = None


@dataclass(frozen=True)
class Problem:
    """One mistake. It is printed as `file:line: subject: cause; outcome`."""

    location: Location
    cause: str  # what is wrong, with any advice
    subject: str = ""  # such as "trigger oom" or "tui.portal"
    outcome: str = ""  # what happens because of it, such as "the trigger is skipped"
    trigger: str | None = None  # the trigger that it is in
    key: str | None = None  # the trigger's key that it is about, if that is known
    blocking: bool = False  # a part of the trigger could not be used
    fatal: bool = False  # nothing in this file was loaded

    @property
    def message(self) -> str:
        """The whole text but for the location."""
        message = f"{self.subject}: {self.cause}" if self.subject else self.cause
        return f"{message}; {self.outcome}" if self.outcome else message

    def __str__(self) -> str:
        file, line = self.location
        file, message = readable(file), readable(self.message)
        return f"{file}:{line}: {message}" if line else f"{file}: {message}"


class BadValue(Exception):
    """A value cannot be used. The cause continues a sentence that begins with its key: "must be a list"."""

    def __init__(self, location: Location, cause: str) -> None:
        super().__init__(cause)
        self.location = location
        self.cause = cause


def readable(text: str) -> str:
    """Escapes control characters and shortens a long text, as a message can repeat anything in a file."""
    text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    if len(text) <= 2 * _KEPT_AT_EACH_END:
        return text
    return f"{text[:_KEPT_AT_EACH_END]}…{text[-_KEPT_AT_EACH_END:]}"


def quoted(text: str) -> str:
    """Puts the user's text in quotes for a message, and shortens it if it is long."""
    return f"'{text}'" if len(text) <= _LONGEST_WORD else f"'{text[:_LONGEST_WORD]}…'"


def suggestion(word: str, known: Iterable[str]) -> str:
    """Returns advice on an unknown word: the nearest known one, or else all of them."""
    choices = list(known)
    near = get_close_matches(word[:_LONGEST_WORD].lower(), choices, n=1)
    return f"did you mean '{near[0]}'?" if near else f"expected one of: {', '.join(choices)}"
