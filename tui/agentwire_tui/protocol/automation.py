"""Events and requests about what triggers do: automatic typing, variables, and trials of actions."""

from typing import Literal, NotRequired, TypedDict

from agentwire_tui.protocol.editing import Fields
from agentwire_tui.protocol.request import Request

TypingMode = Literal["on", "paused", "dry-run"]
TypingChoice = Literal[TypingMode, "resume"]


class Typing(TypedDict):
    """Whether triggers and rules may type: sent before `ready`, and on change."""

    type: Literal["typing"]
    time: float
    mode: TypingMode
    unreached: NotRequired[list[str]]  # the hosts that get this mode only when they link


class Keystroke(TypedDict):
    """A text or a key that a trigger or rule typed, or would have."""

    type: Literal["keystroke"]
    time: float
    pane: str
    label: str
    recording: str
    keys: str
    is_key: bool  # `keys` is the name of a key, such as Enter, or of several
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


class TriggerSwitch(TypedDict):
    trigger: str
    enabled: bool
    where: str
    by: str  # the trigger whose action it was


class AutomationState(TypedDict):
    """What `set`, `enable` and `disable` have done: sent before `ready` if anything, and on change."""

    type: Literal["automation"]
    time: float
    variables: list[Variable]
    switches: list[TriggerSwitch]


class TrialOutcome(TypedDict):
    """What became of one action in a trial."""

    kind: str
    ok: bool
    text: str  # such as `HTTP 200`, `exit status 1: …` or `queued for api:0.0`


Event = Typing | Keystroke | Broadcast | AutomationState
DASHBOARD_ONLY = frozenset({"typing", "automation"})


class TypingReply(TypedDict):
    mode: TypingMode
    reason: str | None  # why typing is paused, if the user did not pause it
    unreached: NotRequired[list[str]]  # the hosts that get this mode only when they link
    off_on_hosts: NotRequired[list[str]]  # the hosts that type nothing for a cause of their own


class SetTyping(Request[TypingReply], name="typing"):
    """Changes whether triggers and rules may type, and returns the mode that now holds."""

    # `resume` ends a pause, or else a dry run. Without it, nothing changes.
    mode: TypingChoice | None = None


class KeystrokesReply(TypedDict):
    keystrokes: list[Keystroke]


class ListKeystrokes(Request[KeystrokesReply], name="keystrokes"):
    """Lists what triggers and rules have last typed, or would have, oldest first."""

    limit: int = 200


class VariablesReply(TypedDict):
    variables: list[Variable]  # those that actions have set
    values: dict[str, str]  # what each name gives in that pane


class ListVariables(Request[VariablesReply], name="variables"):
    """Lists the variables, and their values in a pane."""

    target: str | None = None  # without it, the values that hold everywhere


class TrialReply(TypedDict):
    outcomes: list[TrialOutcome]  # one for each action


class TryTrigger(Request[TrialReply], name="try_trigger"):
    """Runs a trigger's actions once, as if a line had matched. The trigger need not be saved."""

    fields: Fields
    name: str = ""
    line: str = ""
    target: str | None = None  # the pane in which the line is taken to have matched
