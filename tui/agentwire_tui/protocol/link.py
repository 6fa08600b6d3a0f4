"""What a hub and a far host's engine say to each other. docs/dev/hosts.md describes the link.

Their releases may differ, so a field that is added later must be optional.
"""

from collections.abc import Sequence
from typing import Literal, NotRequired, TypedDict

from agentwire_tui.protocol.request import Request
from agentwire_tui.protocol.wire import Json

LONGEST_LINK_MESSAGE = 8 << 20


class BridgeGreeting(TypedDict):
    """The first line of `bridge`. Whatever the login shell has printed comes before it."""

    type: Literal["bridge"]
    error: NotRequired[str]  # why it has no engine
    cause: NotRequired[str]  # with `error`: "no tmux", "far config" or "other"
    # The rest comes from `bridge --check`, which starts nothing and ends after this line.
    version: NotRequired[str]
    engine_version: NotRequired[str | None]  # of the engine that runs there, if one does
    panes: NotRequired[int]


class ForClient(TypedDict):
    """An event for one of the hub's clients alone, such as a preview."""

    type: Literal["for_client"]
    client: int
    event: Json
    confirm: NotRequired[bool]  # the hub answers with `link_confirm`


class ClockWasSet(TypedDict):
    """The host's clock has been moved. The times after this message are by the new one."""

    type: Literal["clock_was_set"]
    seconds: float


class LinkOpened(TypedDict):
    version: str
    capabilities: list[str]  # the names of the requests that it answers
    clock: float


class OpenLink(Request[LinkOpened], name="link"):
    """Makes this connection a hub's link, in place of any that the same hub had."""

    hub: str  # random, and the same for as long as that engine runs
    host: str  # what the hub calls this host
    events: Sequence[str]  # the types of event that the hub takes
    timeout: float  # the seconds of silence after which the hub gives the link up


class FollowHost(Request[None], name="link_follow"):
    """Starts the events for a hub, as `subscribe` does for a dashboard, but with secrets masked."""


class Pong(TypedDict):
    clock: float


class Ping(Request[Pong], name="ping"):
    """Shows both ends that the link is alive, and tells the hub the time there."""


class ConfirmReceipt(Request[None], name="link_confirm"):
    """Says that a message with `confirm: true` has arrived. Only a few previews travel unconfirmed."""


class Forwarded(TypedDict):
    reply: Json


class Forward(Request[Forwarded], name="forward"):
    """Carries out a request of one of the hub's clients, and masks the secrets in its reply."""

    client: int  # each number counts as a client of its own; 0 is the hub itself
    sent: Json
    deadline: float  # by the host's clock; later than that, the hub has given it up, and it is refused


class ClientLeft(Request[None], name="client_left"):
    """Says that one of the hub's clients has disconnected."""

    client: int
