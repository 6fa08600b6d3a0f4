"""Holds back what is recorded for a hub's client until it is whole, and then gives it out masked.

A secret may be drawn a letter at a time and be known only by its end, so no part can leave earlier.
"""

import asyncio
from collections import deque

from agentwire_tui.protocol.record import RecordedEvent, RecordedOutput

_CHARACTERS_IN_A_REPLY = 400_000
_PATIENCE_SECONDS = 0.5  # for the masking; the client then asks again


class HeldOutput:
    def __init__(self, size: tuple[int, int]) -> None:
        self._size = size
        self._events: list[RecordedEvent] = []
        self._masking: asyncio.Task[deque[RecordedEvent]] | None = None

    async def pass_on(self, taken: RecordedOutput) -> RecordedOutput:
        """Keeps the events. Once no more will come it returns them, and `ended` with the last of them."""
        self._events += taken["events"]
        if taken["ended"] and not self._masking:
            self._masking = asyncio.create_task(asyncio.to_thread(_masked, self._size, self._events))
        if self._masking:
            await asyncio.wait([self._masking], timeout=_PATIENCE_SECONDS)
        if not (self._masking and self._masking.done()):
            return {**taken, "events": [], "ended": None}
        left, events, room = self._masking.result(), [], _CHARACTERS_IN_A_REPLY
        while left and room > 0:
            events.append(left.popleft())
            room -= len(events[-1][2])
        return {**taken, "events": events, "ended": None if left else taken["ended"]}


def _masked(size: tuple[int, int], events: list[RecordedEvent]) -> deque[RecordedEvent]:
    from agentwire_tui.features.record.masking import masked, playable  # few engines ever need them

    return deque(
        (moment, "o", event) if isinstance(event, str) else (moment, "r", f"{event[0]}x{event[1]}")
        for moment, event in masked(size, playable(events))
    )
