"""Asks the engine what would become of a message sent now."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.events import When
from agentwire_tui.protocol.queue import ForecastDelivery
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.ui.services import AppServices

# The text changes with every key, and a pane enters copy mode unannounced, so it is asked this often.
FRESH_SECONDS = 0.7


class WaitForecast(NamedTuple):
    """Whether a message to one pane would wait, and why."""

    waits: bool
    reason: str


class ForecastPoller:
    """Asks the engine again and again, one request at a time."""

    def __init__(self, services: AppServices, changed: Callable[[], None]) -> None:
        self._services, self._changed = services, changed
        self._forecasts: dict[tuple[str, str], WaitForecast] = {}
        self._asked: object = None
        self._asked_at = 0.0
        self._asking = False

    def of(self, pane: str, when: When) -> WaitForecast | None:
        return self._forecasts.get((pane, when))

    def follow(self, panes: Sequence[str], when: When, priority: int, text: str) -> None:
        state = self._services.state
        question = (when, priority, [(state.panes[pane], state.messages.queued_for(pane)) for pane in panes])
        is_fresh = question == self._asked and time.monotonic() - self._asked_at < FRESH_SECONDS
        if panes and not self._asking and not is_fresh:
            self._asking, self._asked = True, question
            self._services.spawn(
                partial(
                    self._ask,
                    ForecastDelivery(
                        targets=list(panes), when=when, priority=priority, text=text, by_hand=True
                    ),
                )
            )

    async def _ask(self, request: ForecastDelivery) -> None:
        panes, when = request.targets, request.when
        try:
            reply = await self._services.engine.call(request)
            forecasts = [WaitForecast(each["waits"], each["reason"]) for each in reply["forecasts"]]
        except (Refused, EngineUnavailable):
            forecasts = []
        self._forecasts = {(pane, when): forecast for pane, forecast in zip(panes, forecasts, strict=False)}
        self._asking, self._asked_at = False, time.monotonic()
        self._changed()
