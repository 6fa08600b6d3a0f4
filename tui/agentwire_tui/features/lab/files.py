"""Reads a text file or an asciicast as sections, a step at a time."""

import codecs
import io
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from agentwire_tui.features.lab import asciicast
from agentwire_tui.features.lab.document import Section, UnreadableSource
from agentwire_tui.text.redact import NOTHING
from agentwire_tui.text.redact.lines import redact_lines
from agentwire_tui.text.stream import LineStream

_READ_BYTES = 256 << 10
# A file has no width, so a carriage return goes back to the start of any ordinary line.
_WIDTH = 10_000


def read_file(file: io.BufferedIOBase, name: str, profiles: Path) -> Iterator[Section | float]:
    """Yields the file's sections and, while an asciicast plays, the share of it that is done.

    `profiles` is the folder of the user's agent profiles.
    """
    start = file.readline(_READ_BYTES)
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and b"\0" in start:
        raise UnreadableSource(f"{name} is UTF-16; save it as UTF-8")
    if header := asciicast.header_in(start.decode("utf-8-sig", "replace"), name):
        from agentwire_tui.features.lab.replay import play  # slow to import

        yield from play(asciicast.read(header, codecs.iterdecode(file, "utf-8", "replace"), name), profiles)
    else:
        # read1 returns what has come so far, so that a pipe's hits are printed as its lines arrive.
        data = chain([start], iter(lambda: file.read1(_READ_BYTES), b""))
        yield from _plain_sections(codecs.iterdecode(data, "utf-8-sig", "replace"))


def _plain_sections(texts: Iterator[str]) -> Iterator[Section]:
    first, carry = 0, NOTHING
    for block in _blocks(texts):
        block, carry = redact_lines(block, carry)
        section = Section.of(first, block)
        first = section.end
        yield section


def _blocks(texts: Iterator[str]) -> Iterator[str]:
    stream = LineStream(_WIDTH)
    for text in texts:
        if (block := stream.feed(text)) is not None:
            yield block
    if stream.unfinished:
        yield stream.unfinished
