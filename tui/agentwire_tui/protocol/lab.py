"""The lab's events and replies."""

from typing import Literal, TypedDict


class LabResults(TypedDict):
    type: Literal["lab_results"]
    time: float


Event = LabResults
DASHBOARD_ONLY: frozenset[str] = frozenset()
