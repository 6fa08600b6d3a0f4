"""Keeps the last lines that have left a pane's screen."""

import marshal
from collections import deque
from collections.abc import Iterable, Iterator

from isal import isal_zlib

PAST_LINES = 1000
_PACK_LINES = 50

PastLine = tuple[str, bool, tuple[int, ...]]  # its text, whether it is an echo, and its recorded places


class Past:
    """A queue of lines. They are rarely read, so all but the newest are compressed."""

    def __init__(self) -> None:
        self._packs: deque[bytes] = deque(maxlen=PAST_LINES // _PACK_LINES)
        self._newest: list[PastLine] = []

    def __len__(self) -> int:
        return len(self._packs) * _PACK_LINES + len(self._newest)

    def __iter__(self) -> Iterator[PastLine]:
        for pack in self._packs:
            yield from _unpack(pack)
        yield from self._newest

    def extend(self, lines: Iterable[PastLine]) -> None:
        for line in lines:
            if len(self._newest) == _PACK_LINES:
                self._packs.append(isal_zlib.compress(marshal.dumps(self._newest), 1))
                self._newest = []
            self._newest.append(line)

    def pop(self) -> PastLine:
        self._newest = self._newest or _unpack(self._packs.pop())
        return self._newest.pop()


def _unpack(pack: bytes) -> list[PastLine]:
    lines: list[PastLine] = marshal.loads(isal_zlib.decompress(pack))
    return lines
