"""Reads the theme and the keys from their files, and applies them at once."""

import contextlib
import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from textual.app import App

from agentwire_tui.base.paths import make_private_folder, state_root
from agentwire_tui.base.regular_files import read_regular
from agentwire_tui.config.appearance import AppearanceSettings, read_appearance
from agentwire_tui.config.environment import with_overrides
from agentwire_tui.config.themes import ACCENTS, DEFAULT, ThemeColours, read_theme, theme_files, unknown_theme
from agentwire_tui.configfile.files import read_yaml
from agentwire_tui.configfile.problem import Problem
from agentwire_tui.configfile.schema import SchemaReader
from agentwire_tui.ui import keymap, remapping
from agentwire_tui.ui.theme import preview_colours, textual_theme

_COLOURLESS = ThemeColours("", terminal=True, **dict.fromkeys(ACCENTS, "cyan"))  # type: ignore[arg-type]


class Appearance:
    """The theme and the key bindings that are in force."""

    def __init__(self, app: App[Any], config: Path | None) -> None:
        """Without a config, nothing of the user's is read or written."""
        self._app, self._config = app, config
        self.settings = AppearanceSettings()
        self._last_good: dict[str, ThemeColours] = {}
        self.palette = ThemeColours("")
        self.problems: list[Problem] = []

    @property
    def is_terminals(self) -> bool:
        """Whether the terminal's own colours are drawn, or with NO_COLOR none."""
        return self.palette.terminal or self._app.no_color

    def load(self) -> None:
        """Reads and applies the files. What is broken stays as it last was."""
        self.problems = []
        self._read_settings()
        keymap.remapped = remapping.build_keymap(self.settings.remaps, self.problems)
        files, configured = theme_files(self._config), self.settings.theme_name
        self.problems += unknown_theme(self.settings, files)
        for name in (self._remembered(), configured, self.palette.name, DEFAULT):
            if name in files and (palette := self._read(name, files[name], self.problems)):
                self.show(palette)
                return
        self.show(read_theme(theme_files(None)[DEFAULT], self.problems) or self.palette)

    def choices(self) -> list[tuple[str, ThemeColours | Problem]]:
        choices: list[tuple[str, ThemeColours | Problem]] = []
        for name, file in sorted(theme_files(self._config).items()):
            problems: list[Problem] = []
            choices.append((name, read_theme(file, problems) or problems[0]))
        return choices

    def show(self, palette: ThemeColours) -> None:
        if palette != self.palette:
            self.palette = self._last_good[palette.name] = palette
            drawn = replace(_COLOURLESS, name=palette.name) if self._app.no_color else palette
            self._app.register_theme(textual_theme(drawn))
            self._app.ansi_theme_dark = self._app.ansi_theme_light = preview_colours(drawn)
            self._app.theme = palette.name
            if self._app.is_running:
                self._app.mutate_reactive(App.theme)  # the name alone may be the same

    def remember(self) -> None:
        """Saves the theme that the user has picked. The choice holds until `tui.theme` is changed."""
        if self._config:
            make_private_folder(_choice_file().parent)
            choice = {"theme": self.palette.name, "configured": self.settings.theme_name}
            descriptor = os.open(_choice_file(), os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NONBLOCK, 0o600)
            with os.fdopen(descriptor, "w") as file:
                json.dump(choice, file)

    def _remembered(self) -> str | None:
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            if self._config and (choice := json.loads(read_regular(_choice_file()))):
                return str(choice["theme"]) if choice["configured"] == self.settings.theme_name else None
        return None

    def _read(self, name: str, file: Path, problems: list[Problem]) -> ThemeColours | None:
        return read_theme(file, problems) or self._last_good.get(name)

    def _read_settings(self) -> None:
        """Reads our keys under `tui:`. The engine reports what is wrong with the file itself."""
        if self._config is None:
            return
        problems: list[Problem] = []
        root, reader = (
            with_overrides(read_yaml(self._config, False, problems), os.environ),
            SchemaReader(problems),
        )
        if not problems:
            section = reader.keys(root.as_entry(), ("tui",), shared=True).get("tui")
            self.settings = read_appearance(section, problems)


def _choice_file() -> Path:
    return state_root() / "theme.json"
