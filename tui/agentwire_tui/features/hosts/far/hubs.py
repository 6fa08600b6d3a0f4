"""Answers the requests of the hubs that have linked to this engine."""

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
    ClientLeft,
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


class Hubs(Feature):
    """Keeps the open links, and carries out what the hubs forward."""

    def __init__(self, context: EngineContext) -> None:
        super().__init__(context)
        self.by_peer: dict[Peer, LinkedHub] = {}
        on_fault = context.faults.handler_for("following a hub")
        self.linked: Topic[[LinkedHub]] = Topic(on_fault)
        self.unlinked: Topic[[LinkedHub]] = Topic(on_fault)

    def hub_of(self, peer: Peer) -> LinkedHub:
        if peer not in self.by_peer:
            raise Refused("`link` comes first")
        return self.by_peer[peer]

    def add_requests(self, router: Router) -> None:
        router.add_with_peer(OpenLink, self._open_link)
        router.add_with_peer(FollowHost, self._follow_host)
        router.add(Ping, self._ping)
        router.add_with_peer(Forward, self._forward)
        router.add_with_peer(ClientLeft, self._client_left)

    def client_left(self, peer: Peer) -> None:
        if hub := self.by_peer.pop(peer, None):
            for client in hub.clients.values():
                self.context.clients.left.publish(client)
            self.unlinked.publish(hub)

    async def _open_link(self, request: OpenLink, peer: Peer) -> LinkOpened:
        for old in [hub.peer for hub in self.by_peer.values() if hub.id == request.hub]:
            self.client_left(old)
            self.context.tasks.spawn(old.close())
        peer.mask = masked_event
        self.by_peer[peer] = LinkedHub(peer, request)
        self.linked.publish(self.by_peer[peer])
        capabilities = [kind.wire_name for kind in self.context.clients.router.requests]
        return {"version": __version__, "capabilities": capabilities, "clock": time.time()}

    async def _follow_host(self, request: FollowHost, peer: Peer) -> None:
        await self.context.clients.handle(self.hub_of(peer).client(0), Subscribe(dashboard=True).to_wire())

    async def _ping(self, request: Ping) -> Pong:
        return {"clock": time.time()}

    async def _forward(self, request: Forward, peer: Peer) -> Forwarded:
        client, name = self.hub_of(peer).client(request.client), str(request.sent.get("request"))
        if time.time() > request.deadline:
            raise Refused("the request came too late, and was not carried out")
        peer.expect_slow_reply()  # heartbeats must not wait behind it
        if name == PreviewPane.wire_name:
            self.context.events.subscribers.setdefault(client, Subscriber(client, False, None, held=None))
        return {"reply": await masked_reply(name, await self.context.clients.handle(client, request.sent))}

    async def _client_left(self, request: ClientLeft, peer: Peer) -> None:
        if request.client and (client := self.hub_of(peer).clients.pop(request.client, None)):
            self.context.clients.left.publish(client)
