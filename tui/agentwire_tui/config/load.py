"""Loads config.yaml, its overrides from the environment, and rooms.json."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from agentwire_tui.config.environment import with_overrides
from agentwire_tui.config.files import read_json, read_yaml
from agentwire_tui.config.problem import BadValue, Problem
from agentwire_tui.config.read_settings import read_settings
from agentwire_tui.config.read_trigger import Draft, read_trigger
from agentwire_tui.config.settings import Settings
from agentwire_tui.config.tree import Entry, Reader
from agentwire_tui.triggers.builtins import BUILTINS
from agentwire_tui.triggers.model import Trigger

__all__ = ["Config", "Problem", "load_config"]


@dataclass(frozen=True)
class Config:
    path: Path
    rooms_path: Path
    settings: Settings
    triggers: tuple[Trigger, ...]  # the global ones: built-ins first, disabled ones too
    rooms: dict[str, tuple[Trigger, ...]]  # what each room overrides or adds, already merged
    problems: list[Problem]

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

    def triggers_for(self, session: str) -> tuple[Trigger, ...]:
        """The triggers that run in a session."""
        room = self.rooms.get(session) or self.rooms.get(_as_tmux_names_it(session), ())
        merged = {trigger.name: trigger for trigger in (*self.triggers, *room)}
        return tuple(
            trigger
            for trigger in merged.values()
            if trigger.enabled and any(fnmatchcase(session, glob) for glob in trigger.sessions or ("*",))
        )


def profiles_folder(config: Path) -> Path:
    return config.parent / "profiles"


def load_config(path: Path, must_exist: bool = False) -> Config:
    """Loads whatever is valid. The rest is described in `problems`; bad input never raises."""
    problems: list[Problem] = []
    reader = Reader(problems)
    root = with_overrides(read_yaml(path, must_exist, problems), os.environ)
    top = reader.keys(Entry("the file", root.place, root), ("triggers", "tui", "rooms"), shared=True)
    settings = read_settings(top.get("tui"), problems)
    builtins = {trigger.name: Draft.of_builtin(trigger) for trigger in BUILTINS}
    drafts = builtins | _read_triggers(top.get("triggers"), builtins, reader)
    rooms_path = _rooms_path(path, top.get("rooms"), reader)
    rooms = _read_rooms(rooms_path, drafts, reader)
    in_order = sorted(
        dict.fromkeys(problems), key=lambda problem: (problem.place.file, problem.place.line or 0)
    )
    return Config(path, rooms_path, settings, _usable(drafts.values()), rooms, in_order)


def _read_triggers(section: Entry | None, bases: dict[str, Draft], reader: Reader) -> dict[str, Draft]:
    drafts: dict[str, Draft] = {}
    in_any_case = {name.lower(): base for name, base in bases.items()}
    for name, entry in reader.names(section).items():
        draft = read_trigger(entry, bases.get(name) or in_any_case.get(name.lower()), reader.problems)
        drafts[draft.name] = draft
    return drafts


def _rooms_path(config: Path, section: Entry | None, reader: Reader) -> Path:
    entry = reader.keys(section, ("file",), shared=True).get("file")
    if entry and not entry.node.empty:
        try:
            return config.parent / Path(entry.node.text()).expanduser()
        except BadValue as error:
            reader.note(error.place, f"rooms.file {error.cause}")
        except (RuntimeError, ValueError):
            reader.note(entry.place, "rooms.file names the home folder of an unknown user")
    return config.parent / "rooms.json"


def _read_rooms(path: Path, drafts: dict[str, Draft], reader: Reader) -> dict[str, tuple[Trigger, ...]]:
    root = read_json(path, reader.problems)
    rooms = {}
    for name, room in reader.names(Entry("the file", root.place, root)).items():
        if section := reader.keys(room, ("triggers",), shared=True).get("triggers"):
            rooms[_as_tmux_names_it(name)] = _usable(_read_triggers(section, drafts, reader).values())
    return rooms


def _usable(drafts: Iterable[Draft]) -> tuple[Trigger, ...]:
    return tuple(draft.trigger() for draft in drafts if draft.usable)


def _as_tmux_names_it(room: str) -> str:
    return room.replace(".", "_").replace(":", "_")
