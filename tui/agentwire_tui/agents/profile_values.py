"""Reads the kinds of value that only profiles have: regexes and key names."""

from pathlib import Path
from typing import Annotated

import regex

from agentwire_tui.agents.pattern import SafePattern
from agentwire_tui.configfile.problem import BadValue
from agentwire_tui.configfile.schema import ValueType
from agentwire_tui.configfile.tree import ConfigNode

BUNDLED_FOLDER = Path(__file__).with_name("profiles")
_KEY_NAME = regex.compile(
    r"(?:[CMS]-)*(?:[!-~]|F\d\d?|Up|Down|Left|Right|Enter|Escape|Space|B?Tab|BSpace|Home|End|[DI]C|[NP]Page)"
)


def _read_text(node: ConfigNode) -> str:
    if node.scalar is None and not node.empty:
        raise BadValue(node.location, "must be a single value; put a regex in single quotes")
    return node.scalar or ""


def _read_regex(node: ConfigNode) -> SafePattern:
    """Compiles a regex. Only a user's own get a time limit, which would slow the bundled ones down."""
    file, line = node.location
    try:
        return SafePattern(_read_text(node), f"{file}:{line}", trusted=file.startswith(f"{BUNDLED_FOLDER}/"))
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        raise BadValue(node.location, f"is not a valid regex: {error}") from None


def _read_key_name(node: ConfigNode) -> str:
    if not _KEY_NAME.fullmatch(name := _read_text(node)):
        raise BadValue(node.location, "must be a tmux key name, such as Escape or C-c")
    return name


OptionalText = Annotated[str, ValueType("text", _read_text)]
Regex = Annotated[SafePattern, ValueType("regex", _read_regex)]
KeyName = Annotated[str, ValueType("key", _read_key_name)]
