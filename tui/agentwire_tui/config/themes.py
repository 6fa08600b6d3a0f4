"""Reads theme files: the bundled ones, and the user's beside the config."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from agentwire_tui.config.bundled import bundled
from agentwire_tui.config.looks import LooksSettings, theme_name
from agentwire_tui.configfile.files import read_yaml
from agentwire_tui.configfile.problem import BadValue, Problem, quoted, suggestion
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode, SchemaReader

DEFAULT = "agentwire"
TERMINAL_COLOURS = ("red", "green", "yellow", "blue", "magenta", "cyan")

ACCENTS = ("error", "success", "warning", "primary", "secondary", "accent")  # as ANSI's colours 1 to 6
_GROUND = ("background", "surface", "panel", "foreground")
_KEYS = ("description", "base", "terminal", "muted", "faint", *_GROUND, *ACCENTS)
_HEX = re.compile(r"#?([0-9a-f]{3}|[0-9a-f]{6})")


@dataclass(frozen=True)
class ThemeColours:
    """Colours are `#rrggbb`. In a `terminal` one the accents are names, and the ground is the terminal's."""

    name: str
    description: str = ""
    terminal: bool = False
    background: str = ""
    surface: str = ""
    panel: str = ""
    foreground: str = ""
    primary: str = ""
    secondary: str = ""
    accent: str = ""
    success: str = ""
    warning: str = ""
    error: str = ""
    muted: float = 62  # percent of the foreground, like `faint`
    faint: float = 40


def themes_folder(config: Path) -> Path:
    return config.parent / "themes"


def theme_files(config: Path | None) -> dict[str, Path]:
    """By name. A user's file replaces the bundled one of its name."""
    folders = [bundled("themes"), *([themes_folder(config)] if config else [])]
    return {
        theme_name(file.stem): file
        for folder in folders
        for file in sorted(folder.glob("[!.]*"))
        if file.suffix.lower() in (".yaml", ".yml")
    }


def unknown_theme(settings: LooksSettings, files: dict[str, Path]) -> list[Problem]:
    name, location = settings.theme, settings.theme_location
    if name and location and name not in files:
        return [Problem(location, f"tui: unknown theme {quoted(name)}; {suggestion(name, files)}")]
    return []


def read_theme(file: Path, problems: list[Problem]) -> ThemeColours | None:
    """None if anything in it is wrong: half a theme can be unreadable."""
    name, before = theme_name(file.stem), len(problems)
    root, reader = read_yaml(file, True, problems), SchemaReader(problems)
    given = reader.keys(ConfigEntry("the file", root.location, root), _KEYS)
    if root.empty and len(problems) == before:
        reader.note(root.location, "is empty")
    try:
        base = ThemeColours(name) if file.parent == bundled("themes") else _base(name, given)
        terminal = given["terminal"].node.flag() if "terminal" in given else base.terminal
    except BadValue as error:
        reader.note(error.location, error.cause)
        return None
    values: dict[str, Any] = {"name": name, "description": "", "terminal": terminal}
    for key in given.keys() - {"base", "terminal"}:
        try:
            values[key] = _value(key, given[key].node, terminal)
        except BadValue as error:
            reader.note(error.location, f"{key} {error.cause}")
    if "background" in values and base.background:  # the base's panels belong to another ground
        values = {"surface": "", "panel": ""} | values
    return replace(base, **values) if len(problems) == before else None


def _base(name: str, given: dict[str, ConfigEntry]) -> ThemeColours:
    """The bundled theme that gives what the user's leaves out."""
    files = theme_files(None)
    if "base" in given:
        name = theme_name(given["base"].node.text())
        if name not in files:
            raise BadValue(given["base"].location, f"unknown base {quoted(name)}; {suggestion(name, files)}")
    elif name not in files:
        name = "daylight" if "background" in given and _is_light(given["background"].node) else DEFAULT
    if "terminal" in given and given["terminal"].node.flag() != (name == "terminal"):
        name = DEFAULT if name == "terminal" else "terminal"
    return read_theme(files[name], []) or ThemeColours(name)


def _is_light(node: ConfigNode) -> bool:
    try:
        return sum(bytes.fromhex(_colour(node)[1:])) > 3 * 127
    except BadValue:
        return False  # reported with the other colours


def _value(key: str, node: ConfigNode, terminal: bool) -> object:
    if key == "description":
        return node.text()
    if key in ("muted", "faint"):
        return replace(node, scalar=node.scalar and node.scalar.removesuffix("%")).number(20, 100)
    if not terminal:
        return _colour(node)
    if key in _GROUND:
        raise BadValue(node.location, "cannot be set with terminal: true, as the terminal's own is used")
    if node.word() not in TERMINAL_COLOURS:
        raise BadValue(
            node.location, f"must name a terminal colour; {suggestion(node.word(), TERMINAL_COLOURS)}"
        )
    return node.word()


def _colour(node: ConfigNode) -> str:
    if not (found := _HEX.fullmatch(node.word())):
        raise BadValue(node.location, f'must be a colour such as "#7fb0ff", not {quoted(node.text())}')
    return "#" + (found[1] if len(found[1]) == 6 else "".join(2 * digit for digit in found[1]))
