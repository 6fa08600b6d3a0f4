"""What a trigger is, and what it finds."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Edge = Literal["appear", "disappear"]
FiresOn = Literal["appear", "disappear", "both"]

ACTION_KINDS = (
    *("log", "popup", "tts", "notify", "sound", "send_keys", "answer"),
    *("broadcast", "webhook", "script", "channel", "set", "enable", "disable"),
)
SOUNDS = ("success", "error", "notification", "done")
CHANNELS = ("all", "telegram", "slack", "imessage")
SCOPES = ("all", "session", "pane")
PROMPT_KINDS = ("question", "permission", "plan", "trust")
# Each event, with the names that its templates can use as groups.
EVENTS = {
    "finished": ("summary",),
    "blocked": ("question", "duration"),
    "silent": ("duration",),
    "died": (),
}


@dataclass(frozen=True)
class Action:
    kind: str
    template: str | None = None
    title: str = "AgentWire"
    body: str | None = None
    sound: str | None = None
    keys: str = ""
    target: str | None = None  # the pane that `keys` go to, if not the one that matched
    choice: str = ""  # allow, deny, or an option's label
    delay: float = 0.0  # seconds, like `timeout`
    type: str = "custom"
    data: str | None = None
    url: str = field(default="", repr=False)
    payload: str | None = None  # a `body` that is a map: JSON whose strings are templates
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    timeout: float | None = None
    retries: int = 3
    command: tuple[str, ...] = ()
    channel: str | None = None  # None for all of them
    variable: str = ""
    value: str | None = None
    trigger: tuple[str, ...] = ()  # those to enable or disable
    scope: str = "all"


@dataclass(frozen=True)
class Examples:
    """Lines that the pattern must and must not match."""

    match: tuple[str, ...] = ()
    no_match: tuple[str, ...] = ()


@dataclass(frozen=True)
class Trigger:
    name: str
    pattern: str  # empty for a trigger on an event or a timer, which no Matcher may be given
    persistent: bool = False
    on: FiresOn = "appear"
    actions: tuple[Action, ...] = (Action("tts"),)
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

    @property
    def may_answer(self) -> bool:
        """Whether its hit can be in a prompt."""
        return bool(self.pattern) or self.event == "blocked"

    @property
    def pops_up(self) -> bool:
        return any(action.kind == "popup" for action in self.actions)


def all_versions(triggers: Iterable[Trigger], rooms: Mapping[str, Iterable[Trigger]]) -> Iterator[Trigger]:
    """The global triggers, and each room's."""
    yield from triggers
    for room in rooms.values():
        yield from room


def enabled_by_actions(triggers: Iterable[Trigger]) -> frozenset[str]:
    """The names that an `enable` action gives. Those are searched for even while they are off."""
    return frozenset(
        name
        for each in triggers
        for action in each.actions
        if action.kind == "enable"
        for name in action.trigger
    )


class Match(NamedTuple):
    trigger: Trigger
    line_index: int
    line: str
    start: int  # within `line`, like `end`
    end: int
    text: str
    groups: tuple[str | None, ...]
    named: dict[str, str | None]
