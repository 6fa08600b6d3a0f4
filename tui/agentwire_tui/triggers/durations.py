"""Lengths of time as people write them: `90`, `2m`, `1h 30m`, `2 minutes`."""

import re

_UNITS = {
    **dict.fromkeys(("ms",), 0.001),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
}
_PART = re.compile(r"(\d{1,12}(?:\.\d*)?|\.\d+)\s*([a-z]+)\s*")


def parse_duration(text: str) -> float | None:
    """Returns the seconds in a text such as `1h 30m`, or None. A bare number is seconds."""
    try:
        return float(text)
    except ValueError:
        text = text.strip().lower()[:100]
    parts = _PART.findall(text)
    if not parts or _PART.sub("", text) or any(unit not in _UNITS for _, unit in parts):
        return None
    return sum(float(number) * _UNITS[unit] for number, unit in parts)


def format_duration(seconds: float) -> str:
    """Writes the time in the largest unit that divides it."""
    units = (("day", 86400), ("hour", 3600), ("minute", 60))
    unit, size = next((each for each in units if seconds and seconds % each[1] == 0), ("second", 1))
    return f"{seconds / size:g} {unit}{'' if seconds == size else 's'}"
