"""What a hub and a host say of the bots and ports that both want, and of output for the hub's chat."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from agentwire_tui.protocol.request import Request

MOST_HANDED_MESSAGES = 200
STARTED_FOR_HUB = "AGENTWIRE_TUI_FOR_HUB"  # in the environment of an engine that `bridge` starts


class HandedMessage(TypedDict):
    """A message that the host has sent with a bot that it now leaves to the hub. It has none of the text."""

    channel: str
    recipient: str
    id: str
    about_id: str  # its pane's recording, as the host has it
    about_name: str
    subject_id: str
    awaits_answer: bool


class ClaimReply(TypedDict):
    engine_id: str
    messages: list[HandedMessage]


class ClaimShared(Request[ClaimReply], name="link_claim"):
    """Has the host leave these bots and ports to this engine, in place of those that it claimed before."""

    engine_id: str
    hub: str  # the same for all engines of one user and machine
    name: str  # user@machine
    digests: Sequence[str]  # never a token itself


class StreamOutput(Request[None], name="link_stream"):
    """Starts `output_batches` events for these panes, in place of the last ones, until the link ends."""

    panes: Sequence[str]  # their ids
    seconds: float  # of output in one batch
    characters: int  # at most, in one batch
    skip_plans: bool  # leave out the batch that holds a plan, since the hub posts the plan itself


class PaneBatch(TypedDict):
    pane: str
    text: str


class OutputBatches(TypedDict):
    type: Literal["output_batches"]
    batches: list[PaneBatch]
