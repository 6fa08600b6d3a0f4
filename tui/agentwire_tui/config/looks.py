"""The dashboard's theme and keys."""

from dataclasses import dataclass
from typing import NamedTuple

from agentwire_tui.configfile.problem import BadValue, Location, Problem
from agentwire_tui.configfile.tree import ConfigEntry, SchemaReader, spelling

KEYS = ("theme", "keys")  # under `tui:`


class Remap(NamedTuple):
    """As it was typed. Only the dashboard knows its actions and keys."""

    action: str
    keys: tuple[str, ...]
    location: Location


@dataclass(frozen=True)
class LooksSettings:
    theme: str | None = None
    theme_location: Location | None = None
    remaps: tuple[Remap, ...] = ()


def read(given: dict[str, ConfigEntry], problems: list[Problem]) -> LooksSettings:
    reader = SchemaReader(problems, "tui")
    remaps = tuple(_remaps(given.get("keys"), SchemaReader(problems, "tui.keys")))
    if (entry := given.get("theme")) and not entry.node.empty:
        try:
            return LooksSettings(theme_name(entry.node.text()), entry.location, remaps)
        except BadValue as error:
            reader.note(error.location, f"theme {error.cause}")
    return LooksSettings(remaps=remaps)


def theme_name(text: str) -> str:
    return "-".join(text.lower().replace("_", " ").split())


def _remaps(section: ConfigEntry | None, reader: SchemaReader, prefix: str = "") -> list[Remap]:
    remaps = []
    for name, entry in reader.names(section).items():
        if entry.node.entries is not None and not prefix:
            remaps += _remaps(entry, reader, f"{spelling(name)}.")
            continue
        try:
            remaps.append(Remap(prefix + spelling(name), entry.node.texts(), entry.location))
        except BadValue as error:
            reader.note(error.location, f"{name} {error.cause}")
    return remaps
