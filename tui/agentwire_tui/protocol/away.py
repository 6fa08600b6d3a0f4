"""Finished turns and the user's presence. docs/turns.md has the requests."""

from typing import Literal, TypedDict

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
    summary: str  # the start of the answer, on one line
    session: str
    agent: str | None
    source: TurnSource
    prompt: str  # the start of what the user had asked, if known
    question: str  # the question that ends the answer, if any
    context: str  # the branch, repository or folder


class Presence(TypedDict):
    """Sent before `ready` while announcing, a channel or the toggle is on, and on change."""

    type: Literal["presence"]
    time: float
    state: Literal["here", "away"]
    reason: str  # such as `the screen is locked`
    mode: PresenceMode  # the toggle


Event = Turn | Presence
DASHBOARD_ONLY: frozenset[str] = frozenset()
