"""Reads `tui.keymap` in Codex's `config.toml`, in which each context maps commands to keys."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from agentwire_tui.agents.keymaps.keymap import AgentAction, KeyBinding, KeymapFormat, PlaceKeys
from agentwire_tui.agents.process import AgentProcess
from agentwire_tui.base.regular_files import read_regular

_DEFAULT_KEYS: Mapping[str, Sequence[str]] = {
    "composer.submit": ["enter"],
    "composer.queue": ["tab"],
    "chat.interrupt_turn": ["esc"],
    "chat.edit_queued_message": ["shift-left"],
    "chat.prompt_stack_back": ["shift-right"],
    "editor.kill_line_start": ["ctrl-u"],
    "editor.kill_line_end": ["ctrl-k"],
    "editor.delete_backward": ["backspace"],
    "editor.delete_forward": ["delete"],
    "list.move_up": ["up"],
    "list.move_down": ["down"],
    "list.accept": ["enter"],
    "list.cancel": ["esc"],
}
_GLOBAL_FALLBACKS = {"global.submit": "composer.submit", "global.queue": "composer.queue"}
_MOST_BYTES = 1_000_000


def _home(process: AgentProcess) -> Path:
    return process.home("CODEX_HOME", ".codex")


def _read(text: str, process: AgentProcess) -> list[KeyBinding]:
    """A command's keys replace its defaults. Each later layer of settings wins over those before it."""
    keys: dict[str, Sequence[str]] = {}
    for layer in _layers(text, process):
        keys |= _keys_in(layer)
    for fallback, command in _GLOBAL_FALLBACKS.items():
        if fallback in keys:
            keys.setdefault(command, keys.pop(fallback))
    return _bindings({**_DEFAULT_KEYS, **keys})


def _bindings(keys: Mapping[str, Sequence[str]]) -> list[KeyBinding]:
    return [KeyBinding(command, command, key) for command, bound in keys.items() for key in bound]


def _layers(text: str, process: AgentProcess) -> Iterator[Mapping[str, Any]]:
    """Yields the user's file, that of `--profile`, those of a trusted project, and each `--config`."""
    yield (user := _parsed(text))
    for name in _values_of(process.arguments, "-p", "--profile"):
        yield _parsed_file(_home(process) / f"{name}.config.toml")
    folder = process.folder.joinpath(*_values_of(process.arguments, "-C", "--cd"))
    folders = [folder, *folder.parents]
    root = next((each for each in folders if (each / ".git").exists()), folder)
    if _table(user, "projects", str(root)).get("trust_level") == "trusted":
        for each in reversed(folders[: folders.index(root) + 1]):
            yield _parsed_file(each / ".codex/config.toml")
    for override in _values_of(process.arguments, "-c", "--config"):
        name, _, value = override.partition("=")
        yield _parsed(override) or _parsed(f"{name} = '{value.strip()}'")


def _values_of(arguments: Sequence[str], short: str, long: str) -> Iterator[str]:
    for before, word in pairwise(arguments):
        if before in (short, long):
            yield word
        elif word.startswith(f"{long}="):
            yield word.partition("=")[2]
        elif word.startswith(short) and word != short:
            yield word.removeprefix(short).removeprefix("=")


def _keys_in(settings: Mapping[str, Any]) -> dict[str, Sequence[str]]:
    keymap = _table(settings, "tui", "keymap")
    return {
        f"{context}.{command}": [
            key for key in (keys if isinstance(keys, list) else [keys]) if isinstance(key, str)
        ]
        for context in keymap
        for command, keys in _table(keymap, context).items()
    }


def _table(settings: Mapping[str, Any], *path: str) -> Mapping[str, Any]:
    for name in path:
        settings = inner if isinstance(inner := settings.get(name), dict) else {}
    return settings


def _parsed(text: str) -> Mapping[str, Any]:
    with suppress(ValueError, RecursionError):
        return tomllib.loads(text)
    return {}


def _parsed_file(path: Path) -> Mapping[str, Any]:
    with suppress(OSError, ValueError):
        return _parsed(read_regular(path, _MOST_BYTES).decode())
    return {}


_ERASING: Mapping[AgentAction, tuple[str, ...]] = {
    "erase_start": ("editor.kill_line_start",),
    "erase_end": ("editor.kill_line_end",),
    "erase_left": ("editor.delete_backward",),
    "erase_right": ("editor.delete_forward",),
}
_IN_A_QUESTION: Mapping[AgentAction, tuple[str, ...]] = {
    "up": ("list.move_up",),
    "down": ("list.move_down",),
    "close": ("chat.prompt_stack_back",),
}

FORMAT = KeymapFormat(
    file=lambda process: _home(process) / "config.toml",
    read=_read,
    defaults=_bindings(_DEFAULT_KEYS),
    places={
        "box": PlaceKeys(
            ("global.", "chat.", "composer.", "editor."),
            {
                **_ERASING,
                "submit": ("composer.submit",),
                "queue": ("composer.queue",),
                "interrupt": ("chat.interrupt_turn",),
                "open": ("chat.edit_queued_message",),
            },
        ),
        "list": PlaceKeys(
            ("list.", "approval.", "chat.prompt_stack_back", "chat.skip_question"),
            {**_IN_A_QUESTION, "choose": ("list.accept",), "interrupt": ("list.cancel",)},
        ),
        "field": PlaceKeys(
            ("composer.", "editor.", "list.move_", "chat.prompt_stack_back", "chat.skip_question"),
            {**_ERASING, **_IN_A_QUESTION, "choose": ("composer.submit",)},
        ),
    },
    reloads=True,  # `/keymap` writes the file, and takes effect at once
)
