"""What `set`, `enable` and `disable` have done: everywhere, in one session or in one pane."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from agentwire_tui.triggers.templates import CannotRun

T = TypeVar("T")


class HitScope(NamedTuple):
    session: str = ""
    recording: str = ""
    label: str = ""  # only to show

    def holds(self, other: "HitScope") -> bool:
        if self.recording:
            return self.recording == other.recording
        return self.session in ("", other.session)

    def widened(self, scope: str) -> "HitScope":
        if scope != "all" and not self.recording:
            raise CannotRun(f"scope: {scope} needs a pane, and a timer with no sessions has none")
        return {"all": HitScope(), "session": HitScope(self.session, label=self.session), "pane": self}[scope]


class ScopedValues(Generic[T]):
    """Values by name. The latest one whose scope holds a place is the one that counts there."""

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
        """Whether anything went."""
        before = self.entries
        kept = {name: [each for each in before[name] if not is_over(name, each[0])] for name in before}
        self.entries = {name: entries for name, entries in kept.items() if entries}
        return self.entries != before
