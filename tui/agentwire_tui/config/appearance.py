"""Declares the dashboard's theme, keys and tool, which the dashboard reads for itself."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

from agentwire_tui.configfile.problem import BadValue, Location, Problem
from agentwire_tui.configfile.schema import Command, SchemaReader, ValueType, setting
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode, spelling


class Remap(NamedTuple):
    """One entry of `tui.keys`, unchecked, because only the dashboard knows its actions and keys."""

    action: str
    keys: tuple[str, ...]
    location: Location


class ChosenTheme(NamedTuple):
    """The value of `tui.theme`, with its location for the case that no theme has this name."""

    name: str
    location: Location


def theme_name(text: str) -> str:
    """Normalizes a theme's name, so that `High Contrast` is `high-contrast`."""
    return "-".join(text.lower().replace("_", " ").split())


def _read_theme(node: ConfigNode) -> ChosenTheme:
    return ChosenTheme(theme_name(node.text()), node.location)


def _read_remaps(section: ConfigEntry, reader: SchemaReader, prefix: str = "") -> tuple[Remap, ...]:
    """Reads actions and their keys. A nested map holds the actions of one screen."""
    remaps: list[Remap] = []
    for name, entry in reader.names(section).items():
        if entry.node.entries is not None and not prefix:
            remaps += _read_remaps(entry, reader, f"{spelling(name)}.")
            continue
        try:
            remaps.append(Remap(prefix + spelling(name), entry.node.texts(), entry.location))
        except BadValue as error:
            reader.note(error.location, f"{name} {error.cause}")
    return tuple(remaps)


@dataclass(frozen=True)
class AppearanceSettings:
    theme: Annotated[ChosenTheme, ValueType("text", _read_theme)] | None = setting(
        None, "The dashboard's [theme](#themes), instead of `agentwire`."
    )
    remaps: tuple[Remap, ...] = setting(
        (),
        "The dashboard's actions, each with the keys that replace its usual ones.",
        key="keys",
        read_entry=lambda entry, reader: _read_remaps(entry, reader.within("keys")),
    )
    review_command: Command | None = setting(
        None, "The [tool](../guide/review.md#open-your-own-tool) that `O` runs in a pane's folder."
    )

    @property
    def theme_name(self) -> str | None:
        return self.theme.name if self.theme else None


def read_appearance(section: ConfigEntry | None, problems: list[Problem]) -> AppearanceSettings:
    """Reads only the dashboard's own keys from `tui:`."""
    reader = SchemaReader(problems, "tui")
    given = reader.entries(AppearanceSettings, section, shared=True)
    return AppearanceSettings(**reader.values(AppearanceSettings, given))
