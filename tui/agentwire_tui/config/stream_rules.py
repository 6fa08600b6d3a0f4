"""Settings of stream rules and plans."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any, get_args

from agentwire_tui.config.rule_settings import ContextMode, InterruptMode, RepeatMode, RuleSettings
from agentwire_tui.configfile.problem import BadValue, Problem, quoted, suggestion
from agentwire_tui.configfile.tree import Entry, Node, Reader, spelling

KEYS: tuple[str, ...] = ("ttsr", "plans")  # under `tui:`

Layer = dict[str, Any]  # the fields of RuleSettings that one file sets


@dataclass(frozen=True)
class SteeringSettings:
    ttsr: Layer = field(default_factory=dict, hash=False)
    plans: bool = True


def read(given: dict[str, Entry], problems: list[Problem]) -> SteeringSettings:
    plans = Reader(problems, "tui").values(given, {"plans": Node.flag}).get("plans", True)
    return SteeringSettings(read_ttsr(given.get("ttsr"), Reader(problems, "tui.ttsr")), plans)


def bare(key: str) -> str:
    """`repeatMode`, `repeat_mode` and `repeat-mode` are one key."""
    return spelling(key).replace("_", "")


def one_of(words: Any, node: Node) -> Any:
    """`words` is a Literal type."""
    known = {bare(word): word for word in get_args(words)}
    if bare(text := node.text()) not in known:
        raise BadValue(node.place, f"cannot be {quoted(text)}; {suggestion(text, known.values())}")
    return known[bare(text)]


_SETTINGS: dict[str, tuple[str, Callable[[Node], object]]] = {
    "enabled": ("enabled", Node.flag),
    "contextMode": ("context_mode", lambda node: one_of(ContextMode, node)),
    "interruptMode": ("interrupt_mode", lambda node: one_of(InterruptMode, node)),
    "repeatMode": ("repeat_mode", lambda node: one_of(RepeatMode, node)),
    "repeatGap": ("repeat_gap", lambda node: node.whole(1, 1_000_000)),
    "maxRetriesPerRule": ("max_retries", lambda node: node.whole(1, 10)),
}
_BY_BARE_KEY = {bare(key): how for key, how in _SETTINGS.items()}


def read_ttsr(entry: Entry | None, reader: Reader) -> Layer:
    """A bad value is reported and left out."""
    if entry is None or entry.node.empty:
        return {}
    if entry.node.entries is None:
        try:
            return asdict(RuleSettings(enabled=entry.node.flag()))
        except BadValue as error:
            reader.note(error.place, f"{error.cause}; it may also be a map of settings")
            return {}
    layer = {}
    for key, child in reader.names(entry).items():
        if bare(key) not in _BY_BARE_KEY:
            reader.note(child.place, f"unknown key {quoted(key)}; {suggestion(key, _SETTINGS)}")
            continue
        name, read_value = _BY_BARE_KEY[bare(key)]
        try:
            layer[name] = read_value(child.node)
        except BadValue as error:
            reader.note(error.place, f"{key} {error.cause}")
    return layer
