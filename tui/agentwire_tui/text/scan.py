"""Finds the few interesting lines of a large block with RE2, without visiting the others in Python."""

from collections.abc import Iterator
from typing import Any

import re2


def to_utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def decode(data: bytes) -> str:
    return data.decode(errors="surrogatepass")


def line_end(data: bytes, position: int) -> int:
    end = data.find(b"\n", position)
    return len(data) if end < 0 else end


def byte_options(max_memory: int) -> Any:
    """Returns options under which RE2 reads bytes as they are, which makes far smaller automata than UTF-8
    does.
    """
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.max_mem = max_memory
    options.never_capture = True
    options.log_errors = False
    return options


class LineFinder:
    """An RE2 pattern that finds the lines of a large text in which it matches."""

    def __init__(self, source: str, max_memory: int = 2 << 20) -> None:
        # The binding itself: the wrapper's generators and match objects cost more than a short search.
        compiled = re2._re2.RE2(source.encode(), byte_options(max_memory))
        # A pattern too large for RE2 finds every line.
        self._match = (compiled if compiled.ok() else re2._re2.RE2(b"", byte_options(max_memory))).Match
        self._unanchored = re2._re2.RE2.Anchor.UNANCHORED

    def first(self, data: bytes, start: int = 0) -> int:
        """Returns where the first match from `start` on begins, or -1."""
        found: int = self._match(self._unanchored, data, start, len(data))[0][0]
        return found

    def lines(self, data: bytes) -> Iterator[tuple[int, int]]:
        """Yields the start and end of each line in which a match begins."""
        position = 0
        while position <= len(data) and (found := self.first(data, position)) >= 0:
            end = line_end(data, found)
            yield data.rfind(b"\n", 0, found) + 1, end
            position = end + 1


class LargeLineFinder:
    """Finds lines for a pattern of many alternatives, none of which matches empty text or goes on past a line
    break.

    To say where a match begins, RE2 builds a second automaton that reads backwards. This needs only its end.
    """

    def __init__(self, source: str, max_memory: int) -> None:
        self._match = re2._re2.RE2(f"(?s:.*?)(?:{source})".encode(), byte_options(max_memory)).Match
        self._anchored = re2._re2.RE2.Anchor.ANCHOR_START

    def is_in(self, data: bytes) -> bool:
        return bool(self._match(self._anchored, data, 0, len(data))[0][1] >= 0)

    def line_starts(self, data: bytes) -> Iterator[int]:
        position = 0
        while (
            position < len(data) and (end := self._match(self._anchored, data, position, len(data))[0][1]) > 0
        ):
            yield data.rfind(b"\n", 0, end - 1) + 1
            position = line_end(data, end - 1) + 1
