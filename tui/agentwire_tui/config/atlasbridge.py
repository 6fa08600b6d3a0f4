"""AtlasBridge's config.toml, with its overrides from the environment."""

import os
import sys
from pathlib import Path

from agentwire_tui.base.paths import xdg_folder
from agentwire_tui.configfile.problem import BadValue, Location, Problem
from agentwire_tui.configfile.toml_tree import read_toml
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode, SchemaReader

Sections = dict[str, dict[str, ConfigEntry]]

BOT_KEYS = {"telegram": ("bot_token", "allowed_users"), "slack": ("bot_token", "app_token", "allowed_users")}
STREAMING_KEYS = (
    *("batch_interval_s", "max_output_chars", "max_messages_per_minute"),
    *("min_meaningful_chars", "edit_last_message", "redact_secrets"),
)
_PREFIXES = ("AEGIS", "ATLASBRIDGE")  # the later one wins


def usual_path() -> Path:
    if named := os.environ.get("ATLASBRIDGE_CONFIG") or os.environ.get("AEGIS_CONFIG"):
        return _expanded(named).absolute()
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support/atlasbridge/config.toml"
    return xdg_folder("XDG_CONFIG_HOME", ".config") / "atlasbridge/config.toml"


def chosen_path(switch: ConfigNode) -> Path | None:
    """`tui.atlasbridge` is a flag or a path."""
    try:
        return usual_path() if switch.flag() else None
    except BadValue:
        folder = Path() if switch.location.line is None else Path(switch.location.file).parent
        return (folder / _expanded(switch.text())).absolute()


def read_sections(path: Path, problems: list[Problem]) -> Sections:
    from_environment = {name: _overrides(name, keys) for name, keys in BOT_KEYS.items()}
    root = read_toml(path, not any(from_environment.values()), problems)
    known = {**BOT_KEYS, "streaming": STREAMING_KEYS}
    tables = SchemaReader(problems).keys(
        ConfigEntry("the file", root.location, root), tuple(known), shared=True
    )
    return {
        name: SchemaReader(problems, name).keys(tables.get(name), keys, shared=name != "streaming")
        | from_environment.get(name, {})
        for name, keys in known.items()
    }


def _overrides(section: str, keys: tuple[str, ...]) -> dict[str, ConfigEntry]:
    found = {}
    for prefix in _PREFIXES:
        for key in keys:
            name = f"{prefix}_{section}_{key}".upper()
            if value := os.environ.get(name):
                found[key] = ConfigEntry(key, Location(f"${name}"), ConfigNode(Location(f"${name}"), value))
    return found


def _expanded(path: str) -> Path:
    return Path.home() / path[2:] if path.startswith("~/") else Path(path)
