"""Offers the plans that agents print."""

from agentwire_tui.engine.part import Part
from agentwire_tui.protocol.steering import Decided, Decision, Plan
from agentwire_tui.protocol.wire import Refused


class Plans(Part):
    @property
    def offers(self) -> dict[str, Plan]:
        return {}

    async def decide(self, id: str, decision: Decision, text: str = "", source: str = "user") -> Decided:
        """Raises `Refused` if the plan is no longer on offer, or its message cannot be queued."""
        raise Refused(f"plan {id} is no longer on offer; nothing was sent")
