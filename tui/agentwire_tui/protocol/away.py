"""Turns' and presence's events and replies."""

from typing import Literal, TypedDict


class Turn(TypedDict):
    type: Literal["turn"]
    time: float


Event = Turn
DASHBOARD_ONLY: frozenset[str] = frozenset()
