"""Reads one `triggers` section. A trigger that an edit broke keeps its last good form."""

from dataclasses import dataclass, replace

from agentwire_tui.config.read_trigger import ParsedTrigger, read_trigger
from agentwire_tui.configfile.problem import Problem
from agentwire_tui.configfile.schema import SchemaReader
from agentwire_tui.configfile.tree import ConfigEntry

_KEPT = "its last good form keeps running"


@dataclass(frozen=True)
class Definition:
    """One trigger's entry in config.yaml or in a room."""

    entry: ConfigEntry  # as it is written now
    good: ConfigEntry | None  # as it was when it last had no blocking problem
    draft: ParsedTrigger  # what runs
    problems: tuple[Problem, ...]

    @property
    def is_sound(self) -> bool:
        """Whether the entry has no blocking problem."""
        return self.good is self.entry


Definitions = dict[str, Definition]  # by name


def read_definitions(
    section: ConfigEntry | None, bases: dict[str, ParsedTrigger], last: Definitions, reader: SchemaReader
) -> Definitions:
    """Reads each entry over the trigger of its name in `bases`. `last` is the section before this edit."""
    entries = list(reader.names(section).values())
    if section and section.node.entries is None and not section.node.empty:  # the section itself is broken
        entries = [definition.entry for definition in last.values()]
    in_any_case = {name.lower(): base for name, base in bases.items()}
    definitions = {}
    for entry in entries:
        base = bases.get(entry.key) or in_any_case.get(entry.key.lower())
        name = base.name if base else entry.key
        definitions[name] = _read_definition(entry, base, last[name].good if name in last else None)
        reader.problems += definitions[name].problems
    return definitions


def _read_definition(entry: ConfigEntry, base: ParsedTrigger | None, good: ConfigEntry | None) -> Definition:
    problems: list[Problem] = []
    parsed = read_trigger(entry, base, problems)
    if not any(problem.blocking for problem in problems):
        good = entry
    elif good and (kept := read_trigger(good, base, [])).usable:
        # A broken trigger can still be switched on and off.
        enabled = parsed.values.get("enabled")
        if enabled and any(enabled.location == child.location for child in entry.node.entries or ()):
            kept = replace(kept, values=kept.values | {"enabled": enabled})
        parsed = kept
        problems = [replace(problem, outcome=_KEPT) if problem.blocking else problem for problem in problems]
    return Definition(entry, good, parsed, tuple(dict.fromkeys(problems)))
