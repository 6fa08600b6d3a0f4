"""`trust`: lets a project's settings switch stream rules on, and its rules be typed."""

import contextlib
import os
from argparse import Namespace
from pathlib import Path

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import BAD_USAGE, DONE, complain
from agentwire_tui.config.load import load_config
from agentwire_tui.configfile.problem import readable
from agentwire_tui.features.rules.rule_set import load_rule_set
from agentwire_tui.features.rules.trust import remove_trust, trust


def run(paths: EnginePaths, arguments: Namespace) -> int:
    folder = arguments.folder
    if os.path.isdir(folder):  # noqa: PTH112 (it never raises)
        with contextlib.chdir(folder):  # on macOS this also gives the letter case that tmux reports
            folder = Path.cwd()
    elif not arguments.remove:
        complain(f"{readable(str(folder))} is not a folder")
        return BAD_USAGE
    if arguments.remove:
        lines = [f"{each} is no longer trusted" for each in remove_trust(folder)]
        lines = lines or [f"{folder} was not trusted"]
    else:
        lines = [f"{each} is trusted" for each in trust(folder)]
    own = load_config(paths.config).settings.ttsr
    rule_set = load_rule_set(str(folder), own)
    if arguments.remove:
        if rule_set.settings.enabled and not rule_set.untrusted:
            lines.append(f"Its rules still apply, as `tui.ttsr` in {paths.config} agrees to all projects")
    elif rule_set.settings.enabled:
        lines.append(
            f"Stream rules are on there: {', '.join(r.name for r in rule_set.active) or 'none is active'}"
        )
    elif rule_set.switched_off_by:
        lines.append(f"Stream rules stay off there: {rule_set.switched_off_by} switches them off")
    else:
        lines.append("Stream rules stay off there until a settings file switches them on")
    print(*map(readable, lines), sep="\n")
    return DONE
