"""Loads the bundled profiles, and the user's own over them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from agentwire_tui.agents.general.defaults import with_general_defaults
from agentwire_tui.agents.profile import Profile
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
    messages = []
    for file in files:
        if file.suffix in (".yaml", ".yml") and not file.name.startswith("."):
            profile = _read_profile(file, profiles)
            if isinstance(profile, Problem):
                messages.append(str(replace(profile, outcome="the profile is skipped")))
            else:
                profiles[profile.agent] = profile
    return list(profiles.values()), messages


@cache
def _bundled() -> list[Profile]:
    profiles = []
    for file in sorted(BUNDLED_FOLDER.glob("*.yaml")):
        profile = _read_profile(file, {})
        assert isinstance(profile, Profile), profile
        profiles.append(profile)
    return profiles


def _read_profile(file: Path, known: Mapping[str, Profile]) -> Profile | Problem:
    """Reads a file over the known profile that it names, or returns its first problem.

    Half a profile could read a dialog wrongly, so any problem costs the whole file.
    """
    problems: list[Problem] = []
    entry = read_yaml(file, must_exist=True, problems=problems).as_entry("a profile")
    reader = SchemaReader(problems, allow_repeats=True)
    name = reader.keys(entry, ["agent"], shared=True).get("agent")
    if name and not name.node.scalar:
        return Problem(name.location, "agent must be a name")
    try:
        profile = reader.section(Profile, entry, base=known.get(name.node.text()) if name else None)
    except BadValue as error:
        return problems[0] if problems else Problem(error.location, f"{entry.key} {error.cause}")
    hints = profile.hints
    if not (profile.input_box.is_whole or hints.command or hints.title or hints.banner or hints.marks):
        problems.append(Problem(entry.location, _NAMES_NO_AGENT))
    return problems[0] if problems else with_general_defaults(profile)
