"""Holds an agent's key bindings, and picks the key that performs an action and nothing else."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from agentwire_tui.agents.keymaps.key_names import Keys, is_text, tmux_keys
from agentwire_tui.agents.process import AgentProcess

# What has the keys: the input box, a list of options, a multi-select, or a dialog's free-text row.
KeyPlace = Literal["box", "list", "ticks", "field"]
AgentAction = Literal[
    "submit",
    "queue",
    "interrupt",
    "stash",
    "open",
    "close",
    "up",
    "down",
    "choose",
    "tick",
    "next_tab",
    "previous_tab",
    "erase_start",
    "erase_end",
    "erase_left",
    "erase_right",
]
# The action of each key that means the same in every agent, until it is remapped.
USUAL_ACTIONS: Mapping[str, AgentAction] = {
    "Up": "up",
    "Down": "down",
    "Enter": "choose",
    "Space": "tick",
    "Right": "next_tab",
    "Left": "previous_tab",
    "C-u": "erase_start",
    "C-k": "erase_end",
    "BSpace": "erase_left",
    "DC": "erase_right",
}


class NoKey(Exception):
    """No key is known to perform the action. The message says why, as a clause about the agent's files."""


class KeyBinding(NamedTuple):
    """One key of one of the agent's commands."""

    scope: str  # where it counts, by the agent's name for that
    command: str | None  # None if the key is switched off
    key: str  # as `tmux_keys` reads it


class PlaceKeys(NamedTuple):
    """Which bindings count in one place."""

    scopes: tuple[str, ...]  # each is the start of a scope's name
    # The agent's commands for each action, best first. Any other action has a fixed key.
    commands: Mapping[AgentAction, tuple[str, ...]]


@dataclass(frozen=True)
class KeymapFormat:
    """Where one agent keeps its key bindings, and what they mean."""

    file: Callable[[AgentProcess], Path]
    # Returns the bindings in force, given the file's text: the defaults with the user's changes.
    read: Callable[[str, AgentProcess], Sequence[KeyBinding]]
    # Those of the commands in `places`, and any other that would win over them.
    defaults: Sequence[KeyBinding]
    places: Mapping[KeyPlace, PlaceKeys]
    reloads: bool  # a running agent follows changes to the file


@dataclass(frozen=True)
class Keymap:
    """The keys of one running agent. With no arguments, every action has its usual key."""

    format: KeymapFormat | None = None
    bindings: Sequence[KeyBinding] = ()
    file: str = ""
    is_stale: bool = False  # the file has changed since the agent read it
    hinted: Mapping[AgentAction, str] = field(default_factory=dict)  # the keys that the screen names

    def keys(self, place: KeyPlace, usual: str, action: AgentAction | None = None) -> Keys:
        """Returns what to press for the action whose key is `usual` by default. Raises `NoKey`."""
        action = action or USUAL_ACTIONS.get(usual)
        if action and action in self.hinted and place != "field":  # whose hints are for the list round it
            return self._hinted_keys(place, action)
        if self.format is None or place not in self.format.places:
            return (usual,)
        scopes, all_commands = self.format.places[place]
        commands = all_commands.get(action, ()) if action else ()
        bindings = [binding for binding in self.bindings if binding.scope.startswith(scopes)]
        defaults = {binding for binding in self.format.defaults if binding.scope.startswith(scopes)}
        is_changed = any(change.command in commands for change in defaults.symmetric_difference(bindings))
        if not is_changed and not any(_collides((usual,), added) for added in set(bindings) - defaults):
            return (usual,)

        def is_free(keys: Keys, is_default: bool) -> bool:
            rivals = (other for other in bindings if not (is_default and other in defaults))
            return not any(other.command not in commands and _collides(keys, other) for other in rivals)

        own = [binding for command in commands for binding in bindings if binding.command == command]
        usable = [
            keys
            for binding in own
            if (keys := tmux_keys(binding.key)) and is_free(keys, binding in defaults) and _suits(place, keys)
        ]
        if (usual,) in usable:
            return (usual,)
        if self.is_stale:
            raise NoKey(f"{self.file} has changed since the agent read it, so its keys are unknown")
        if usable:
            return usable[0]
        if not commands:
            raise NoKey(f"{self.file} gives {usual} another meaning")
        raise NoKey(f"{self.file} leaves {commands[0]} no key{' that can be used' if own else ''}")

    def _hinted_keys(self, place: KeyPlace, action: AgentAction) -> Keys:
        keys = tmux_keys(self.hinted[action])
        if keys and _suits(place, keys):
            return keys
        raise NoKey(f"the key that the agent shows for {action} cannot be sent")


def _suits(place: KeyPlace, keys: Keys) -> bool:
    return place in ("list", "ticks") or not is_text(keys[0])


def _collides(keys: Keys, binding: KeyBinding) -> bool:
    """Whether the binding has these keys, their start, or a chord that starts with them."""
    other = tmux_keys(binding.key)
    return other is not None and keys[: len(other)] == other[: len(keys)]
