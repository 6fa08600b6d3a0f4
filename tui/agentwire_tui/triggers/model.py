"""What a trigger is, and what it finds."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Edge = Literal["appear", "disappear"]
FiresOn = Literal["appear", "disappear", "both"]

ACTION_KINDS = ("log", "popup", "tts", "notify", "sound", "send_keys")
SOUNDS = ("success", "error", "notification", "done")


@dataclass(frozen=True)
class Action:
    kind: str
    template: str | None = None
    title: str = "AgentWire"
    body: str | None = None
    sound: str | None = None
    keys: str = ""
    target: str | None = None  # the pane that `keys` go to, if not the one that matched


@dataclass(frozen=True)
class Trigger:
    name: str
    pattern: str
    persistent: bool = False
    on: FiresOn = "appear"
    actions: tuple[Action, ...] = (Action("tts"),)
    enabled: bool = True
    sessions: tuple[str, ...] = ()  # globs; none means every session
    cooldown: float = 0.0  # seconds
    builtin: bool = False

    @property
    def pops_up(self) -> bool:
        return any(action.kind == "popup" for action in self.actions)


class Match(NamedTuple):
    trigger: Trigger
    line_index: int
    line: str
    start: int  # within `line`, like `end`
    end: int
    text: str
    groups: tuple[str | None, ...]
    named: dict[str, str | None]
