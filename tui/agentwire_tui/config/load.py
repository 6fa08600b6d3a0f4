"""Loads config.yaml, its overrides from the environment, and rooms.json."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path

from agentwire_tui.config.builtins import BUILTINS
from agentwire_tui.config.definitions import Definitions, read_definitions
from agentwire_tui.config.environment import with_overrides
from agentwire_tui.config.kept_settings import KeptSettings, keep_settings
from agentwire_tui.config.read_trigger import ParsedTrigger
from agentwire_tui.config.settings import Settings
from agentwire_tui.config.typos import note_stray_keys, with_intended_dry_run
from agentwire_tui.configfile.files import LoadedFile, parse_yaml, read_source
from agentwire_tui.configfile.json_tree import parse_json
from agentwire_tui.configfile.problem import BadValue, Problem
from agentwire_tui.configfile.schema import SchemaReader
from agentwire_tui.configfile.tree import ConfigEntry
from agentwire_tui.protocol.host_names import THIS_HOST
from agentwire_tui.triggers.model import Trigger, enabled_by_actions
from agentwire_tui.triggers.trigger_set import TriggerSet, as_tmux_names_it


@dataclass(frozen=True)
class ConfigSources:
    """What a config was made from, for the editor and the next reload.

    A scope is a room as tmux names it, or None for the global triggers of config.yaml.
    """

    config: LoadedFile
    rooms: LoadedFile
    scopes: dict[str | None, Definitions]
    room_keys: dict[str, str]  # how rooms.json spells each room
    tui: KeptSettings

    @property
    def files(self) -> tuple[LoadedFile, LoadedFile]:
        return self.config, self.rooms

    def source(self, scope: str | None) -> LoadedFile:
        """Returns the file that holds a scope's triggers."""
        return self.config if scope is None else self.rooms


@dataclass(frozen=True)
class Config:
    """The settings and triggers that could be loaded, and the problems with the rest."""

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
    def local_triggers(self) -> TriggerSet:
        return self.triggers_on(THIS_HOST)

    def triggers_on(self, *names: str) -> TriggerSet:
        """Returns the triggers whose `hosts` fit a host that has these names."""

        def by_name(triggers: Iterable[Trigger]) -> dict[str, Trigger | None]:
            return {each.name: each if any(map(each.runs_on, names)) else None for each in triggers}

        rooms = {room: by_name(triggers) for room, triggers in self.rooms.items()}
        on_standby = enabled_by_actions(chain(self.triggers, *self.rooms.values()))
        return TriggerSet(by_name(self.triggers), rooms, on_standby)

    def triggers_for(self, session: str, standby: bool = False) -> tuple[Trigger, ...]:
        """Returns the config's triggers for a session of the engine's own server; see `TriggerSet`."""
        return self.local_triggers.in_session(session, standby)


def profiles_folder(config_path: Path) -> Path:
    return config_path.parent / "profiles"


def load_config(path: Path, must_exist: bool = False, last: Config | None = None) -> Config:
    """Loads whatever is valid. The rest is described in `problems`; bad input never raises.

    A file, trigger or setting that was good in `last` and is broken now stays as it was.
    """
    config_file = read_source(path, parse_yaml, must_exist, last.sources.config if last else None)
    return config_from(config_file, None, last)


def config_from(config_file: LoadedFile, rooms_file: LoadedFile | None, last: Config | None) -> Config:
    """Builds the config from a file that has been read. It reads the rooms' file unless that is given."""
    problems: list[Problem] = []
    reader = SchemaReader(problems)
    before = last.sources if last else None

    root = with_overrides(config_file.root, os.environ)
    top = reader.keys(root.as_entry(), ("triggers", "tui", "rooms"), shared=True)
    note_stray_keys(root, top, reader)
    tui = keep_settings(top.get("tui"), before.tui if before else None, problems)
    settings = with_intended_dry_run(tui.settings, root, reader)

    rooms_path = _rooms_path(config_file.path, top.get("rooms"), reader)
    rooms_file = rooms_file or read_source(rooms_path, parse_json, last=before.rooms if before else None)
    problems += [file.error for file in (config_file, rooms_file) if file.error]

    last_scopes = before.scopes if before else {}
    builtins = {trigger.name: ParsedTrigger.of_builtin(trigger) for trigger in BUILTINS}
    scopes: dict[str | None, Definitions] = {
        None: read_definitions(top.get("triggers"), builtins, last_scopes.get(None, {}), reader)
    }
    global_triggers = builtins | {name: definition.draft for name, definition in scopes[None].items()}
    rooms = {}
    room_keys: dict[str, str] = {}
    for key, entry in reader.names(rooms_file.root.as_entry()).items():
        room = as_tmux_names_it(key)
        room_keys.setdefault(room, key)
        if section := reader.keys(entry, ("triggers",), shared=True).get("triggers"):
            room_keys[room] = key
            scopes[room] = read_definitions(section, global_triggers, last_scopes.get(room, {}), reader)
            rooms[room] = _usable(definition.draft for definition in scopes[room].values())

    return Config(
        path=config_file.path,
        rooms_path=rooms_path,
        settings=settings,
        triggers=_usable(global_triggers.values()),
        rooms=rooms,
        problems=sorted(dict.fromkeys(problems), key=lambda p: (p.location.file, p.location.line or 0)),
        sources=ConfigSources(config_file, rooms_file, scopes, room_keys, tui),
    )


def _rooms_path(config_path: Path, section: ConfigEntry | None, reader: SchemaReader) -> Path:
    entry = reader.keys(section, ("file",), shared=True).get("file")
    if entry and not entry.node.empty:
        try:
            return config_path.parent / Path(entry.node.text()).expanduser()
        except BadValue as error:
            reader.note(error.location, f"rooms.file {error.cause}")
        except (RuntimeError, ValueError):
            reader.note(entry.location, "rooms.file names the home folder of an unknown user")
    return config_path.parent / "rooms.json"


def _usable(parsed: Iterable[ParsedTrigger]) -> tuple[Trigger, ...]:
    return tuple(each.trigger() for each in parsed if each.usable)
