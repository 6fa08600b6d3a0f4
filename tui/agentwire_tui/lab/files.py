"""A text file or an asciicast as sections, read a step at a time."""

import io
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from agentwire_tui.lab import asciicast
from agentwire_tui.lab.document import Section, Unreadable
from agentwire_tui.text.redact import redact_lines
from agentwire_tui.text.stream import LineStream

_READ_CHARACTERS = 256 << 10
# A file has no width, so a carriage return goes back to the start of any ordinary line.
_WIDTH = 10_000


def read_file(file: BinaryIO, name: str, profiles: Path) -> Iterator[Section | float]:
    """While an asciicast plays, it yields the share that is done. `profiles` is the user's folder."""
    text = io.TextIOWrapper(file, encoding="utf-8-sig", errors="replace", newline="\n")
    start = text.readline(_READ_CHARACTERS)
    if start.startswith("\ufffd\ufffd") and "\0" in start:
        raise Unreadable(f"{name} is UTF-16; save it as UTF-8")
    if header := asciicast.header_in(start, name):
        from agentwire_tui.lab.replay import play  # slow to import

        yield from play(asciicast.read(header, text, name), profiles)
    else:
        yield from _plain_sections(chain([start], iter(lambda: text.read(_READ_CHARACTERS), "")))


def _plain_sections(texts: Iterator[str]) -> Iterator[Section]:
    first, in_key = 0, False
    for block in _blocks(texts):
        block, in_key = redact_lines(block, in_key)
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
