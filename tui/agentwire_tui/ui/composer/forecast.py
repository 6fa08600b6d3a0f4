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
    """Asks the engine again and again. Each host has one request at a time, and waits for no other's."""

    def __init__(self, services: AppServices, changed: Callable[[], None]) -> None:
        self._services, self._changed = services, changed
        self._forecasts: dict[str, dict[tuple[str, str], WaitForecast]] = {}  # this and the others by host
        self._asked: dict[str, object] = {}
        self._asked_at: dict[str, float] = {}
        self._asking: set[str] = set()

    def of(self, pane: str, when: When) -> WaitForecast | None:
        hosts = self._services.state.hosts
        if trouble := hosts.trouble_of(pane):
            return WaitForecast(True, trouble)
        return self._forecasts.get(hosts.name_of(pane), {}).get((pane, when))

    def follow(self, panes: Sequence[str], when: When, priority: int, text: str) -> None:
        state = self._services.state
        by_host: dict[str, list[str]] = {}
        for pane in panes:
            if not state.hosts.is_down(pane):
                by_host.setdefault(state.hosts.name_of(pane), []).append(pane)
        for host, own in by_host.items():
            question = (when, priority, [(state.panes[id], state.messages.queued_for(id)) for id in own])
            is_recent = time.monotonic() - self._asked_at.get(host, 0.0) < FRESH_SECONDS
            if host not in self._asking and not (is_recent and question == self._asked.get(host)):
                self._asking.add(host)
                self._asked[host] = question
                request = ForecastDelivery(targets=own, when=when, priority=priority, text=text, by_hand=True)
                self._services.spawn(partial(self._ask, host, request))

    async def _ask(self, host: str, request: ForecastDelivery) -> None:
        keys = [(pane, request.when) for pane in request.targets]
        try:
            reply = await self._services.engine.call(request)
            forecasts = [WaitForecast(each["waits"], each["reason"]) for each in reply["forecasts"]]
        except (Refused, EngineUnavailable):
            forecasts = []
        self._forecasts[host] = dict(zip(keys, forecasts, strict=False))
        self._asking.discard(host)
        self._asked_at[host] = time.monotonic()
        self._changed()
