"""The chat channels' events and replies."""

from typing import Literal, TypedDict


class ChannelHealth(TypedDict):
    type: Literal["channel"]
    time: float


Event = ChannelHealth
DASHBOARD_ONLY: frozenset[str] = frozenset()
