"""How a host's hits, turns and the like reach a hub once and in order. docs/dev/hosts.md has the design."""

from collections.abc import Mapping
from typing import Literal, NotRequired, TypedDict

from agentwire_tui.protocol.request import Request
from agentwire_tui.protocol.wire import Json


class TurnCall(TypedDict):
    """Leaves it to the hub to announce a turn, and says whether a client on the host was looking."""

    pane_active: bool
    session_active: bool


class Report(TypedDict):
    """One event, which the host keeps until the hub has it. `run` and `number` identify it."""

    type: Literal["report"]
    stream: int  # of the `link_reports` request that it answers
    run: str  # of the engine that made it; a killed engine's last numbers are used again by the next
    number: int  # rises along a stream
    time: float
    event: Json  # a hit, turn, feed_entry, keystroke, warning or forgot
    recording: str  # of the event's pane, or empty
    may_store: bool  # false for a pane that is not recorded
    late: NotRequired[bool]  # it has waited for a link
    more: NotRequired[bool]  # further reports wait behind it
    wants_receipt: NotRequired[bool]  # the host will soon send nothing more without one
    found_at_start: NotRequired[
        bool
    ]  # a hit on what a pane showed already, which an earlier run may have sent
    call: NotRequired[TurnCall]


class PromptCall(TypedDict):
    """Leaves it to the hub to call the user to the prompt that it has just been sent."""

    type: Literal["prompt_call"]
    time: float
    pane: str
    id: str
    trigger: str | None  # with one, the question is read aloud
    visible: bool  # a client on the host shows the pane


class FollowReply(TypedDict):
    waiting: int  # the reports that had gathered


class FollowReports(Request[FollowReply], name="link_reports"):
    """Starts the reports anew. A link that leads gets all that its hub has missed, others only new ones."""

    hub: str  # as in `link_lead`
    stream: int


class AcknowledgeReports(Request[None], name="link_taken"):
    """Says how far the hub has come in a stream."""

    stream: int
    received: int  # up to this number, which makes room for more
    stored: int  # up to this number, which the host need keep no longer


def is_reported_warning(event: Mapping[str, object]) -> bool:
    """Whether it is a passing warning about a pane or a trigger. Each new link is told the lasting ones."""
    is_about_one = event["type"] == "warning" and (event["pane"] or event["trigger"])
    return bool(is_about_one) and not (event.get("lasting") or event.get("host"))
