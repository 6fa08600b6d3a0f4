"""Routes the requests about messages and the composer."""

import asyncio
from functools import partial
from typing import Any

from agentwire_tui.base.errors import Refused
from agentwire_tui.delivery.message import HIDDEN
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.engine.queues.sender import sending_agent
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.routing import Next, Routing
from agentwire_tui.features.hosts.hub.targets import MOST_TARGETS, locate, with_hints
from agentwire_tui.protocol.events import Delivery
from agentwire_tui.protocol.queue import (
    CancelMessage,
    EditMessage,
    ForceMessage,
    Forecast,
    ForecastDelivery,
    ForecastReply,
    HoldForEdit,
    ListQueue,
    MessageReply,
    MoveMessage,
    QueueReply,
    RetryMessage,
    SaveDraft,
    SendMessage,
)
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer


class FarMessages(Feature):
    def __init__(self, context: EngineContext, hosts: Hosts, routing: Routing) -> None:
        super().__init__(context)
        self._hosts, self._routing = hosts, routing
        self._editing: dict[Peer, Host] = {}

    def add_requests(self, router: Router) -> None:
        router.wrap(SendMessage, self._send)
        router.wrap(ListQueue, self._list_queue)
        kinds: tuple[Any, ...] = (CancelMessage, RetryMessage, ForceMessage, EditMessage, MoveMessage)
        for kind in kinds:
            router.wrap(kind, partial(self._routing.by_id, "id"))
        router.wrap(HoldForEdit, self._hold_for_edit)
        router.wrap(ForecastDelivery, self._forecast)
        router.wrap(SaveDraft, self._save_draft)

    def client_left(self, peer: Peer) -> None:
        self._editing.pop(peer, None)

    async def _send(self, request: SendMessage, peer: Peer, near: Next) -> MessageReply:
        host, target = await locate(self._hosts, request.target)
        if host is None:
            async with with_hints(self._hosts, peer):
                return await near(request.replace(target=target))  # type: ignore[no-any-return]
        source = request.source
        sender = sending_agent(self.context.panes.by_id, request.from_pane, request.from_pid)
        if sender and source == "user":
            source = f"agent:{sender.listed.mention}"
        far = request.replace(target=target, source=source, from_pane=None, from_pid=None, remember=False)
        reply = await host.forward(far, peer)
        if request.remember and (delivery := reply["delivery"])["text"] != HIDDEN:
            await self.context.store.remember(delivery["text"], f"{host.tmux_server}/{delivery['pane']}")
        return reply

    async def _list_queue(self, request: ListQueue, peer: Peer, near: Next) -> QueueReply:
        async def of(host: Host) -> list[Delivery]:
            try:
                return (await asyncio.wait_for(host.forward(request), 2))["deliveries"]
            except (Refused, TimeoutError):
                return list(host.deliveries.values())

        self._hosts.connect()
        theirs = await asyncio.gather(*map(of, self._hosts))
        return {"deliveries": [*(await near(request))["deliveries"], *(d for each in theirs for d in each)]}

    async def _hold_for_edit(self, request: HoldForEdit, peer: Peer, near: Next) -> None:
        host, id = self._hosts.owner_of(request.id or "")
        before = self._editing.pop(peer, None)
        await near(HoldForEdit() if host else request)
        if before and before is not host and before.is_up:
            await before.forward(HoldForEdit(), peer)
        if host:
            self._editing[peer] = host
            await host.forward(HoldForEdit(id=id), peer)

    async def _forecast(self, request: ForecastDelivery, peer: Peer, near: Next) -> ForecastReply:
        async def of(target: str) -> Forecast:
            host, there = await locate(self._hosts, target)
            one = request.replace(targets=[there])
            try:
                (forecast,) = (await (host.forward(one, peer) if host else near(one)))["forecasts"]
            except Refused as error:
                return Forecast(target=target, waits=True, reason=str(error))
            return {**forecast, "target": target}

        targets = request.targets
        is_valid = len(targets) <= MOST_TARGETS and all(isinstance(target, str) for target in targets)
        if not (is_valid and any("@" in target for target in targets)):
            return await near(request)  # type: ignore[no-any-return]
        return {"forecasts": await asyncio.gather(*map(of, targets))}

    async def _save_draft(self, request: SaveDraft, peer: Peer, near: Next) -> None:
        targets = (request.draft or {}).get("targets")
        ids = [t.get("pane") for t in targets if isinstance(t, dict)] if isinstance(targets, list) else []
        asking = [id for host in self._hosts for id, p in host.prompts.items() if p["kind"] == "secret"]
        await near(SaveDraft() if any(id in asking for id in ids) else request)
