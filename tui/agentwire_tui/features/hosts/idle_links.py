"""Closes this engine's links once only other hubs are left as its clients.

Without it, two engines that name each other as hosts would each be the client that keeps the other running.
"""

import asyncio

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.hosts.far.hubs import Hubs
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.protocol.server import Peer

_LINGER_SECONDS = 2.0  # lets a script's next command find the links still open


class IdleLinks(Feature):
    def __init__(self, context: EngineContext, hosts: Hosts, hubs: Hubs) -> None:
        super().__init__(context)
        self._hosts, self._hubs = hosts, hubs
        self._timer: asyncio.TimerHandle | None = None
        hubs.linked.subscribe(lambda hub: self._check_soon())
        context.lifetime.work_changed.subscribe(self._check_soon)

    def client_left(self, peer: Peer) -> None:
        self._check_soon()

    def _check_soon(self) -> None:
        if self._timer is None and self._hubs.by_peer and self._hosts.is_wanted:
            self._timer = asyncio.get_running_loop().call_later(_LINGER_SECONDS, self._check)

    def _check(self) -> None:
        self._timer = None
        has_own_clients = bool(self.context.clients.connected - self._hubs.by_peer.keys())
        if not (has_own_clients or self.context.lifetime.stays_for_itself):
            self._hosts.disconnect()
