"""Lists the triggers of one scope for the editor: what is written, what is inherited, and what is wrong."""

import hashlib
import json
from dataclasses import dataclass

from agentwire_tui.config.definitions import Definition, Definitions
from agentwire_tui.config.environment import variables_that_set
from agentwire_tui.config.fields import BUILTIN_FIELDS, field_problem, fields_of, given, trigger_from_fields
from agentwire_tui.config.load import Config
from agentwire_tui.protocol.editing import FieldProblem, Fields, ListedTrigger


@dataclass(frozen=True)
class TriggerCatalog:
    """The global triggers, or those of one room."""

    config: Config
    room: str | None  # as tmux names it

    @property
    def definitions(self) -> Definitions:
        return self.config.sources.scopes.get(self.room, {})

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*BUILTIN_FIELDS, *self.config.sources.scopes[None], *self.definitions]))

    def find(self, name: str) -> str | None:
        """Returns the name as it is listed. Like an override, it may be given in another letter case."""
        names = self.names
        return name if name in names else next((n for n in names if n.lower() == name.lower()), None)

    def own(self, name: str) -> Fields:
        return fields_of(self.definitions[name].entry.node) if name in self.definitions else {}

    def is_inherited(self, name: str) -> bool:
        return name in BUILTIN_FIELDS or (self.room is not None and name in self.config.sources.scopes[None])

    def inherited(self, name: str) -> Fields:
        if self.room is None:
            return dict(BUILTIN_FIELDS.get(name, {}))
        return TriggerCatalog(self.config, None).fields(name)

    def fields(self, name: str) -> Fields:
        return given(self.inherited(name) | self.own(name))

    def rooms_with(self, name: str) -> list[str]:
        return [
            room for room, names in self.config.sources.scopes.items() if room is not None and name in names
        ]

    def version(self, name: str) -> str:
        state = json.dumps([self.inherited(name), self.own(name)], sort_keys=True)
        return hashlib.sha256(state.encode()).hexdigest()[:16]

    def locked(self, name: str) -> str | None:
        definition = self.definitions.get(name)
        if variables := variables_that_set(definition.entry) if definition else []:
            return f"the engine's environment sets it with {', '.join(variables)}, which would hide a change"
        return None

    def listed(self, name: str) -> ListedTrigger:
        """Describes one trigger, but for its hits and its mute, which are the engine's to add."""
        definition, fields = self.definitions.get(name), self.fields(name)
        everywhere = TriggerCatalog(self.config, None)
        triggers = (
            (*self.config.rooms.get(self.room, ()), *self.config.triggers)
            if self.room
            else self.config.triggers
        )
        trigger = next((trigger for trigger in triggers if trigger.name == name), None)
        is_global = name in everywhere.definitions
        return ListedTrigger(
            name=name,
            room=self.room,
            origin="builtin" if name in BUILTIN_FIELDS else "global" if is_global else "room",
            fields=fields,
            own=self.own(name),
            inherited=self.inherited(name),
            overridden_in=self.rooms_with(name) if is_global or name in BUILTIN_FIELDS else [],
            enabled=fields.get("enabled") is not False,
            running=trigger is not None and trigger.enabled,
            muted=False,
            problems=_problems(name, fields, definition, everywhere.definitions.get(name)),
            file=str(self.config.sources.source(self.room).path),
            line=definition.entry.location.line if definition else None,
            locked=self.locked(name),
            hits=0,
            last_fired=None,
            version=self.version(name),
        )


def _problems(name: str, fields: Fields, *definitions: Definition | None) -> list[FieldProblem]:
    """Returns a trigger's problems.

    Reading the fields again tells each problem's key. The file adds its own, such as a stray #.
    """
    in_files = [problem for definition in definitions if definition for problem in definition.problems]
    if not in_files:
        return []
    keys = {problem["message"]: problem["key"] for problem in trigger_from_fields(name, fields).problems}
    problems = {
        found["message"]: found for found in (field_problem(problem, problem.key) for problem in in_files)
    }
    return [{**found, "key": keys.get(message, found["key"])} for message, found in problems.items()]
