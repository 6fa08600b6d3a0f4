"""Copies a profile so that it notes each use of a pattern.

A screen is explained by reading it again with such a copy. So the readers keep no notes of their own, and an
explanation cannot drift from what they do.
"""

from dataclasses import fields, is_dataclass, replace
from typing import Any, NamedTuple

from agentwire_tui.agents.pattern import RegexMatch, SafePattern
from agentwire_tui.agents.profile import Profile


class Attempt(NamedTuple):
    """One search of a pattern in a text."""

    pattern: "TracedPattern"
    text: str
    match: RegexMatch | None

    @property
    def key(self) -> str:
        return self.pattern.key


class TracedPattern(SafePattern):
    """A pattern that knows its key, such as `dialogs[2].body`, and lists its searches."""

    def __init__(self, pattern: SafePattern, key: str, attempts: list[Attempt]) -> None:
        super().__init__(pattern.source, pattern.origin)
        self.key, self._pattern, self._attempts = key, pattern, attempts
        self.timed_out = pattern.timed_out

    def search(self, text: str, start: int | None = None) -> RegexMatch | None:
        match = self._pattern.search(text, start)
        if self.source:
            self._attempts.append(Attempt(self, text, match))
        return match

    def may_become(self, text: str) -> bool:
        return self._pattern.may_become(text)


def traced(profile: Profile) -> tuple[Profile, list[Attempt]]:
    """Returns the copy, and the list to which its searches are added."""
    attempts: list[Attempt] = []

    def copy(value: Any, key: str) -> Any:
        if isinstance(value, SafePattern):
            return TracedPattern(value, key, attempts)
        if type(value) is tuple:
            return tuple(copy(item, f"{key}[{index}]") for index, item in enumerate(value))
        if is_dataclass(value) and not isinstance(value, type):
            names = (field.name for field in fields(value) if field.init)
            return replace(
                value, **{name: copy(getattr(value, name), f"{key}.{name}".lstrip(".")) for name in names}
            )
        return value

    return copy(profile, ""), attempts
