"""Something wrong in a config file, told so that the user can find and fix it."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple


class Place(NamedTuple):
    file: str  # or the name of an environment variable
    line: int | None = None


@dataclass(frozen=True)
class Problem:
    place: Place
    cause: str
    trigger: str | None = None
    fatal: bool = False  # nothing in this file was loaded

    def __str__(self) -> str:
        file, line = self.place
        text = f"{file}:{line}: {self.cause}" if line else f"{file}: {self.cause}"
        return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


class BadValue(Exception):
    def __init__(self, place: Place, cause: str) -> None:
        super().__init__(cause)
        self.place = place
        self.cause = cause


def quoted(text: str) -> str:
    return f"'{text}'" if len(text) <= 60 else f"'{text[:60]}…'"


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest known one, else all of them."""
    choices = list(known)
    near = get_close_matches(word[:60].lower(), choices, n=1)
    return f"did you mean '{near[0]}'?" if near else f"expected one of: {', '.join(choices)}"
