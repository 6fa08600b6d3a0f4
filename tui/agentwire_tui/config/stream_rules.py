"""Settings of stream rules and plans."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any, get_args

from agentwire_tui.config.rule_settings import ContextMode, InterruptMode, RepeatMode, RuleSettings
from agentwire_tui.configfile.problem import BadValue, Problem, quoted, suggestion
from agentwire_tui.configfile.tree import ConfigEntry, ConfigNode, SchemaReader, spelling

KEYS: tuple[str, ...] = ("ttsr", "plans")  # under `tui:`

RuleSettingsLayer = dict[str, Any]  # the fields of RuleSettings that one file sets


@dataclass(frozen=True)
class SteeringSettings:
    ttsr: RuleSettingsLayer = field(default_factory=dict, hash=False)
    plans: bool = True


def read(given: dict[str, ConfigEntry], problems: list[Problem]) -> SteeringSettings:
    plans = SchemaReader(problems, "tui").values(given, {"plans": ConfigNode.flag}).get("plans", True)
    return SteeringSettings(read_ttsr(given.get("ttsr"), SchemaReader(problems, "tui.ttsr")), plans)


def bare_key(key: str) -> str:
    """`repeatMode`, `repeat_mode` and `repeat-mode` are one key."""
    return spelling(key).replace("_", "")


def one_of(words: Any, node: ConfigNode) -> Any:
    """`words` is a Literal type."""
    known = {bare_key(word): word for word in get_args(words)}
    if bare_key(text := node.text()) not in known:
        raise BadValue(node.location, f"cannot be {quoted(text)}; {suggestion(text, known.values())}")
    return known[bare_key(text)]


_SETTINGS: dict[str, tuple[str, Callable[[ConfigNode], object]]] = {
    "enabled": ("enabled", ConfigNode.flag),
    "contextMode": ("context_mode", lambda node: one_of(ContextMode, node)),
    "interruptMode": ("interrupt_mode", lambda node: one_of(InterruptMode, node)),
    "repeatMode": ("repeat_mode", lambda node: one_of(RepeatMode, node)),
    "repeatGap": ("repeat_gap", lambda node: node.whole(1, 1_000_000)),
    "maxRetriesPerRule": ("max_retries", lambda node: node.whole(1, 10)),
}
_BY_BARE_KEY = {bare_key(key): how for key, how in _SETTINGS.items()}


def read_ttsr(entry: ConfigEntry | None, reader: SchemaReader) -> RuleSettingsLayer:
    """A bad value is reported and left out."""
    if entry is None or entry.node.empty:
        return {}
    if entry.node.entries is None:
        try:
            return asdict(RuleSettings(enabled=entry.node.flag()))
        except BadValue as error:
            reader.note(error.location, f"{error.cause}; it may also be a map of settings")
            return {}
    layer = {}
    for key, child in reader.names(entry).items():
        if bare_key(key) not in _BY_BARE_KEY:
            reader.note(child.location, f"unknown key {quoted(key)}; {suggestion(key, _SETTINGS)}")
            continue
        name, read_value = _BY_BARE_KEY[bare_key(key)]
        try:
            layer[name] = read_value(child.node)
        except BadValue as error:
            reader.note(error.location, f"{key} {error.cause}")
    return layer
