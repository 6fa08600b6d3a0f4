"""Reads theme files: the bundled ones, and the user's beside the config."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from agentwire_tui.config.appearance import AppearanceSettings, theme_name
from agentwire_tui.config.bundled import bundled
from agentwire_tui.configfile.files import read_yaml
from agentwire_tui.configfile.problem import BadValue, Problem, quoted, suggestion
from agentwire_tui.configfile.schema import Entries, SchemaReader, ValueType, keys_of, setting
from agentwire_tui.configfile.tree import ConfigNode

DEFAULT = "agentwire"
TERMINAL_COLOURS = ("red", "green", "yellow", "blue", "magenta", "cyan")

ACCENTS = ("error", "success", "warning", "primary", "secondary", "accent")  # as ANSI's colours 1 to 6
_GROUND = ("background", "surface", "panel", "foreground")
_HEX = re.compile(r"#?([0-9a-f]{3}|[0-9a-f]{6})")


def _read_colour(node: ConfigNode) -> str:
    """Reads `#rgb` or `#rrggbb`, with or without the `#`, as `#rrggbb`."""
    if not (found := _HEX.fullmatch(node.word())):
        raise BadValue(node.location, f'must be a colour such as "#7fb0ff", not {quoted(node.text())}')
    return "#" + (found[1] if len(found[1]) == 6 else "".join(2 * digit for digit in found[1]))


def _read_percent(node: ConfigNode) -> float:
    return replace(node, scalar=node.scalar and node.scalar.removesuffix("%")).number(20, 100)


Colour = Annotated[str, ValueType("colour", _read_colour)]
Percent = Annotated[float, ValueType("percent, 20 to 100", _read_percent)]


@dataclass(frozen=True)
class ThemeColours:
    """One theme. Colours are `#rrggbb`; in a `terminal` theme the accents are names, and the rest empty."""

    name: str
    description: str = setting("", "Is shown in the list of themes.")
    base: str = setting(
        "",
        "The bundled theme that gives what is left out. By default it is the one of the same name, else "
        "`daylight` for a light `background`, else `agentwire`.",
    )
    terminal: bool = setting(
        False,
        "Keeps the terminal's own background and text. The six other colours are then `red`, `green`, "
        "`yellow`, `blue`, `magenta` or `cyan`.",
    )
    background: Colour = setting("", "The screen. If it is given alone, the next two are derived from it.")
    surface: Colour = setting("", "Bars and popups.")
    panel: Colour = setting("", "Toasts.")
    foreground: Colour = setting("", "Text.")
    primary: Colour = setting("", "The main colour, and blue in a pane's preview.")
    secondary: Colour = setting("", "The second colour, and magenta in a preview.")
    accent: Colour = setting("", "Highlights, and cyan in a preview.")
    success: Colour = setting("", "What went well, and green in a preview.")
    warning: Colour = setting("", "What needs attention, and yellow in a preview.")
    error: Colour = setting("", "What failed, and red in a preview.")
    muted: Percent = setting(62, "The strength of lesser text.")
    faint: Percent = setting(40, "The strength of the faintest text.")


def themes_folder(config_path: Path) -> Path:
    return config_path.parent / "themes"


def theme_files(config_path: Path | None) -> dict[str, Path]:
    """Returns the theme files by name. A user's file replaces the bundled one of its name."""
    folders = [bundled("themes")]
    if config_path:
        folders.append(themes_folder(config_path))
    return {
        theme_name(file.stem): file
        for folder in folders
        for file in sorted(folder.glob("[!.]*"))
        if file.suffix.lower() in (".yaml", ".yml")
    }


def unknown_theme(settings: AppearanceSettings, files: dict[str, Path]) -> list[Problem]:
    """Returns a problem if `tui.theme` names none of the files."""
    theme = settings.theme
    if theme and theme.name and theme.name not in files:
        cause = f"unknown theme {quoted(theme.name)}; {suggestion(theme.name, files)}"
        return [Problem(theme.location, cause, subject="tui")]
    return []


def read_theme(file: Path, problems: list[Problem]) -> ThemeColours | None:
    """Reads a theme over its base. Returns None if anything is wrong, as half a theme can be unreadable."""
    name = theme_name(file.stem)
    problems_before = len(problems)
    reader = SchemaReader(problems)
    root = read_yaml(file, True, problems)
    given = reader.keys(root.as_entry(), keys_of(ThemeColours))
    if root.empty and len(problems) == problems_before:
        reader.note(root.location, "is empty")
    try:
        base = ThemeColours(name) if file.parent == bundled("themes") else _base_theme(name, given)
        is_terminal = given["terminal"].node.flag() if "terminal" in given else base.terminal
    except BadValue as error:
        reader.note(error.location, error.cause)
        return None

    values: dict[str, Any] = {"name": name, "description": "", "terminal": is_terminal}
    if "background" in given and base.background:  # the base's panels belong to another background
        values |= {"surface": "", "panel": ""}
    if is_terminal:
        colours = {key: given.pop(key) for key in (*_GROUND, *ACCENTS) if key in given}
        values |= _read_terminal_colours(colours, reader)
    values |= reader.values(ThemeColours, given)
    return replace(base, **values) if len(problems) == problems_before else None


def _base_theme(name: str, given: Entries) -> ThemeColours:
    """Returns the bundled theme that gives what the user's leaves out."""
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
        return sum(bytes.fromhex(_read_colour(node)[1:])) > 3 * 127
    except BadValue:
        return False  # it is reported with the other colours


def _read_terminal_colours(given: Entries, reader: SchemaReader) -> dict[str, str]:
    """Reads the colours of a `terminal` theme, which are names."""
    colours = {}
    for key, (_, _, node) in given.items():
        word = node.word() if node.scalar else ""
        if key in _GROUND:
            reader.note(
                node.location, f"{key} cannot be set with terminal: true, as the terminal's own is used"
            )
        elif word in TERMINAL_COLOURS:
            colours[key] = word
        else:
            reader.note(
                node.location, f"{key} must name a terminal colour; {suggestion(word, TERMINAL_COLOURS)}"
            )
    return colours
