"""Automation's events and replies.

| Request | Fields | Reply |
|---|---|---|
| `typing` | `mode`, to change it; `resume` ends a pause, else a dry run | `mode` |
| `keystrokes` | `limit` (200) | `keystrokes`, oldest first |
| `variables` | `target`, optional | `variables`, and `values`: what each name gives in that pane |
| `try_trigger` | `name`, `fields`, `line`, and `target` for its pane | `outcomes`, one for each action |
"""

from typing import Literal, TypedDict

TypingMode = Literal["on", "paused", "dry-run"]


class Typing(TypedDict):
    """Whether triggers and rules may type: sent before `ready`, and on change."""

    type: Literal["typing"]
    time: float
    mode: TypingMode


class Keystroke(TypedDict):
    """A text or a key that a trigger or rule typed, or would have."""

    type: Literal["keystroke"]
    time: float
    pane: str
    label: str
    recording: str
    keys: str
    is_key: bool  # `keys` is a key's name, such as Enter or Escape
    source: str  # `trigger:NAME` or `rule:NAME`
    cause: str  # the line that matched
    origin: str  # the recording in which it matched
    outcome: Literal["typed", "paused", "dry-run"]


class Broadcast(TypedDict):
    """From a `broadcast` action. The portal sends it on as `{"type": kind, "data": data}`."""

    type: Literal["broadcast"]
    time: float
    pane: str
    session: str  # empty for a timer with no session, whose message goes to every room
    trigger: str
    kind: str
    data: str


class Variable(TypedDict):
    name: str
    value: str
    where: str  # empty for everywhere, else a session's name or a pane's label


class Switch(TypedDict):
    trigger: str
    enabled: bool
    where: str
    by: str  # the trigger whose action it was


class AutomationState(TypedDict):
    """What `set`, `enable` and `disable` have done: sent before `ready` if anything, and on change."""

    type: Literal["automation"]
    time: float
    variables: list[Variable]
    switches: list[Switch]


class Outcome(TypedDict):
    """What became of one action in a trial."""

    kind: str
    ok: bool
    text: str  # such as `HTTP 200`, `exit status 1: …` or `queued for api:0.0`


Event = Typing | Keystroke | Broadcast | AutomationState
DASHBOARD_ONLY = frozenset({"typing", "automation"})
