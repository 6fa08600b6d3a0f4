"""Plans what each of the editor's commands changes. Nothing here touches a file."""

import itertools
from typing import Any, NamedTuple

from agentwire_tui.base.errors import Refused
from agentwire_tui.config.fields import BUILTIN_FIELDS, as_read_back, given, trigger_from_fields
from agentwire_tui.config.load import Config
from agentwire_tui.config.read_trigger import KNOWN_KEYS
from agentwire_tui.configfile.problem import quoted, suggestion
from agentwire_tui.configfile.tree import spelling
from agentwire_tui.features.editor.catalog import TriggerCatalog
from agentwire_tui.features.editor.rewrite import Change
from agentwire_tui.features.editor.starters import starters
from agentwire_tui.protocol.editing import FieldProblem, Fields

LONGEST_NAME = 100
# What a room writes to take back a key that cannot be left empty.
_DEFAULTS: Fields = {"mode": "transient", "on": "appear", "action": "tts", "enabled": True}


class TriggerEdit(NamedTuple):
    """The changes that one command makes, with its words for the user."""

    title: str  # such as "delete oom"
    done: str
    room: str | None
    name: str | None  # of the trigger before, if there was one
    new_name: str | None
    changes: list[Change]
    is_new: bool = False  # and not one that an undo brings back


def name_problem(name: str) -> FieldProblem | None:
    if not name.strip():
        cause = "name is empty"
    elif len(name) > LONGEST_NAME:
        cause = f"name is longer than {LONGEST_NAME} characters"
    elif name != name.strip() or not name.isprintable():
        cause = "name has a control character, or a space at one end"
    else:
        return None
    return FieldProblem(key="name", message=cause, blocking=True)


def problems_of(name: str, fields: Fields) -> list[FieldProblem]:
    return [*filter(None, [name_problem(name)]), *trigger_from_fields(name, fields).problems]


