"""Keeps what `set`, `enable` and `disable` have done: everywhere, in one session or in one pane."""

from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

from agentwire_tui.actions.keys import ValueReader, action_key
from agentwire_tui.configfile.tree import ConfigNode
from agentwire_tui.triggers.templates import CannotRun, MatchOrigin

T = TypeVar("T")
# The values of the key `scope`, each with its words in a preview.
SCOPES = {"all": "everywhere", "session": "in this session", "pane": "in this pane"}


def scope_key() -> Any:
    """Declares the key `scope` of an action."""
    help = "Everywhere, or only where the hit was."
    return action_key("all", "Scope", help, type="choice", choices=tuple(SCOPES), read=_read_scope)


def _read_scope(reader: ValueReader, node: ConfigNode) -> str:
    return reader.choice(node, SCOPES)


class HitScope(NamedTuple):
    """One pane, or one session if it has no recording, or everywhere if it has no session either."""

    session: str = ""
    recording: str = ""
    label: str = ""  # only to show

    @classmethod
    def of(cls, origin: MatchOrigin) -> "HitScope":
        return cls(origin.session, origin.recording, origin.label)

    def holds(self, other: "HitScope") -> bool:
        """Whether the other scope lies within this one."""
        if self.recording:
            return self.recording == other.recording
        return self.session in ("", other.session)

    def widened(self, scope: str) -> "HitScope":
        """Returns this pane, its session or everywhere, as the key `scope` says."""
        if scope != "all" and not self.recording:
            raise CannotRun(f"scope: {scope} needs a pane, and a timer with no sessions has none")
        return {"all": HitScope(), "session": HitScope(self.session, label=self.session), "pane": self}[scope]


class ScopedValues(Generic[T]):
    """Holds values by name. In any place, the latest one whose scope holds that place counts."""

    def __init__(self) -> None:
        self.entries: dict[str, list[tuple[HitScope, T]]] = {}  # the latest first

    def put(self, name: str, scope: HitScope, value: T) -> None:
        others = [entry for entry in self.entries.get(name, ()) if not scope.holds(entry[0])]
        self.entries[name] = [(scope, value), *others]

    def get(self, name: str, place: HitScope) -> T | None:
        return next((value for scope, value in self.entries.get(name, ()) if scope.holds(place)), None)

    def seen_from(self, place: HitScope) -> dict[str, T]:
        return {name: value for name in self.entries if (value := self.get(name, place)) is not None}

    def drop(self, is_over: Callable[[str, HitScope], bool]) -> bool:
        """Removes the values for which `is_over` holds, and returns whether there were any."""
        before = self.entries
        kept = {name: [each for each in before[name] if not is_over(name, each[0])] for name in before}
        self.entries = {name: entries for name, entries in kept.items() if entries}
        return self.entries != before
