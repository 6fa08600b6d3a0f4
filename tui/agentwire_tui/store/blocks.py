"""Runs of consecutive lines, and their stored form."""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from isal import isal_zlib

ARRIVAL_SECONDS = 1.0
_ARRIVAL = struct.Struct("<qd")


class Arrival(NamedTuple):
    """The lines from this one up to the next arrival came within a second of `time`."""

    line_number: int
    time: float


@dataclass
class LineBlock:
    """Consecutive lines of one recording, with the times at which they came."""

    first_line: int
    end_line: int  # one past the last
    text: bytearray  # UTF-8, each line followed by a newline
    arrivals: list[Arrival]

    @classmethod
    def of(cls, first_line: int, lines: str, time: float) -> "LineBlock":
        text = bytearray(lines, "utf-8", "replace")
        text += b"\n"
        return cls(first_line, first_line + text.count(b"\n"), text, [Arrival(first_line, time)])

    @classmethod
    def unpack(cls, first_line: int, end_line: int, arrivals: bytes, text: bytes) -> "LineBlock":
        return cls(first_line, end_line, bytearray(isal_zlib.decompress(text)), unpack_arrivals(arrivals))

    def pack(self) -> tuple[bytes, bytes]:
        """Returns the stored `arrivals` and `text`."""
        return b"".join(_ARRIVAL.pack(*arrival) for arrival in self.arrivals), isal_zlib.compress(
            self.text, 1
        )

    def lines(self) -> list[str]:
        lines = self.text.decode().split("\n")
        lines.pop()
        return lines

    def extend(self, following: "LineBlock") -> None:
        self.text += following.text
        self.end_line = following.end_line
        for arrival in following.arrivals:
            if abs(arrival.time - self.arrivals[-1].time) >= ARRIVAL_SECONDS:
                self.arrivals.append(arrival)

    def replace_line(self, line_number: int, line: str) -> None:
        start, end = self._span(line_number)
        self.text[start:end] = line.replace("\n", " ").encode(errors="replace")

    def cut_from(self, line_number: int) -> None:
        del self.text[self._span(line_number)[0] :]
        self.end_line = line_number
        self.arrivals = [arrival for arrival in self.arrivals if arrival.line_number < line_number]

    def pieces(self, size: int) -> Iterator["LineBlock"]:
        """Yields this block in parts of up to twice `size`, parted between lines."""
        start, first_line = 0, self.first_line
        while start < len(self.text):
            end = len(self.text)
            if end - start > 2 * size:
                end = self.text.find(b"\n", start + size) + 1
            end_line = first_line + self.text.count(b"\n", start, end)
            began = [arrival for arrival in self.arrivals if arrival.line_number <= first_line][-1]
            later = [arrival for arrival in self.arrivals if first_line < arrival.line_number < end_line]
            yield LineBlock(
                first_line, end_line, self.text[start:end], [Arrival(first_line, began.time), *later]
            )
            start, first_line = end, end_line

    def _span(self, line_number: int) -> tuple[int, int]:
        # From the end, because the lines that change are recent ones.
        start = end = len(self.text)
        for _ in range(self.end_line - line_number):
            end = start - 1
            start = self.text.rfind(b"\n", 0, end) + 1
        return start, end


def merged_blocks(blocks: Iterable[LineBlock], size: int) -> Iterator[LineBlock]:
    """Joins neighbours that continue each other, until they are about `size` long."""
    run: LineBlock | None = None
    for block in blocks:
        if run and run.end_line == block.first_line and len(run.text) < size:
            run.extend(block)
            continue
        if run:
            yield run
        run = block
    if run:
        yield run


def numbered_from(first_line: int, blocks: Iterable[LineBlock]) -> Iterator[LineBlock]:
    """Yields copies of the blocks that follow each other from `first_line`, whatever their numbers."""
    for block in blocks:
        end_line = first_line + block.end_line - block.first_line
        yield LineBlock(first_line, end_line, block.text, [Arrival(first_line, block.arrivals[0].time)])
        first_line = end_line


def unpack_arrivals(packed: bytes) -> list[Arrival]:
    return [Arrival(*fields) for fields in _ARRIVAL.iter_unpack(packed)]
