"""Automation's events and replies."""

from typing import Literal, TypedDict


class Keystroke(TypedDict):
    type: Literal["keystroke"]
    time: float


Event = Keystroke
DASHBOARD_ONLY: frozenset[str] = frozenset()
