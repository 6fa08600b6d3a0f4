"""`check`: lists everything wrong with the config, the rooms, the examples and the profiles.

It also replays the recordings that are kept beside the profiles.
"""

import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from agentwire_tui.agents.profile import Profile
from agentwire_tui.agents.profile_files import load_profiles
from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.base.plurals import counted
from agentwire_tui.cli import BAD_USAGE, DONE, FAILED, complain
from agentwire_tui.cli.diagnoses import DIAGNOSES
from agentwire_tui.cli.printing import printable
from agentwire_tui.config.examples import run_examples
from agentwire_tui.config.load import Config, load_config
from agentwire_tui.config.themes import read_theme, theme_files, unknown_theme
from agentwire_tui.configfile.problem import Problem
from agentwire_tui.features.record.checking import check_recording
from agentwire_tui.features.record.files import recordings_in


def run(paths: EnginePaths, arguments: Namespace) -> int:
    config = load_config(paths.config, must_exist=paths.config_was_named)
    profiles, profile_problems = load_profiles(config.profiles_folder)
    examples, failed = run_examples(config)
    problems = [*map(str, [*config.problems, *failed]), *profile_problems]
    problems += map(str, _appearance_problems(config))
    for feature in DIAGNOSES:
        for verdict, _, text in feature.check(paths, config):
            if verdict == "FAIL":
                problems.append(text)
            else:
                print(text)
    recordings, misread = _replay_recordings(config.profiles_folder, profiles)
    if problems:
        print(*problems, sep="\n", file=sys.stderr)
        complain(f"found {counted(len(problems), 'problem')}")
        return BAD_USAGE
    if misread:
        complain(f"{misread} of {counted(recordings, 'recording')} failed")
        return FAILED
    triggers = config.all_triggers
    disabled = sum(not trigger.enabled for trigger in triggers)
    print(
        f"{config.path}: {'no problems' if config.path.exists() else 'no such file, so the defaults apply'}"
    )
    print(
        f"{counted(len(triggers), 'trigger')} ({disabled} disabled), "
        f"{counted(len(config.rooms), 'room')} with overrides, {counted(len(profiles), 'agent profile')}"
    )
    if examples:
        print(f"{counted(examples, 'example')} passed")
    if recordings:
        print(f"{counted(recordings, 'recording')} read as labelled")
    return DONE


def _replay_recordings(folder: Path, profiles: Sequence[Profile]) -> tuple[int, int]:
    """Prints each difference. Returns how many recordings there are, and how many of them failed."""
    recordings, failed = list(recordings_in(folder)), 0
    for files in recordings:
        if lines := list(check_recording(files, profiles)):
            print(*map(printable, lines), sep="\n", file=sys.stderr)
            failed += 1
    return len(recordings), failed


def _appearance_problems(config: Config) -> list[Problem]:
    settings, files = config.settings, theme_files(config.path)
    problems: list[Problem] = unknown_theme(settings, files)
    for file in files.values():
        read_theme(file, problems)
    if settings.remaps:
        from agentwire_tui.ui.remapping import build_keymap  # imports Textual, which is slow

        build_keymap(settings.remaps, problems)
    return problems
