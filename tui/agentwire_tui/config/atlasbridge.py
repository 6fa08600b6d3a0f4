"""Finds AtlasBridge's config.toml, and reads its tables with their overrides from the environment."""

import os
import sys
from pathlib import Path
from typing import Annotated

from agentwire_tui.base.paths import xdg_folder
from agentwire_tui.configfile.problem import BadValue, Location, Problem
from agentwire_tui.configfile.schema import Entries, SchemaReader, ValueType
from agentwire_tui.configfile.toml_tree import read_toml
from agentwire_tui.configfile.tree import ConfigNode

# What AtlasBridge's own format holds. Each key means the same as ours of that name.
BOT_KEYS = {"telegram": ("bot_token", "allowed_users"), "slack": ("bot_token", "app_token", "allowed_users")}
_STREAMING_KEYS = (
    *("batch_interval_s", "max_output_chars", "max_messages_per_minute"),
    *("min_meaningful_chars", "edit_last_message", "redact_secrets"),
)
_VARIABLE_PREFIXES = ("AEGIS", "ATLASBRIDGE")  # the later one wins


def usual_path() -> Path:
    """Returns where AtlasBridge itself would look for its config."""
    if named := os.environ.get("ATLASBRIDGE_CONFIG") or os.environ.get("AEGIS_CONFIG"):
        return _expand_home(named).absolute()
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support/atlasbridge/config.toml"
    return xdg_folder("XDG_CONFIG_HOME", ".config") / "atlasbridge/config.toml"


def _read_flag_or_path(node: ConfigNode) -> Path | None:
    """Reads `tui.atlasbridge`. A relative path starts from the folder of the file that holds it."""
    if node.empty:
        return None
    try:
        return usual_path() if node.flag() else None
    except BadValue:
        is_from_variable = node.location.line is None
        folder = Path() if is_from_variable else Path(node.location.file).parent
        return (folder / _expand_home(node.text())).absolute()


AtlasBridgeFile = Annotated[Path | None, ValueType("flag or path", _read_flag_or_path)]


def read_tables(path: Path, problems: list[Problem]) -> dict[str, Entries]:
    """Returns the entries of each bot's table and of `streaming`. Variables alone need no file."""
    from_environment = {table: _read_variables(table, keys) for table, keys in BOT_KEYS.items()}
    root = read_toml(path, must_exist=not any(from_environment.values()), problems=problems)
    reader = SchemaReader(problems)
    given = reader.keys(root.as_entry(), (*BOT_KEYS, "streaming"), shared=True)
    tables = {
        table: reader.within(table).keys(given.get(table), keys, shared=True) | from_environment[table]
        for table, keys in BOT_KEYS.items()
    }
    tables["streaming"] = reader.within("streaming").keys(given.get("streaming"), _STREAMING_KEYS)
    return tables


def _read_variables(table: str, keys: tuple[str, ...]) -> Entries:
    found = {}
    for prefix in _VARIABLE_PREFIXES:
        for key in keys:
            name = f"{prefix}_{table}_{key}".upper()
            if value := os.environ.get(name):
                found[key] = ConfigNode(Location(f"${name}"), value).as_entry(key)
    return found


def _expand_home(path: str) -> Path:
    return Path.home() / path[2:] if path.startswith("~/") else Path(path)
