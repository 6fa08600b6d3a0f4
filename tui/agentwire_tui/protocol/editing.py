"""The trigger editor's events and replies."""

from typing import Literal, TypedDict


class TriggersChanged(TypedDict):
    type: Literal["triggers_changed"]
    time: float


Event = TriggersChanged
DASHBOARD_ONLY: frozenset[str] = frozenset()
