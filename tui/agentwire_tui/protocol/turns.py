"""Events and requests about agents' finished turns, and about whether the user is at the computer."""

from typing import Literal, NotRequired, TypedDict

from agentwire_tui.protocol.request import Request

NO_HOOK = "AGENTWIRE_NO_HOOK"  # a variable that makes `hook` do nothing
NO_EXTRA = "the `{}` extra is not installed; in the checkout, run: uv tool install --force '.[away]'"
NO_GRPC = NO_EXTRA.format("harold")

TurnSource = Literal["screen", "hook", "grpc"]
PresenceMode = Literal["auto", "here", "away"]


class Turn(TypedDict):
    """An agent has finished a turn. Its texts are redacted."""

    type: Literal["turn"]
    time: float
    pane: str
    watched: bool  # false unless it is sure that `pane` is a pane of this engine
    label: str
    name: str  # its pane's, or the label if that is not known
    summary: str  # the start of the answer, on one line
    reply: str  # the whole answer
    whole: bool  # false if `reply` is only what the pane shows, with neither a session file nor a hook
    began: float | None  # when the pane first showed the turn, if known
    session: str
    agent: str | None
    source: TurnSource
    prompt: str  # the start of what the user had asked, if known
    question: str  # the question that ends the answer, if any
    context: str  # the branch, repository or folder
    late: NotRequired[bool]  # it ended on a far host while the link was down


class Presence(TypedDict):
    """Sent before `ready` while announcing, a channel or the toggle is on, and on change."""

    type: Literal["presence"]
    time: float
    state: Literal["here", "away"]
    reason: str  # such as `the screen is locked`
    mode: PresenceMode  # the toggle


class FeedEntry(TypedDict):
    """A finished turn or a prompt, as the dashboard's feed lists it. Its texts are redacted."""

    type: Literal["feed_entry"]
    time: float
    kind: Literal["turn", "prompt"]
    pane: str
    session: str
    label: str
    name: str  # its pane's, at that time
    recording: str
    agent: str | None
    summary: str  # on one line
    text: str  # the start of the reply, or the prompt with its options
    asked: str  # of a turn: the start of the user's message, if known
    prompt_id: str | None
    late: NotRequired[bool]  # as in `turn`


Event = Turn | Presence | FeedEntry
DASHBOARD_ONLY = frozenset({"feed_entry"})


class FeedReply(TypedDict):
    entries: list[FeedEntry]


class ListFeed(Request[FeedReply], name="feed"):
    """Lists the latest finished turns and prompts, oldest first."""


class MarkSeen(Request[None], name="seen"):
    """Says that the user has looked at a pane or its reply, which clears its `unseen`."""

    target: str
    until: float | None = None  # a turn whose event came after this time stays unseen


class PresenceReply(TypedDict):
    presence: Presence
    harold: str  # Harold's port: `off`, `listening`, or why it is not open


class SetPresence(Request[PresenceReply], name="presence"):
    """Sets the here/away toggle, and returns the user's presence as it now is."""

    mode: PresenceMode | None = None  # without it, nothing changes


class TurnReply(TypedDict):
    accepted: bool
    relayed: NotRequired[bool]  # of an offer: a hub of this machine gets the turn over its link


class ReportTurn(Request[TurnReply], name="turn"):
    """Reports that an agent has finished a turn. The `hook` command sends this."""

    pane: str | None = None  # the id of the agent's pane
    label: str = ""
    prompt: str = ""  # what the user had asked
    answer: str = ""
    context: str = ""  # the branch, repository or folder
    agent: str | None = None
    folder: str = ""  # the agent's folder; if given, `pane` is not trusted and the pane is searched for
    headless: bool = False  # the agent has no screen, so the turn is dropped if another agent has the pane


class OfferTurn(Request[TurnReply], name="offer_turn"):
    """Offers a turn to the engine of another tmux server, which accepts it if the pane is its own."""

    source: TurnSource = "hook"
    pane: str = ""
    label: str = ""
    prompt: str = ""
    answer: str = ""
    context: str = ""
    agent: str | None = None
    folder: str = ""
