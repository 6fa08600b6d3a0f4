"""Findings on themes and keys."""

from collections.abc import Iterable

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli.diagnosis import Finding
from agentwire_tui.config.load import Config
from agentwire_tui.config.themes import read_theme, theme_files, unknown_theme
from agentwire_tui.configfile.problem import Problem


def check(paths: EnginePaths, config: Config) -> Iterable[Finding]:
    settings, files = config.settings, theme_files(config.path)
    problems: list[Problem] = unknown_theme(settings, files)
    for file in files.values():
        read_theme(file, problems)
    if settings.remaps:
        from agentwire_tui.ui.remapping import resolve  # imports Textual, which is slow

        resolve(settings.remaps, problems)
    return [Finding("FAIL", "looks", str(problem)) for problem in problems]
