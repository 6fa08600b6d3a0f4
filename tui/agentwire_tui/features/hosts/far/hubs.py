"""Answers the requests of the hubs that have linked to this engine."""

import asyncio
import time

from agentwire_tui import __version__
from agentwire_tui.base.errors import Refused
from agentwire_tui.base.topic import Topic
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.event_bus import Subscriber
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.hosts.far.linked_hub import LinkedHub
from agentwire_tui.features.hosts.far.masking import masked_event, masked_reply
from agentwire_tui.protocol.control import Subscribe
from agentwire_tui.protocol.link import (
    LONGEST_LINK_MESSAGE,
    ClientLeft,
    ConfirmReceipt,
    FollowHost,
    Forward,
    Forwarded,
    LinkOpened,
    OpenLink,
    Ping,
    Pong,
)
from agentwire_tui.protocol.panes import PreviewPane
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer
from agentwire_tui.protocol.wire import Json, encode

_ENVELOPE_BYTES = 200  # around a forwarded reply


class Hubs(Feature):
    """Keeps the open links, and carries out what the hubs forward."""

    def __init__(self, context: EngineContext) -> None:
        super().__init__(context)
        self.by_peer: dict[Peer, LinkedHub] = {}
        self._silence_checks: dict[Peer, asyncio.Task[None]] = {}
        on_fault = context.faults.handler_for("following a hub")
        self.linked: Topic[[LinkedHub]] = Topic(on_fault)
        self.unlinked: Topic[[LinkedHub]] = Topic(on_fault)

    def hub_of(self, peer: Peer) -> LinkedHub:
        """Returns the link over which a request has come, and counts that as a sign of life."""
        if peer not in self.by_peer:
            raise Refused("`link` comes first")
        self.by_peer[peer].was_heard = True
        return self.by_peer[peer]

    def add_requests(self, router: Router) -> None:
        router.add_with_peer(OpenLink, self._open_link)
        router.add_with_peer(FollowHost, self._follow_host)
        router.add_with_peer(Ping, self._ping)
        router.add_with_peer(ConfirmReceipt, self._confirm_receipt)
        router.add_with_peer(Forward, self._forward)
        router.add_with_peer(ClientLeft, self._client_left)

    def client_left(self, peer: Peer) -> None:
        if hub := self.by_peer.pop(peer, None):
            self._silence_checks.pop(peer).cancel()
            for number in list(hub.clients):
                self._drop_client(hub, number)
            self.unlinked.publish(hub)

    async def _open_link(self, request: OpenLink, peer: Peer) -> LinkOpened:
        if peer in self.by_peer:
            raise Refused("this connection is a link already")
        for old in [hub for hub in self.by_peer.values() if hub.id == request.hub]:
            if old.host_name != request.host:  # each of the two would end the other's link
                raise Refused(f"it is the same tmux server as the host {old.host_name}")
            self._drop(old)
        peer.mask = masked_event
        self.by_peer[peer] = LinkedHub(peer, request)
        self._silence_checks[peer] = self.context.tasks.spawn(self._drop_if_silent(self.by_peer[peer]))
        self.linked.publish(self.by_peer[peer])
        capabilities = [kind.wire_name for kind in self.context.clients.router.requests]
        return {"version": __version__, "capabilities": capabilities, "clock": time.time()}

    async def _drop_if_silent(self, hub: LinkedHub) -> None:
        await hub.wait_for_silence()
        self._drop(hub)

    def _drop(self, hub: LinkedHub) -> None:
        self.client_left(hub.peer)
        self.context.tasks.spawn(hub.peer.close())

    def _drop_client(self, hub: LinkedHub, number: int) -> None:
        hub.previews.withdraw(number)
        if client := hub.clients.pop(number, None):
            self.context.clients.left.publish(client)

    async def _handle(self, hub: LinkedHub, number: int, request: Json) -> Json:
        client = hub.client(number)
        try:
            return await self.context.clients.handle(client, request)
        finally:
            if hub.clients.get(number) is not client:  # it has left meanwhile, and may just have got a hold
                self.context.clients.left.publish(client)

    async def _follow_host(self, request: FollowHost, peer: Peer) -> None:
        peer.expect_slow_reply()
        await self._handle(self.hub_of(peer), 0, Subscribe(dashboard=True).to_wire())

    async def _ping(self, request: Ping, peer: Peer) -> Pong:
        self.hub_of(peer).tell_if_clock_was_set()
        return {"clock": time.time()}

    async def _confirm_receipt(self, request: ConfirmReceipt, peer: Peer) -> None:
        self.hub_of(peer).previews.confirm()

    async def _forward(self, request: Forward, peer: Peer) -> Forwarded:
        hub, name = self.hub_of(peer), str(request.sent.get("request"))
        if time.time() > request.deadline:
            raise Refused("the request came too late, and was not carried out")
        peer.expect_slow_reply()  # heartbeats must not wait behind it
        if name == PreviewPane.wire_name:
            client = hub.client(request.client)
            hub.previews.withdraw(request.client)
            self.context.events.subscribers.setdefault(client, Subscriber(client, False, None, held=None))
        reply = await masked_reply(name, await self._handle(hub, request.client, request.sent))
        if len(encode(reply)) > LONGEST_LINK_MESSAGE - _ENVELOPE_BYTES:
            raise Refused(
                f"the reply is over {LONGEST_LINK_MESSAGE >> 20} MiB, which is too large for the link"
            )
        return {"reply": reply}

    async def _client_left(self, request: ClientLeft, peer: Peer) -> None:
        if request.client:
            self._drop_client(self.hub_of(peer), request.client)
