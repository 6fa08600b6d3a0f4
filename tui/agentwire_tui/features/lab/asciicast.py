"""Reads an asciicast (asciinema's recording format) of version 2 or 3."""

import json
import re
import time
from collections.abc import Iterable
from typing import Any, NamedTuple

from agentwire_tui.features.lab.document import UnreadableSource

LARGEST_SIDE = 1000
_SIZE = re.compile(r"(\d{1,9})x(\d{1,9})")

Size = tuple[int, int]


class CastHeader(NamedTuple):
    """The first line of an asciicast."""

    version: int
    size: Size
    timestamp: float | None


class Cast(NamedTuple):
    """A whole asciicast."""

    size: Size
    began: float  # Unix seconds; without a timestamp, it counts as having just ended
    events: list[tuple[float, bytes | Size]]  # output or a new size, by the seconds since it began


def header_in(line: str, name: str) -> CastHeader | None:
    """Returns the header if `line` is an asciicast's first line, or else None. `name` is for errors."""
    header = _json(line)
    if not isinstance(header, dict) or "version" not in header:
        return None
    term = header.get("term")
    if isinstance(term, dict) and "cols" in term:
        sides = term["cols"], term.get("rows")
    elif "width" in header and "height" in header:
        sides = header["width"], header["height"]
    else:
        return None
    if header["version"] not in (2, 3):
        raise UnreadableSource(f"{name}:1: only asciicasts of version 2 and 3 can be played")
    timestamp = header.get("timestamp")
    return CastHeader(
        header["version"], _size(sides, f"{name}:1"), timestamp if _is_time(timestamp) else None
    )


def read(header: CastHeader, lines: Iterable[str], name: str) -> Cast:
    """Reads the lines that follow the header. Raises `UnreadableSource` at the first bad one."""
    events: list[tuple[float, bytes | Size]] = []
    now = 0.0
    for number, line in enumerate(lines, 2):
        if not line.strip() or line.startswith("#"):
            continue
        match _json(line):
            case [moment, str(code), str(data)] if _is_time(moment):
                now = now + moment if header.version == 3 else max(now, moment)
                if code == "o":
                    events.append((now, data.encode(errors="replace")))
                elif code == "r":
                    found = _SIZE.fullmatch(data)
                    sides = (int(found[1]), int(found[2])) if found else ()
                    events.append((now, _size(sides, f"{name}:{number}")))
            case None if not line.endswith("\n"):
                break  # it is still being recorded, or was cut off
            case _:
                raise UnreadableSource(f'{name}:{number}: not an asciicast event, such as [1.5, "o", "text"]')
    return Cast(header.size, header.timestamp or time.time() - now, events)


def _json(line: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _is_time(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < 1e11


def _size(sides: tuple[Any, ...], location: str) -> Size:
    if len(sides) != 2 or not all(type(side) is int and 0 < side <= LARGEST_SIDE for side in sides):
        raise UnreadableSource(
            f"{location}: the terminal's width and height must be from 1 to {LARGEST_SIDE:,}"
        )
    return sides[0], sides[1]
