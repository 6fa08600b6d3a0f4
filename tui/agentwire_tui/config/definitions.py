"""The triggers that one `triggers` section defines, each in its last good form."""

from dataclasses import dataclass, replace

from agentwire_tui.config.read_trigger import ParsedTrigger, read_trigger
from agentwire_tui.configfile.problem import Problem
from agentwire_tui.configfile.tree import ConfigEntry, SchemaReader

# How a trigger's problem ends if some of its entry could not be used.
_LOSSES = (
    "; the trigger is skipped",
    "; this entry is skipped",
    "; this entry is ignored",
    "; this key is ignored",
)
KEPT = "; its last good form keeps running"


@dataclass(frozen=True)
class Definition:
    entry: ConfigEntry  # as it is written now
    good: ConfigEntry | None  # the last time that it had no loss
    draft: ParsedTrigger  # what runs
    problems: tuple[Problem, ...]

    @property
    def is_sound(self) -> bool:
        return self.good is self.entry


Definitions = dict[str, Definition]


def loss_in(cause: str) -> str | None:
    return next((loss for loss in (*_LOSSES, KEPT) if cause.endswith(loss)), None)


def read_definitions(
    section: ConfigEntry | None, bases: dict[str, ParsedTrigger], last: Definitions, reader: SchemaReader
) -> Definitions:
    entries = list(reader.names(section).values())
    if section and section.node.entries is None and not section.node.empty:
        entries = [definition.entry for definition in last.values()]
    in_any_case = {name.lower(): base for name, base in bases.items()}
    definitions = {}
    for entry in entries:
        base = bases.get(entry.key) or in_any_case.get(entry.key.lower())
        name = base.name if base else entry.key
        definitions[name] = definition = _define(entry, base, last[name].good if name in last else None)
        reader.problems += definition.problems
    return definitions


def _define(entry: ConfigEntry, base: ParsedTrigger | None, good: ConfigEntry | None) -> Definition:
    problems: list[Problem] = []
    draft = read_trigger(entry, base, problems)
    if not any(loss_in(problem.cause) for problem in problems):
        return Definition(entry, entry, draft, tuple(dict.fromkeys(problems)))
    if good and (kept := read_trigger(good, base, [])).usable:
        switch = draft.values.get("enabled")
        if switch and any(switch.location == child.location for child in entry.node.entries or ()):
            kept = replace(
                kept, values=kept.values | {"enabled": switch}
            )  # even a broken one can be switched
        draft, problems = kept, [_as_kept(problem) for problem in problems]
    return Definition(entry, good, draft, tuple(dict.fromkeys(problems)))


def _as_kept(problem: Problem) -> Problem:
    loss = loss_in(problem.cause)
    return replace(problem, cause=problem.cause.removesuffix(loss) + KEPT) if loss else problem
