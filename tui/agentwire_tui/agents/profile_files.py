"""Loads the bundled profiles, and the user's own over them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from agentwire_tui.agents.general.defaults import with_general_defaults
from agentwire_tui.agents.profile import HintsSpec, Profile
from agentwire_tui.agents.profile_values import BUNDLED_FOLDER
from agentwire_tui.configfile.files import read_yaml
from agentwire_tui.configfile.problem import BadValue, Problem
from agentwire_tui.configfile.schema import SchemaReader

_NAMES_NO_AGENT = (
    "a profile needs a way to know its agent: 'hints' with a command, title, banner or marks, or an "
    "'input_box' with a prompt, opening, closing and footer"
)


def load_profiles(folder: Path | None) -> tuple[list[Profile], list[str]]:
    """Returns the bundled profiles with those of `folder`, and a message for each file that was skipped."""
    profiles = {profile.agent: profile for profile in _bundled()}
    try:
        files = sorted(folder.iterdir()) if folder and folder.exists() else []
    except OSError as error:
        return list(profiles.values()), [f"{folder}: {error.strerror}; no profile was read from it"]
    files = [file for file in files if file.suffix in (".yaml", ".yml") and not file.name.startswith(".")]
    problems = _read_profiles(files, profiles)
    messages = [str(replace(problem, outcome="the profile is skipped")) for problem in problems]
    return list(profiles.values()), messages


@cache
def _bundled() -> list[Profile]:
    profiles: dict[str, Profile] = {}
    problems = _read_profiles(sorted(BUNDLED_FOLDER.glob("*.yaml")), profiles)
    assert not problems, problems
    return sorted(profiles.values(), key=lambda profile: profile.agent)


def _read_profiles(files: Sequence[Path], profiles: dict[str, Profile]) -> list[Problem]:
    """Adds the files' profiles, and returns why any was skipped. One may extend that of a later file."""
    problems: dict[Path, Problem] = {}
    for file in files:
        if isinstance(profile := _read_profile(file, profiles), Problem):
            problems[file] = profile
        else:
            profiles[profile.agent] = profile
    return (
        _read_profiles(list(problems), profiles) if 0 < len(problems) < len(files) else [*problems.values()]
    )


def _read_profile(file: Path, known: Mapping[str, Profile]) -> Profile | Problem:
    """Reads a file over the known profile that it names, or returns its first problem.

    Half a profile could read a dialog wrongly, so any problem costs the whole file.
    """
    problems: list[Problem] = []
    entry = read_yaml(file, must_exist=True, problems=problems).as_entry("a profile")
    reader = SchemaReader(problems, allow_repeats=True)
    keys = reader.keys(entry, ["agent", "extends"], shared=True)
    name, parent = keys.get("agent"), keys.get("extends")
    if name and not name.node.scalar:
        return Problem(name.location, "agent must be a name")
    base = known.get(name.node.text()) if name else None
    if parent and name:
        if (base := known.get(parent.node.scalar or "")) is None:
            return Problem(parent.location, f"extends must name an agent: {', '.join(sorted(known))}")
        # With the same signs, the two would tie on every screen.
        base = (
            base if base.agent == name.node.text() else replace(base, hints=HintsSpec(menu=base.hints.menu))
        )
    try:
        profile = reader.section(Profile, entry, base=base)
    except BadValue as error:
        return problems[0] if problems else Problem(error.location, f"{entry.key} {error.cause}")
    hints = profile.hints
    if not (profile.input_box.is_whole or hints.command or hints.title or hints.banner or hints.marks):
        problems.append(Problem(entry.location, _NAMES_NO_AGENT))
    return problems[0] if problems else with_general_defaults(profile)
