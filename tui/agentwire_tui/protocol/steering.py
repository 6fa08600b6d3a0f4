"""Stream rules' and plans' events and replies."""

from typing import Literal, TypedDict


class Intervention(TypedDict):
    type: Literal["intervention"]
    time: float


Event = Intervention
DASHBOARD_ONLY: frozenset[str] = frozenset()
