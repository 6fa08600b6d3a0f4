"""Reads `tui:` again. A setting that an edit has broken keeps its last good value, not its default."""

from dataclasses import replace
from typing import NamedTuple

from agentwire_tui.config.read_settings import read_settings
from agentwire_tui.config.settings import Settings
from agentwire_tui.configfile.problem import Location, Problem
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode, spelling

_ADVICE = ("did you mean", "expected", "put ", "add ", "to keep", "check ", "write ")


class KeptSettings(NamedTuple):
    settings: Settings
    section: ConfigEntry | None  # what they were read from
    causes: frozenset[str]  # of the problems that it had when the engine started, and still has


def keep_settings(
    section: ConfigEntry | None, last: KeptSettings | None, problems: list[Problem]
) -> KeptSettings:
    found: list[Problem] = []
    settings = read_settings(section, found)
    causes = frozenset(problem.cause for problem in found)
    broken = {problem.location for problem in found if last and problem.cause not in last.causes}
    if not (broken and section and last and last.section):
        problems += found
        return KeptSettings(settings, section, causes & last.causes if last else causes)
    section, held = _mended(section, last.section.node, broken)
    settings = read_settings(section, [])
    if theirs := {location for location in broken if location.file == str(last.settings.chat.atlasbridge)}:
        settings, held = replace(settings, chat=last.settings.chat), held | theirs
    problems += [_as_kept(problem) if problem.location in held & broken else problem for problem in found]
    return KeptSettings(settings, section, last.causes)


def _mended(
    section: ConfigEntry, good: ConfigNode, broken: set[Location]
) -> tuple[ConfigEntry, set[Location]]:
    """The section with good entries for its broken ones, and the places of those."""
    entries = {spelling(entry.key): entry for entry in section.node.entries or ()}
    held: set[Location] = set()
    for entry in good.entries or ():
        now = entries.get(spelling(entry.key))
        if now == entry:
            continue  # as broken as at the last reload, with no good value behind it
        if now is None or not broken.isdisjoint(now.locations()):  # one that is missing may be misspelt
            entries[spelling(entry.key)] = entry
            held.update(now.locations() if now else ())
    return section._replace(node=ConfigNode(section.location, entries=list(entries.values()))), held


def _as_kept(problem: Problem) -> Problem:
    """What it says about the outcome no longer holds."""
    fault, *rest = problem.cause.split("; ")
    advice = [part for part in rest if part.startswith(_ADVICE)]
    return replace(problem, cause="; ".join([fault, *advice, "the last good value is still in use"]))
