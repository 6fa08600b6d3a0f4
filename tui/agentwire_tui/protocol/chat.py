"""Events and requests about the chat channels: Telegram, Slack and iMessage."""

from typing import Literal, TypedDict

from agentwire_tui.protocol.request import Request

ChannelState = Literal[
    "connecting",
    "up",
    "send_only",  # replies cannot be read, as when another program polls with the same token
    "down",  # it is tried again
    "failed",  # the user must mend something first, such as the token
    "standby",  # the engine of another tmux server holds the token
    "off",  # it has left the config
]


class ChannelHealth(TypedDict):
    """Sent before `ready` for each channel that is on, and on change."""

    type: Literal["channel"]
    time: float
    channel: str  # `telegram`, `slack` or `imessage`
    state: ChannelState
    detail: str  # the bot's name, or what is wrong
    waiting: int  # messages that wait while it is down


class ChannelTest(TypedDict):
    state: ChannelState
    detail: str
    holder: str | None  # in standby, the tmux socket of the engine that has the channel
    sent: dict[str, str | None]  # for each recipient, why the message was not sent


Event = ChannelHealth
DASHBOARD_ONLY: frozenset[str] = frozenset()


class ChannelsReply(TypedDict):
    channels: list[ChannelHealth]


class ListChannels(Request[ChannelsReply], name="channels"):
    """Lists the channels that are on, with their health."""


class StartChannelTest(Request[ChannelTest], name="test_channel"):
    """Sends a test message to each recipient of a channel."""

    channel: str


class ChannelAnswerReply(TypedDict):
    answer: str | None  # who answered and how or, with nobody allowed yet, who has written; null if nobody


class AwaitChannelTest(Request[ChannelAnswerReply], name="await_channel_test"):
    """Waits for the answer to the test message. `test_channel` comes first."""

    channel: str
    seconds: int = 120  # at most 600


class PostedReply(TypedDict):
    posted: bool


class PostForHost(Request[PostedReply], name="post_for_host"):
    """Posts a far pane's turn or hit, for an engine of this machine that acts for that host and stands by."""

    kind: Literal["turn", "hit"]
    text: str
    recording: str
    label: str = ""  # of a turn's pane
    key: str = ""  # a turn with the same key is posted once
    channel: str | None = None  # of a hit; without it, every channel
    late: bool = False
