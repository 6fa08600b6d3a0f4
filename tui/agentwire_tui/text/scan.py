"""Finds the few interesting lines of a large block with RE2, without visiting the others in Python."""

from collections.abc import Iterator
from typing import Any

import re2


def encode(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def decode(data: bytes) -> str:
    return data.decode(errors="surrogatepass")


def byte_options(max_memory: int) -> Any:
    """Options under which RE2 reads bytes as they are, which makes far smaller automata than UTF-8 does."""
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.max_mem = max_memory
    options.never_capture = True
    options.log_errors = False
    return options


class LineFinder:
    def __init__(self, source: str, max_memory: int = 2 << 20) -> None:
        # The binding itself: the wrapper's generators and match objects cost more than a short search.
        compiled = re2._re2.RE2(source.encode(), byte_options(max_memory))
        # A pattern too large for RE2 finds every line.
        self._match = (compiled if compiled.ok() else re2._re2.RE2(b"", byte_options(max_memory))).Match
        self._unanchored = re2._re2.RE2.Anchor.UNANCHORED

    def first(self, data: bytes, start: int = 0) -> int:
        """Where the first match from `start` on begins, or -1."""
        found: int = self._match(self._unanchored, data, start, len(data))[0][0]
        return found

    def lines(self, data: bytes) -> Iterator[tuple[int, int]]:
        """The start and end of each line in which a match begins."""
        position = 0
        while position <= len(data) and (found := self.first(data, position)) >= 0:
            end = data.find(b"\n", found)
            end = len(data) if end < 0 else end
            yield data.rfind(b"\n", 0, found) + 1, end
            position = end + 1
