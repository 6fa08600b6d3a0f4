"""Declares what the engine tells its clients. Fields and types may be added, never removed."""

from typing import Literal, NotRequired, TypedDict

from agentwire_tui.protocol import automation, chat, editing, hosts, lab, rules, scripting, turns

PaneState = Literal["idle", "working", "blocked", "unknown", "dead", "gone"]
PromptKind = Literal["question", "permission", "plan", "trust", "confirm", "text", "secret", "menu"]
PROGRAM_PROMPT_KINDS = ("confirm", "text", "secret", "menu")  # no profile has recognised what asks
Watching = Literal["tap", "capture", "nested", "ignored"]
DeliveryStatus = Literal["queued", "held", "injecting", "delivered", "unconfirmed", "failed", "cancelled"]
When = Literal["idle", "now", "interrupt"]


class Ready(TypedDict):
    """The present has been described, and live events follow. `panes` is their number."""

    type: Literal["ready"]
    time: float
    panes: int


class Pane(TypedDict):
    """A watched pane: sent before `ready`, and on change."""

    type: Literal["pane"]
    time: float
    pane: str
    session: str
    label: str
    name: str  # what the user calls it; no two panes have the same
    agent: str | None
    state: PaneState
    since: float  # when the state began
    command: str
    folder: str
    branch: str | None
    watching: Watching  # `capture` and `nested` (in a tmux) can miss text; `ignored` in an editor or pager
    muted: bool
    unseen: bool  # a finished turn that the user has not looked at; false while it works or asks
    may_need_you: bool  # it shows what seems a dialog and cannot be read; `state` is then `unknown`
    wrap: NotRequired[str | None]  # its name, if it runs under `wrap`
    host: NotRequired[str | None]  # None on this tmux server; a far pane's id and names end in `@HOST`
    named: NotRequired[bool]  # `name` is the user's own, and not one made from its session or program
    recording: NotRequired[str]  # as in a hit; unlike `pane`, no pane of a later tmux server has the same
    # From the agent's session file, and None where that is unknown:
    title: str | None  # the agent's task
    model: str | None
    context: int | None  # tokens in use
    limited: bool | None  # a usage limit holds
    limited_until: float | None


class Hit(TypedDict):
    """A trigger has fired. The hit of a timer with no `sessions` has an empty `pane` and `session`."""

    type: Literal["hit"]
    time: float
    pane: str
    session: str
    label: str
    name: NotRequired[str]  # its pane's, when it fired
    trigger: str
    text: str
    line: str  # several lines for a persistent trigger that spans them
    start: int  # where `text` starts in `line`
    groups: list[str | None]
    named: dict[str, str | None]
    edge: Literal["appear", "disappear"]
    recording: str  # with `line_number`, the hit's place for a `context` request
    line_number: int
    muted: bool  # a muted hit is listed, but runs no action
    source: Literal["screen", "session"]  # `session` is the agent's session file
    late: NotRequired[bool]  # it fired on a far host while the link was down
    # Only for one of your triggers on a far host:
    trigger_id: NotRequired[str]  # names the version of the trigger that was sent there
    chat_only: NotRequired[bool]  # its host has run its actions, except those that need the hub's bot
    folder: NotRequired[str]  # its pane's, like `title`
    title: NotRequired[str]


class Option(TypedDict):
    number: int
    label: str
    description: str
    free_text: bool
    checked: bool
    feedback: NotRequired[bool]  # it denies, and may come with a `text` that says what to do instead


class Tab(TypedDict):
    label: str
    answered: bool
    current: bool


# What a client says of `command_as_drawn` when `command` is None.
AS_DRAWN = "As drawn in the pane: a row break may be a wrap, or a part may be unseen"


class Prompt(TypedDict):
    """Sent when a prompt opens. A prompt is identified by `pane` and `id` together."""

    type: Literal["prompt"]
    time: float
    id: str
    pane: str
    session: str
    label: str
    name: str  # its pane's
    agent: str | None
    kind: PromptKind
    header: str | None
    question: str
    detail: str  # a command in it is never unwrapped
    command: str | None  # exactly what would run; None if any of it is unknown, or if nothing would
    # Only if it may run a command: its rows, or all of it from a session file, and the rest of `detail`.
    command_as_drawn: NotRequired[str]
    description: NotRequired[str]
    multi: bool
    options: list[Option]
    more: bool
    tabs: list[Tab]  # empty unless the dialog holds several questions
    serial: NotRequired[int]  # of this opening alone; an equal prompt that follows has the same `id`
    attended: NotRequired[bool]  # for the last four kinds: the user is in its pane, so it does not pop up
    default: NotRequired[str]  # of an ordinary program: the text, or the option's label, that Enter gives
    echoes: NotRequired[bool]  # of a `secret`: the terminal would show it, so it cannot be answered


