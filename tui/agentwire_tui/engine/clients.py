"""Carries out requests, for the socket's clients and for features that stand in for a client."""

from typing import cast

from agentwire_tui import __version__
from agentwire_tui.base.errors import Refused
from agentwire_tui.base.topic import Topic
from agentwire_tui.delivery.message import MessageRejected
from agentwire_tui.protocol.request import ReplyT, Request
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer
from agentwire_tui.protocol.wire import Json


class Clients:
    """The engine's one way in for requests. A request that names a far pane is passed to its host."""

    def __init__(self) -> None:
        self.router = Router(unknown=lambda name: f"this engine ({__version__}) has no request {name!r}")
        self.left: Topic[[Peer]] = Topic()
        self.connected: set[Peer] = set()  # to the socket
        self._own_peer = Peer()

    async def handle(self, peer: Peer, request: Json) -> Json:
        """Returns the fields of the reply, or raises `Refused`."""
        try:
            return await self.router.handle(peer, request)
        except MessageRejected as error:
            raise Refused(str(error)) from error

    async def call(self, request: Request[ReplyT]) -> ReplyT:
        """Carries out a feature's own request as if a client had sent it."""
        return cast(ReplyT, await self.handle(self._own_peer, request.to_wire()))
