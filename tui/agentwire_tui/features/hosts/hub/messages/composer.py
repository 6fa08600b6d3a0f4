"""Routes the composer's forecasts, and keeps a far pane's password out of its draft."""

import asyncio

from agentwire_tui.base.errors import Refused
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.engine.queues.request_fields import panes_of_draft
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.messages.addressing import Addressing
from agentwire_tui.features.hosts.hub.targets import MOST_TARGETS, Next, locate
from agentwire_tui.protocol.queue import Forecast, ForecastDelivery, ForecastReply, SaveDraft
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer


class FarComposer(Feature):
    def __init__(self, context: EngineContext, hosts: Hosts, addressing: Addressing) -> None:
        super().__init__(context)
        self._hosts, self._addressing = hosts, addressing

    def add_requests(self, router: Router) -> None:
        router.wrap(ForecastDelivery, self._forecast)
        router.wrap(SaveDraft, self._save_draft)

    async def _forecast(self, request: ForecastDelivery, peer: Peer, near: Next) -> ForecastReply:
        async def forecast_for(target: str) -> Forecast:
            host, there = await locate(self._hosts, target)
            one = request.replace(targets=[there])
            try:
                reply: ForecastReply = await (self._forecast_on(host, one) if host else near(one))
                (forecast,) = reply["forecasts"]
            except (Refused, ValueError) as error:
                return Forecast(target=target, waits=True, reason=str(error))
            return {**forecast, "target": target}

        targets = request.targets
        is_valid = len(targets) <= MOST_TARGETS and all(isinstance(target, str) for target in targets)
        if not (is_valid and any("@" in target for target in targets)):
            return await near(request)  # type: ignore[no-any-return]
        peer.expect_slow_reply()
        await near(request.replace(targets=[]))  # which checks the other fields
        return {"forecasts": await asyncio.gather(*map(forecast_for, targets))}

    async def _forecast_on(self, host: Host, request: ForecastDelivery) -> ForecastReply:
        def from_memory() -> ForecastReply:
            self._addressing.last_recipient(host, request.targets[0])
            reason = self._addressing.trouble_of(host, "it would wait here")
            return {"forecasts": [Forecast(target="", waits=True, reason=reason)]}

        return await self._addressing.ask(host, request, from_memory)

    async def _save_draft(self, request: SaveDraft, peer: Peer, near: Next) -> None:
        """Goes by what the hosts have last said, so that no draft waits for one or overtakes another."""
        owned = [(self._hosts.owner_of(id)[0], id) for id in panes_of_draft(request.draft or {})]
        is_secret = any(host and self._addressing.asks_for_password(host, id) for host, id in owned)
        await near(SaveDraft() if is_secret else request)