SERIALS_PER_RUN = 1 << 24  # each run of an engine takes its prompts' serials from one such block


class PromptChanged(TypedDict):
    """The open prompt again, with more options in view, other ticks or another `attended`."""

    type: Literal["prompt_changed"]
    time: float
    prompt: Prompt


class PromptClosed(TypedDict):
    """The prompt has been answered, or has gone."""

    type: Literal["prompt_closed"]
    time: float
    id: str
    pane: str


class Delivery(TypedDict):
    """A message in a pane's queue: sent before `ready` while it is unfinished, and on every change."""

    type: Literal["delivery"]
    time: float
    id: str
    pane: str
    session: str
    label: str
    name: str  # its pane's, or the label if that is not known
    text: str
    status: DeliveryStatus
    reason: str
    priority: int
    when: When
    created: float
    position: int  # in its pane's queue, from 0; only dashboards get an event when just this changes
    forceable: bool
    source: str  # `user`, `agent:NAME`, `trigger:NAME`, `rule:NAME`, or what a `send` request gave


class Warned(TypedDict):
    """Something has gone wrong. One that still holds is also sent before `ready`."""

    type: Literal["warning"]
    time: float
    message: str
    pane: str | None
    trigger: str | None
    lasting: NotRequired[bool]  # it holds until a `warning_cleared` with the same message
    host: NotRequired[str]  # the host that it is from or about


class Notify(TypedDict):
    """A `notify` action has run."""

    type: Literal["notify"]
    time: float
    title: str
    body: str


class Bell(TypedDict):
    """A sound is due that no player can play, or a prompt needs attention."""

    type: Literal["bell"]
    time: float


class Activity(TypedDict):
    """Once a second while anything prints: the bytes that each busy pane printed."""

    type: Literal["activity"]
    time: float
    panes: dict[str, int]


class Preview(TypedDict):
    """The screen of the pane named in a `preview` request, whenever it changes."""

    type: Literal["preview"]
    time: float
    pane: str
    cursor: NotRequired[list[int]]  # its column and row, unless it is hidden
    rows: list[str]  # text with SGR sequences and no other escape; styles carry over from row to row


class TriggerSummary(TypedDict):
    name: str
    pattern: str
    mode: str
    actions: list[str]
    enabled: bool
    muted: bool


class Overview(TypedDict):
    """The engine as a whole: sent before `ready`, and on change."""

    type: Literal["overview"]
    time: float
    tmux_running: bool
    tmux_socket: str
    tmux_server: str | None  # changes when tmux restarts, after which pane ids are used again
    config: str
    auto_popup: bool
    stays: bool  # the engine goes on after its last client has left
    stays_unasked: bool  # it stays because a dashboard was opened, and no `stay` has confirmed that
    triggers: list[TriggerSummary]
    aliases: dict[str, str]
    variables: dict[str, str]


class Forgot(TypedDict):
    """These recordings have been erased."""

    type: Literal["forgot"]
    time: float
    recordings: list[str] | None  # None for all of them


class Stopping(TypedDict):
    """The last event of an engine that was told to stop."""

    type: Literal["stopping"]
    time: float


Event = (
    Ready
    | Pane
    | Hit
    | Prompt
    | PromptChanged
    | PromptClosed
    | Delivery
    | Warned
    | Notify
    | Bell
    | Activity
    | Preview
    | Overview
    | Forgot
    | Stopping
    | automation.Event
    | turns.Event
    | chat.Event
    | editing.Event
    | hosts.Event
    | lab.Event
    | rules.Event
    | scripting.Event
)

DASHBOARD_ONLY = frozenset(
    {"prompt_changed", "notify", "bell", "activity", "preview", "overview", "forgot"}
).union(*(part.DASHBOARD_ONLY for part in (automation, turns, chat, editing, lab, rules)))
