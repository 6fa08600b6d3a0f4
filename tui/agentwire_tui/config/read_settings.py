"""Reads the `tui:` section. A bad value is reported and keeps its default."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

from agentwire_tui.config import automation, away, chat, looks, steering
from agentwire_tui.config.problem import BadValue, Problem
from agentwire_tui.config.read_aliases import read_shorthand
from agentwire_tui.config.settings import EDITORS_AND_PAGERS, MEGABYTE, Settings
from agentwire_tui.config.tree import Entry, Node, Reader


def _command(node: Node) -> tuple[str, ...] | None:
    try:
        words = node.texts() if node.scalar is None else tuple(shlex.split(node.scalar))
    except ValueError as error:
        raise BadValue(node.place, f"is not a valid command line: {str(error).lower()}") from None
    if any("\0" in word for word in words):
        raise BadValue(node.place, "holds a NUL character")
    if words and words[0].startswith("~/"):
        return (str(Path.home() / words[0][2:]), *words[1:])
    return words or None


# For each key, the field of Settings that it sets and how to read it.
Keys = dict[str, tuple[str, Callable[[Node], object]]]
_TOP: Keys = {
    "max_hits": ("max_hits", lambda node: int(node.number(1, 10_000_000))),
    **{key: (key, _command) for key in ("tts_command", "sound_command", "notify_command")},
    **{key: (key, Node.flag) for key in ("speak_questions", "auto_popup", "desktop_notifications")},
}
_SECTIONS: dict[str, Keys] = {
    "ignore": {"sessions": ("ignore_sessions", Node.texts), "commands": ("ignore_commands", Node.texts)},
    "recording": {
        "enabled": ("recording_enabled", Node.flag),
        "max_mb": ("recording_max_bytes", lambda node: int(node.number(1, 1_000_000) * MEGABYTE)),
        "exclude": ("unrecorded_sessions", Node.texts),
    },
}
# What a section means when it is given a plain value instead of a map.
_SHORTHANDS: dict[str, Callable[[Node], dict[str, object]]] = {
    "ignore": lambda node: {
        "ignore_sessions": node.texts(),
        "ignore_commands": EDITORS_AND_PAGERS + node.texts(),
    },
    "recording": lambda node: {"recording_enabled": node.flag()},
}
# The fields of Settings that a module of their own reads.
_FEATURES = {"automation": automation, "away": away, "chat": chat, "looks": looks, "steering": steering}


def read_settings(section: Entry | None, problems: list[Problem]) -> Settings:
    reader = Reader(problems, "tui")
    feature_keys = [key for feature in _FEATURES.values() for key in feature.KEYS]
    given = reader.keys(section, (*_SECTIONS, *_TOP, "aliases", "variables", *feature_keys))
    shorthand = read_shorthand(given.pop("aliases", None), given.pop("variables", None), problems)
    values: dict[str, Any] = {"shorthand": shorthand}
    for field, feature in _FEATURES.items():
        values[field] = feature.read({key: given.pop(key) for key in feature.KEYS if key in given}, problems)
    for key, entry in given.items():
        if key in _TOP:
            values |= _read_value(reader, entry, _TOP[key])
        elif entry.node.entries is not None:
            inner = Reader(problems, f"tui.{key}")
            for inner_key, inner_entry in inner.keys(entry, tuple(_SECTIONS[key])).items():
                values |= _read_value(inner, inner_entry, _SECTIONS[key][inner_key])
        elif not entry.node.empty:
            try:
                values |= _SHORTHANDS[key](entry.node)
            except BadValue as error:
                reader.note(error.place, f"{key} {error.cause}")
    return Settings(**values)


def _read_value(reader: Reader, entry: Entry, how: tuple[str, Callable[[Node], object]]) -> dict[str, object]:
    field, read = how
    try:
        return {field: read(entry.node)}
    except BadValue as error:
        reader.note(error.place, f"{entry.key} {error.cause}")
        return {}
