"""Reads `tui:` again after an edit. A setting that the edit broke keeps its last good value."""

from dataclasses import replace
from typing import NamedTuple

from agentwire_tui.config.settings import Settings, read_settings
from agentwire_tui.configfile.problem import Location, Problem
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode, spelling

_KEPT = "the last good value is still in use"


class KeptSettings(NamedTuple):
    """The settings in force, with what the next reload needs to know of them."""

    settings: Settings
    section: ConfigEntry | None  # what they were read from
    old_problems: frozenset[str]  # the messages of those that it had when the engine started, and still has


def keep_settings(
    section: ConfigEntry | None, last: KeptSettings | None, problems: list[Problem]
) -> KeptSettings:
    """Reads the settings. Each key of `tui:` that has a new problem is taken from `last` instead."""
    found: list[Problem] = []
    settings = read_settings(section, found)
    messages = frozenset(problem.message for problem in found)
    broken = {problem.location for problem in found if last and problem.message not in last.old_problems}
    if not (broken and section and last and last.section):
        problems += found
        return KeptSettings(settings, section, messages & last.old_problems if last else messages)

    section, replaced = _with_last_good_entries(section, last.section.node, broken)
    settings, good = read_settings(section, []), last.settings
    if in_atlasbridge := {location for location in broken if location.file == str(good.atlasbridge)}:
        settings = replace(
            settings, atlasbridge=good.atlasbridge, chat=good.chat, streaming=good.streaming, bots=good.bots
        )
        replaced |= in_atlasbridge
    for problem in found:
        is_kept = problem.location in replaced and problem.location in broken
        problems.append(replace(problem, outcome=_KEPT) if is_kept else problem)
    return KeptSettings(settings, section, last.old_problems)


def _with_last_good_entries(
    section: ConfigEntry, good: ConfigNode, broken: set[Location]
) -> tuple[ConfigEntry, set[Location]]:
    """Returns the section with good entries in place of its broken ones, and the locations of those."""
    entries = {spelling(entry.key): entry for entry in section.node.entries or ()}
    replaced: set[Location] = set()
    for good_entry in good.entries or ():
        key = spelling(good_entry.key)
        current = entries.get(key)
        if current == good_entry:
            continue  # as broken as at the last reload, with no good value behind it
        if current is None:  # it may be misspelt
            entries[key] = good_entry
        elif not broken.isdisjoint(current.locations()):
            entries[key] = good_entry
            replaced.update(current.locations())
    return section._replace(node=ConfigNode(section.location, entries=list(entries.values()))), replaced
