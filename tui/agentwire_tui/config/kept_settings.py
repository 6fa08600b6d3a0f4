"""Reads `tui:` again. A setting that an edit has broken keeps its last good value, not its default."""

from dataclasses import replace
from typing import NamedTuple

from agentwire_tui.config.problem import Problem
from agentwire_tui.config.read_settings import read_settings
from agentwire_tui.config.settings import Settings
from agentwire_tui.config.tree import Entry, spelling


class KeptSettings(NamedTuple):
    settings: Settings
    section: Entry | None  # what they were read from
    causes: frozenset[str]  # of the problems that it has


def keep_settings(section: Entry | None, last: KeptSettings | None, problems: list[Problem]) -> KeptSettings:
    found: list[Problem] = []
    settings = read_settings(section, found)
    problems += found
    new = {problem.place for problem in found if last and problem.cause not in last.causes}
    if new and section and last and last.section:
        entries = {spelling(entry.key): entry for entry in section.node.entries or ()}
        for good in last.section.node.entries or ():
            # One that is missing may be misspelt.
            now = entries.get(spelling(good.key))
            if now is None or not new.isdisjoint(now.places()):
                entries[spelling(good.key)] = good
        section = section._replace(node=replace(last.section.node, entries=list(entries.values())))
        found = []
        settings = read_settings(section, found)
    return KeptSettings(settings, section, frozenset(problem.cause for problem in found))