class EditPlanner:
    """Turns each command into a `TriggerEdit`, or raises `Refused`."""

    def __init__(self, config: Config, room: str | None) -> None:
        self._config, self._room, self._catalog = config, room, TriggerCatalog(config, room)
        self._where = "" if room is None else f" in {room}"
        self._file = config.sources.source(room).path.name

    def create(self, name: str, fields: Fields) -> TriggerEdit:
        self._require_free(name)
        changes = [self._change(self._room, name, name, _valid(name, given(fields)))]
        return self._edit(f"create {name}", f"Saved {name} to {self._file}", None, name, changes)

    def add_starter(self, name: str) -> TriggerEdit:
        if name not in starters():
            raise Refused(f"there is no starter {quoted(name)}; {suggestion(name, starters())}")
        if self._catalog.find(name):
            return self.enable(name, True, None)
        return self.create(name, starters()[name]["fields"])

    def save(self, name: str, fields: Fields, version: str | None, new_name: str | None) -> TriggerEdit:
        name = self._editable(name, version)
        own, inherited = self._catalog.own(name), self._catalog.inherited(name)
        mentioned = {spelling(key) for key in fields}
        unknown = {key: own[key] for key in own if key not in KNOWN_KEYS and key not in mentioned}
        wanted = _valid(name, BUILTIN_FIELDS.get(name, {}) | given(fields)) | unknown
        cleared = {key: _DEFAULTS.get(key) for key in (*inherited, *own) if key not in wanted}
        kept = {
            key: value
            for key, value in wanted.items()
            if value != inherited.get(key) or value == own.get(key)
        }
        kept |= {key: value for key, value in cleared.items() if key in inherited and value != inherited[key]}
        kept |= {key: None for key in cleared if key in own and own[key] is None}
        if "enabled" not in own and kept.get("enabled") is True and inherited.get("enabled", True) is True:
            del kept["enabled"]
        if new_name is not None and new_name != name:
            return self._renamed(name, new_name, kept)
        return self._edit(
            f"edit {name}", f"Saved {name} to {self._file}", name, name, [self._set(name, kept)]
        )

    def rename(self, name: str, new_name: str, version: str | None) -> TriggerEdit:
        name = self._editable(name, version)
        return self._renamed(name, new_name, self._catalog.own(name))

    def duplicate(self, name: str, new_name: str | None) -> TriggerEdit:
        name = self._existing(name)
        stem = f"{name[: LONGEST_NAME - 10]}_copy"
        candidates = (f"{stem}{number if number > 1 else ''}" for number in itertools.count(1))
        copy = new_name or next(n for n in candidates if not self._holder(n, self._scopes()))
        self._require_free(copy)
        changes = [self._change(self._room, copy, copy, self._catalog.fields(name))]
        return self._edit(f"duplicate {name}", f"Copied {name} to {copy}", None, copy, changes)

    def enable(self, name: str, enabled: bool, version: str | None) -> TriggerEdit:
        name = self._editable(name, version)
        own = self._catalog.own(name)
        as_inherited = enabled == self._catalog.inherited(name).get("enabled", True)
        if as_inherited and (self._catalog.is_inherited(name) or "enabled" not in own):
            own.pop("enabled", None)
        else:
            own["enabled"] = enabled
        verb = "enable" if enabled else "disable"
        return self._edit(f"{verb} {name}", f"{verb.title()}d {name}", name, name, [self._set(name, own)])

    def delete(self, name: str, version: str | None, with_overrides: bool) -> TriggerEdit:
        name = self._editable(name, version)
        changes = [self._change(self._room, name, None, {})]
        if self._catalog.is_inherited(name):
            if name not in self._catalog.definitions:
                raise Refused(f"{self._inheritance(name)}, so it cannot be deleted{self._where}; disable it")
            return self._edit(f"reset {name}", f"Removed the override of {name}", name, name, changes)
        others = set(self._scopes()) - {self._room}
        rooms = [room for room in self._catalog.rooms_with(name) if room in others]
        if rooms and not with_overrides:
            raise Refused(f"{name} is overridden in {', '.join(rooms)}; those overrides must go with it")
        changes += [self._change(room, name, None, {}) for room in rooms]
        done = f"Deleted {name}" + (f" and its overrides in {', '.join(rooms)}" if rooms else "")
        return self._edit(f"delete {name}", done, name, None, changes)

    def _renamed(self, name: str, new_name: str, own: Fields) -> TriggerEdit:
        if self._catalog.is_inherited(name):
            raise Refused(f"{self._inheritance(name)}, so it cannot be renamed{self._where}")
        scopes = self._scopes()
        self._require_free(new_name, scopes, but=name)
        changes = []
        for scope in scopes:
            catalog = TriggerCatalog(self._config, scope)
            for other in catalog.definitions:
                fields = own if (scope, other) == (self._room, name) else catalog.own(other)
                following = _following(fields, name, new_name)
                if other == name or following != fields:
                    changes.append(
                        self._change(scope, other, new_name if other == name else other, following)
                    )
        return self._edit(
            f"rename {name} to {new_name}", f"Renamed {name} to {new_name}", name, new_name, changes
        )

    def _scopes(self) -> list[str | None]:
        """Returns the scopes that see this scope's triggers."""
        if self._room is not None:
            return [self._room]
        if error := self._config.sources.rooms.error:
            raise Refused(f"the rooms' overrides are not known until this is mended: {error}")
        return list(self._config.sources.scopes)

    def _set(self, name: str, own: Fields) -> Change:
        """Returns the change that sets these keys. An override that overrides nothing is removed."""
        return self._change(
            self._room, name, name if own or not self._catalog.is_inherited(name) else None, own
        )

    def _change(self, scope: str | None, name: str, new_name: str | None, own: Fields) -> Change:
        catalog = TriggerCatalog(self._config, scope)
        if reason := catalog.locked(name):
            raise Refused(f"{name} cannot be saved: {reason}")
        key = catalog.definitions[name].entry.key if name in catalog.definitions else None
        room = None if scope is None else self._config.sources.room_keys.get(scope, scope)
        return Change(room, key, catalog.own(name), (key or name) if new_name == name else new_name, own)

    def _edit(
        self, title: str, done: str, name: str | None, new: str | None, changes: list[Change]
    ) -> TriggerEdit:
        real = [c for c in changes if (c.name, c.fields) != (c.new_name, as_read_back(c.new_fields))]
        return TriggerEdit(
            title + self._where, done + self._where, self._room, name, new, real, is_new=name is None
        )

    def _existing(self, name: str) -> str:
        if (found := self._catalog.find(name)) is None:
            raise Refused(f"there is no trigger {quoted(name)}{self._where}")
        return found

    def _editable(self, name: str, version: str | None) -> str:
        name = self._existing(name)
        if version is not None and version != self._catalog.version(name):
            raise Refused(f"{name} has been changed elsewhere since it was opened; nothing was saved")
        return name

    def _require_free(
        self, name: str, scopes: list[str | None] | None = None, but: str | None = None
    ) -> None:
        if problem := name_problem(name):
            raise Refused(f"the {problem['message']}")
        if holder := self._holder(name, scopes or [self._room], but):
            raise Refused(f"there is already a trigger {holder}")

    def _holder(self, name: str, scopes: list[str | None], but: str | None = None) -> str | None:
        for scope in scopes:
            catalog = TriggerCatalog(self._config, scope)
            if (found := catalog.find(name)) not in (None, but):
                return found if scope is None or catalog.is_inherited(found or "") else f"{found} in {scope}"
        return None

    def _inheritance(self, name: str) -> str:
        return f"{name} is {'built in' if name in BUILTIN_FIELDS else 'a global trigger'}"


def _valid(name: str, fields: Fields) -> Fields:
    if blocking := [p["message"] for p in trigger_from_fields(name, fields).problems if p["blocking"]]:
        raise Refused(f"{name} was not saved: {'; '.join(blocking)}")
    return as_read_back(fields)


def _following(value: Any, name: str, new_name: str, key: str = "action") -> Any:
    """Fields whose `enable` and `disable` actions know the new name."""
    if isinstance(value, list):
        return [_following(item, name, new_name, key) for item in value]
    if isinstance(value, dict) and key == "action":
        return {key: _following(child, name, new_name, key) for key, child in value.items()}
    return new_name if key == "trigger" and value == name else value
