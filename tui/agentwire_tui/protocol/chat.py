"""The chat channels' events and replies. docs/channels.md has the requests."""

from typing import Literal, TypedDict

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
