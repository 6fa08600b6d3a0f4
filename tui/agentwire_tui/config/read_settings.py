"""Reads the `tui:` section. A bad value is reported and keeps its default."""

from collections.abc import Callable
from typing import Any

from agentwire_tui.config import away, chat, looks, portal, stream_rules
from agentwire_tui.config.read_aliases import read_shorthand
from agentwire_tui.config.settings import EDITORS_AND_PAGERS, MEGABYTE, Settings
from agentwire_tui.configfile.problem import Problem
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode, Readers, SchemaReader

_TOP: Readers = {
    "max_hits": lambda node: int(node.number(1, 10_000_000)),
    **dict.fromkeys(("tts_command", "sound_command", "notify_command"), ConfigNode.command),
    **dict.fromkeys(("speak_questions", "auto_popup", "desktop_notifications"), ConfigNode.flag),
}
# For each key, the field of Settings that it sets and how to read it.
_SECTIONS: dict[str, dict[str, tuple[str, Callable[[ConfigNode], object]]]] = {
    "ignore": {
        "sessions": ("ignore_sessions", ConfigNode.texts),
        "commands": ("ignore_commands", ConfigNode.texts),
    },
    "recording": {
        "enabled": ("recording_enabled", ConfigNode.flag),
        "max_mb": ("recording_max_bytes", lambda node: int(node.number(1, 1_000_000) * MEGABYTE)),
        "exclude": ("unrecorded_sessions", ConfigNode.texts),
    },
}
# What a section means when it is given a plain value instead of a map.
_SHORTHANDS: Readers = {
    "ignore": lambda node: {
        "ignore_sessions": node.texts(),
        "ignore_commands": EDITORS_AND_PAGERS + node.texts(),
    },
    "recording": lambda node: {"recording_enabled": node.flag()},
}
# The fields of Settings that a module of their own reads.
_FEATURES = {"automation": portal, "away": away, "chat": chat, "looks": looks, "steering": stream_rules}


def read_settings(section: ConfigEntry | None, problems: list[Problem]) -> Settings:
    reader = SchemaReader(problems, "tui")
    feature_keys = [key for feature in _FEATURES.values() for key in feature.KEYS]
    given = reader.keys(section, (*_SECTIONS, *_TOP, "aliases", "variables", *feature_keys))
    shorthand = read_shorthand(given.pop("aliases", None), given.pop("variables", None), problems)
    values: dict[str, Any] = {"shorthand": shorthand}
    for field, feature in _FEATURES.items():
        values[field] = feature.read({key: given.pop(key) for key in feature.KEYS if key in given}, problems)
    values |= reader.values(given, _TOP)
    for name, keys in _SECTIONS.items():
        if (entry := given.get(name)) is None or entry.node.empty:
            continue
        if entry.node.entries is None:
            values |= reader.values({name: entry}, _SHORTHANDS).get(name, {})
        else:
            inner = SchemaReader(problems, f"tui.{name}")
            by_field = {keys[key][0]: child for key, child in inner.keys(entry, tuple(keys)).items()}
            values |= inner.values(by_field, dict(keys.values()))
    return Settings(**values)
