"""Reads `tui:` again. A setting that an edit has broken keeps its last good value, not its default."""

from dataclasses import replace
from typing import NamedTuple

from agentwire_tui.config.read_settings import read_settings
from agentwire_tui.config.settings import Settings
from agentwire_tui.configfile.problem import Place, Problem
from agentwire_tui.configfile.tree import Entry, Node, spelling

_ADVICE = ("did you mean", "expected", "put ", "add ", "to keep", "check ", "write ")


class KeptSettings(NamedTuple):
    settings: Settings
    section: Entry | None  # what they were read from
    causes: frozenset[str]  # of the problems that it had when the engine started, and still has


def keep_settings(section: Entry | None, last: KeptSettings | None, problems: list[Problem]) -> KeptSettings:
    found: list[Problem] = []
    settings = read_settings(section, found)
    causes = frozenset(problem.cause for problem in found)
    broken = {problem.place for problem in found if last and problem.cause not in last.causes}
    if not (broken and section and last and last.section):
        problems += found
        return KeptSettings(settings, section, causes & last.causes if last else causes)
    section, held = _mended(section, last.section.node, broken)
    settings = read_settings(section, [])
    if theirs := {place for place in broken if place.file == str(last.settings.chat.atlasbridge)}:
        settings, held = replace(settings, chat=last.settings.chat), held | theirs
    problems += [_as_kept(problem) if problem.place in held & broken else problem for problem in found]
    return KeptSettings(settings, section, last.causes)


def _mended(section: Entry, good: Node, broken: set[Place]) -> tuple[Entry, set[Place]]:
    """The section with good entries for its broken ones, and the places of those."""
    entries = {spelling(entry.key): entry for entry in section.node.entries or ()}
    held: set[Place] = set()
    for entry in good.entries or ():
        now = entries.get(spelling(entry.key))
        if now == entry:
            continue  # as broken as at the last reload, with no good value behind it
        if now is None or not broken.isdisjoint(now.places()):  # one that is missing may be misspelt
            entries[spelling(entry.key)] = entry
            held.update(now.places() if now else ())
    return section._replace(node=Node(section.place, entries=list(entries.values()))), held


def _as_kept(problem: Problem) -> Problem:
    """What it says about the outcome no longer holds."""
    fault, *rest = problem.cause.split("; ")
    advice = [part for part in rest if part.startswith(_ADVICE)]
    return replace(problem, cause="; ".join([fault, *advice, "the last good value is still in use"]))
