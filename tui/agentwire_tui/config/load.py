"""Loads config.yaml, its overrides from the environment, and rooms.json."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import chain
from pathlib import Path

from agentwire_tui.config.builtins import BUILTINS
from agentwire_tui.config.definitions import Definitions, read_definitions
from agentwire_tui.config.environment import with_overrides
from agentwire_tui.config.kept_settings import KeptSettings, keep_settings
from agentwire_tui.config.read_trigger import ParsedTrigger
from agentwire_tui.config.settings import Settings
from agentwire_tui.configfile.files import LoadedFile, parse_yaml, read_source
from agentwire_tui.configfile.json_tree import parse_json
from agentwire_tui.configfile.problem import BadValue, Problem, quoted
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode, SchemaReader, spelling
from agentwire_tui.triggers.model import Trigger, enabled_by_actions

__all__ = ["Config", "Problem", "load_config"]


@dataclass(frozen=True)
class ConfigSources:
    """What a config was made from. A scope is a room as tmux names it, or None for config.yaml."""

    config: LoadedFile
    rooms: LoadedFile
    scopes: dict[str | None, Definitions]
    room_keys: dict[str, str]  # how rooms.json spells each room
    tui: KeptSettings

    def source(self, scope: str | None) -> LoadedFile:
        return self.config if scope is None else self.rooms


@dataclass(frozen=True)
class Config:
    path: Path
    rooms_path: Path
    settings: Settings
    triggers: tuple[Trigger, ...]  # the global ones: built-ins first, disabled ones too
    rooms: dict[str, tuple[Trigger, ...]]  # what each room overrides or adds, already merged
    problems: list[Problem]
    sources: ConfigSources = field(compare=False, repr=False)

    @property
    def profiles_folder(self) -> Path:
        return profiles_folder(self.path)

    @property
    def all_triggers(self) -> tuple[Trigger, ...]:
        """One trigger of each name: the global ones, then those that only rooms define."""
        by_name = {trigger.name: trigger for trigger in self.triggers}
        for triggers in self.rooms.values():
            for trigger in triggers:
                by_name.setdefault(trigger.name, trigger)
        return tuple(by_name.values())

    @cached_property
    def _on_standby(self) -> frozenset[str]:
        return enabled_by_actions(chain(self.triggers, *self.rooms.values()))

    def triggers_for(self, session: str, standby: bool = False) -> tuple[Trigger, ...]:
        """The triggers that run in a session. With `standby`, also those that an action may enable."""
        room = self.rooms.get(session) or self.rooms.get(as_tmux_names_it(session), ())
        merged = {trigger.name: trigger for trigger in (*self.triggers, *room)}
        return tuple(
            trigger
            for trigger in merged.values()
            if (trigger.enabled or (standby and trigger.name in self._on_standby))
            and any(fnmatchcase(session, glob) for glob in trigger.sessions or ("*",))
        )


def profiles_folder(config: Path) -> Path:
    return config.parent / "profiles"


def load_config(path: Path, must_exist: bool = False, last: Config | None = None) -> Config:
    """Loads whatever is valid. The rest is described in `problems`; bad input never raises.

    A file, trigger or setting that was good in `last` and is broken now stays as it was.
    """
    source = read_source(path, parse_yaml, must_exist, last.sources.config if last else None)
    return config_from(source, None, last)


def config_from(source: LoadedFile, rooms_source: LoadedFile | None, last: Config | None) -> Config:
    problems: list[Problem] = []
    reader, before = SchemaReader(problems), last.sources if last else None
    root = with_overrides(source.root, os.environ)
    top = reader.keys(ConfigEntry("the file", root.location, root), ("triggers", "tui", "rooms"), shared=True)
    _note_strays(root, top, reader)
    tui = keep_settings(top.get("tui"), before.tui if before else None, problems)
    settings = _with_intended_dry_run(tui.settings, root, reader)
    rooms_path = _rooms_path(source.path, top.get("rooms"), reader)
    rooms_source = rooms_source or read_source(rooms_path, parse_json, last=before.rooms if before else None)
    problems += [each.error for each in (source, rooms_source) if each.error]

    last_scopes = before.scopes if before else {}
    builtins = {trigger.name: ParsedTrigger.of_builtin(trigger) for trigger in BUILTINS}
    scopes: dict[str | None, Definitions] = {
        None: read_definitions(top.get("triggers"), builtins, last_scopes.get(None, {}), reader)
    }
    drafts = builtins | {name: definition.draft for name, definition in scopes[None].items()}
    rooms = {}
    room_keys: dict[str, str] = {}
    for key, entry in reader.names(
        ConfigEntry("the file", rooms_source.root.location, rooms_source.root)
    ).items():
        room = as_tmux_names_it(key)
        room_keys.setdefault(room, key)
        if section := reader.keys(entry, ("triggers",), shared=True).get("triggers"):
            room_keys[room] = key
            scopes[room] = read_definitions(section, drafts, last_scopes.get(room, {}), reader)
            rooms[room] = _usable(definition.draft for definition in scopes[room].values())

    in_order = sorted(
        dict.fromkeys(problems), key=lambda problem: (problem.location.file, problem.location.line or 0)
    )
    sources = ConfigSources(source, rooms_source, scopes, room_keys, tui)
    return Config(source.path, rooms_path, settings, _usable(drafts.values()), rooms, in_order, sources)


def _note_strays(root: ConfigNode, top: dict[str, ConfigEntry], reader: SchemaReader) -> None:
    """The other keys at the top are AgentWire's, except those that were plainly meant for us."""
    for key, location, _ in root.entries or ():
        word = spelling(key)
        alike = [name for name in ("triggers", "tui") if name not in top and _is_typo(word, name)]
        if alike:
            reader.note(location, f"unknown key {quoted(key)}; did you mean '{alike[0]}'?")
        elif word == "dry_run":
            reader.note(location, f"{key} does not belong here; put it under tui:")


