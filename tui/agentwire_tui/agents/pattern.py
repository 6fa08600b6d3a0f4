"""Runs a profile's regex with a time limit, so that it cannot hang the engine."""

import math
from functools import cached_property

import regex

TIMEOUT_SECONDS = 0.1
# The `regex` module unrolls counted repeats while it compiles, where no timeout applies.
_MOST_REPEATS = 100_000

RegexMatch = regex.Match[str]


class SafePattern:
    """An empty pattern matches nothing, and so does one that has timed out.

    A trusted one is compiled when it is first used, since most profiles are never needed.
    """

    def __init__(self, source: str = "", origin: str = "", trusted: bool = True) -> None:
        self.source, self.origin = source, origin
        self.timed_out = False
        self._timeout = None if trusted else TIMEOUT_SECONDS
        if not trusted:
            self._compiled = _compile(source)

    @cached_property
    def _compiled(self) -> regex.Pattern[str] | None:
        return _compile(self.source)

    def __bool__(self) -> bool:
        return bool(self.source) and not self.timed_out

    def search(self, text: str, start: int | None = None) -> RegexMatch | None:
        if self._compiled is None:
            return None
        try:
            return self._compiled.search(text, start, timeout=self._timeout)
        except TimeoutError:
            self._compiled, self.timed_out = None, True
            return None

    def may_become(self, text: str) -> bool:
        """Whether it matches the text, or could once more is added."""
        try:
            return bool(self._compiled and self._compiled.match(text, partial=True, timeout=self._timeout))
        except TimeoutError:
            return False

    def find_all(self, text: str) -> list[RegexMatch]:
        found: list[RegexMatch] = []
        start = 0
        while start <= len(text) and (match := self.search(text, start)):
            found.append(match)
            start = max(match.end(), match.start() + 1)
        return found

    def blank(self, text: str) -> str:
        """Overwrites the first match with spaces, so that the rest keeps its columns."""
        match = self.search(text)
        if not match:
            return text
        return (text[: match.start()] + " " * len(match[0]) + text[match.end() :]).rstrip(" ")


NOTHING = SafePattern()


def _compile(source: str) -> regex.Pattern[str] | None:
    counts = regex.findall(r"\{(\d+)", source)
    if math.prod(int(count) or 1 for count in counts) > _MOST_REPEATS:
        raise regex.error("its repeat counts are too large")
    return regex.compile(source) if source else None


def group(match: RegexMatch, name: str) -> str:
    """Returns a named group, or "" if it did not take part or the pattern has no such group."""
    return match.groupdict().get(name) or ""
