"""`check`: lists everything wrong with the config, the rooms, the examples and the profiles."""

import sys
from argparse import Namespace

from agentwire_tui.agents.profile import load_profiles
from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import BAD_USAGE, DONE, complain
from agentwire_tui.cli.diagnosis import automation, away, chat, looks, steering
from agentwire_tui.config.examples import run_examples
from agentwire_tui.config.load import load_config


def run(paths: EnginePaths, arguments: Namespace) -> int:
    config = load_config(paths.config, must_exist=paths.config_was_named)
    profiles, profile_problems = load_profiles(config.profiles_folder)
    examples, failed = run_examples(config)
    problems = [*map(str, [*config.problems, *failed]), *profile_problems]
    for feature in (looks, automation, steering, away, chat):
        for verdict, _, text in feature.check(paths, config):
            if verdict == "FAIL":
                problems.append(text)
            else:
                print(text)
    if problems:
        print(*problems, sep="\n", file=sys.stderr)
        complain(f"found {_count(len(problems), 'problem')}")
        return BAD_USAGE
    triggers = config.all_triggers
    disabled = sum(not trigger.enabled for trigger in triggers)
    print(
        f"{config.path}: {'no problems' if config.path.exists() else 'no such file, so the defaults apply'}"
    )
    print(
        f"{_count(len(triggers), 'trigger')} ({disabled} disabled), "
        f"{_count(len(config.rooms), 'room')} with overrides, {_count(len(profiles), 'agent profile')}"
    )
    if examples:
        print(f"{_count(examples, 'example')} passed")
    return DONE


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
