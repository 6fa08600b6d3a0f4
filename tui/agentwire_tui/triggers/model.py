"""Defines what a trigger is, and what it finds."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import ClassVar, Literal, NamedTuple, get_args

from agentwire_tui.triggers.text_origin import PLAIN, LineKind, TextOrigin

Edge = Literal["appear", "disappear"]
FiresOn = Literal["appear", "disappear", "both"]
Mode = Literal["transient", "block", "persistent"]
MODES: tuple[Mode, ...] = get_args(Mode)

PROMPT_KINDS = ("question", "permission", "plan", "trust", "confirm", "text", "secret", "menu")
# Each event, with the names that its templates can use as groups.
EVENTS = {
    "finished": ("summary",),
    "blocked": ("question", "duration"),
    "silent": ("duration",),
    "died": (),
    "limit_reset": (),
}


class TriggerAction:
    """What matching needs to know of an action. `actions/action.py` has the rest."""

    kind: ClassVar[str]  # its name in the config
    acts_outside: ClassVar[bool] = False  # it types, runs a program or posts, or may lead to that

    @property
    def switches_on(self) -> tuple[str, ...]:
        """The names of the triggers that it enables."""
        return ()


@dataclass(frozen=True)
class Examples:
    """Lines that the pattern must and must not match."""

    match: tuple[str, ...] = ()
    no_match: tuple[str, ...] = ()


@dataclass(frozen=True)
class Trigger:
    """One trigger, as it runs. docs/reference/triggers.md explains the fields."""

    name: str
    pattern: str  # empty for a trigger on an event or a timer, which no Matcher may be given
    mode: Mode = "transient"
    on: FiresOn = "appear"
    actions: tuple[TriggerAction, ...] = ()
    enabled: bool = True
    sessions: tuple[str, ...] = ()  # globs; none means every session
    cooldown: float = 0.0  # seconds, like `after` and `every`
    builtin: bool = False
    event: str | None = None
    after: float = 0.0  # how long a pane has been blocked or silent
    prompts: tuple[str, ...] = ()  # the kinds that count as blocked; none means all
    if_command: str = ""  # a regex that the prompt's whole command must match
    every: float = 0.0
    examples: Examples = Examples()
    kinds: tuple[LineKind, ...] = ()  # its `in` key
    windows: tuple[str, ...] = ()  # these three are globs, like `sessions`; see `PaneIdentity`
    agents: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    folders_as_written: tuple[str, ...] = ()  # for a host, where `~` and symbolic links lead elsewhere
    hosts: tuple[str, ...] = ()  # globs; none means every host

    @property
    def persistent(self) -> bool:
        return self.mode == "persistent"

    def sees(self, origin: TextOrigin) -> bool:
        """Whether it fires on a line of this origin."""
        if self.persistent:
            return origin.source == "screen"
        if self.kinds:
            return origin.kind in self.kinds
        if self.builtin and origin.from_agent and origin.kind == "output":
            return False  # a `say` there is in a file that the agent has read
        return origin.source == "screen" or not any(action.acts_outside for action in self.actions)

    @property
    def picks_panes(self) -> bool:
        """Whether it runs in only some panes of a session."""
        return bool(self.windows or self.agents or self.folders)

    @property
    def runs_everywhere(self) -> bool:
        return not (self.sessions or self.hosts or self.picks_panes)

    def runs_on(self, host: str) -> bool:
        """Whether its `hosts` let it run on this host, which is `local` for the engine's own server."""
        return any(fnmatchcase(host.lower(), glob.lower()) for glob in self.hosts or ("*",))

    @property
    def may_answer(self) -> bool:
        """Whether its hit can be in a prompt."""
        return bool(self.pattern) or self.event == "blocked"

    @property
    def pops_up(self) -> bool:
        return any(action.kind == "popup" for action in self.actions)


def all_versions(triggers: Iterable[Trigger], rooms: Mapping[str, Iterable[Trigger]]) -> Iterator[Trigger]:
    """Yields the global triggers, and each room's."""
    yield from triggers
    for room in rooms.values():
        yield from room


def enabled_by_actions(triggers: Iterable[Trigger]) -> frozenset[str]:
    """Returns the names that an `enable` action gives. Those are searched for even while they are off."""
    return frozenset(name for each in triggers for action in each.actions for name in action.switches_on)


class Match(NamedTuple):
    """One match of a trigger in a line."""

    trigger: Trigger
    line_index: int
    line: str
    start: int  # within `line`, like `end`
    end: int
    text: str
    groups: tuple[str | None, ...]
    named: dict[str, str | None]
    origin: TextOrigin = PLAIN