def _with_intended_dry_run(settings: Settings, root: ConfigNode, reader: SchemaReader) -> Settings:
    """Starts a dry run if `dry_run` is misspelt or misplaced, because keys cannot be taken back."""
    if settings.automation.dry_run:
        return settings
    strays = list(root.entries or ())
    for key, _, section in root.entries or ():
        if spelling(key) == "tui":
            strays += [entry for entry in section.entries or () if spelling(entry.key) != "dry_run"]
        elif _is_typo(spelling(key), "tui"):
            strays += section.entries or ()
    for key, location, value in strays:
        if get_close_matches(spelling(key)[:60], ["dry_run"], cutoff=0.75) and not _is_false(value):
            reader.note(location, f"{quoted(key)} may mean tui.dry_run, so automatic typing is in a dry run")
            return replace(settings, automation=replace(settings.automation, dry_run=True))
    return settings


def _is_false(node: ConfigNode) -> bool:
    try:
        return not node.flag()
    except BadValue:
        return False


def _is_typo(word: str, name: str) -> bool:
    """Not `triggers_old` or `_triggers`, which is how people switch a section off."""
    return sorted(word) == sorted(name) or (
        name not in word and bool(get_close_matches(word, [name], 1, 0.85))
    )


def _rooms_path(config: Path, section: ConfigEntry | None, reader: SchemaReader) -> Path:
    entry = reader.keys(section, ("file",), shared=True).get("file")
    if entry and not entry.node.empty:
        try:
            return config.parent / Path(entry.node.text()).expanduser()
        except BadValue as error:
            reader.note(error.location, f"rooms.file {error.cause}")
        except (RuntimeError, ValueError):
            reader.note(entry.location, "rooms.file names the home folder of an unknown user")
    return config.parent / "rooms.json"


def _usable(drafts: Iterable[ParsedTrigger]) -> tuple[Trigger, ...]:
    return tuple(draft.trigger() for draft in drafts if draft.usable)


def as_tmux_names_it(room: str) -> str:
    return room.replace(".", "_").replace(":", "_")
