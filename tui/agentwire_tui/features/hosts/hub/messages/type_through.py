"""Passes a client's keyboard to a far pane, for as long as one link lasts."""

import asyncio
import time
from dataclasses import dataclass, field

from agentwire_tui.base.errors import OutcomeUnknown, Refused
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.targets import Next, by_target
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer
from agentwire_tui.protocol.type_through import StartTypeThrough, StopTypeThrough, TypeThrough

_KEY_SECONDS = 3.0  # a key that has not arrived by then was meant for a screen that may have gone


@dataclass
class _Keyboard:
    """What one client types on one host."""

    in_order: asyncio.Lock = field(default_factory=asyncio.Lock)
    failed: set[str] = field(default_factory=set)  # the panes that have missed a key


class FarTypeThrough(Feature):
    """After one key has failed, no later key is sent: the rest of a command is not safe without its start."""

    def __init__(self, context: EngineContext, hosts: Hosts) -> None:
        super().__init__(context)
        self._hosts = hosts
        self._keyboards: dict[tuple[Host, Peer], _Keyboard] = {}
        hosts.unlinked.subscribe(self._drop)

    def add_requests(self, router: Router) -> None:
        router.wrap(StartTypeThrough, by_target(self._hosts, self._start))
        router.wrap(TypeThrough, self._type)
        router.wrap(StopTypeThrough, self._stop)

    def client_left(self, peer: Peer) -> None:
        self._drop(peer)

    def _drop(self, gone: Host | Peer) -> None:
        self._keyboards = {key: each for key, each in self._keyboards.items() if gone not in key}

    async def _start(self, host: Host, request: StartTypeThrough, peer: Peer) -> None:
        await host.forward(request, peer)
        self._keyboards[host, peer] = _Keyboard()

    async def _type(self, request: TypeThrough, peer: Peer, near: Next) -> None:
        host, pane = self._hosts.owner_of(request.pane)
        if host is None:
            await near(request)
            return
        peer.expect_slow_reply()
        pressed_at, keyboard = time.monotonic(), self._keyboards.get((host, peer))
        if keyboard is None:
            raise Refused(f"the link to {host.name} has ended, and this client's keyboard there with it")
        async with keyboard.in_order:
            if pane in keyboard.failed or keyboard is not self._keyboards.get((host, peer)):
                raise Refused("this client no longer has that pane's keyboard")
            try:
                await _send_keys(host, request.replace(pane=pane), peer, pressed_at)
            except Refused:
                keyboard.failed.add(pane)
                self.context.tasks.spawn(host.forward_if_possible(StopTypeThrough(pane=pane), peer))
                raise

    async def _stop(self, request: StopTypeThrough, peer: Peer, near: Next) -> None:
        host, pane = self._hosts.owner_of(request.pane)
        if host is None:
            await near(request)
        elif keyboard := self._keyboards.get((host, peer)):
            peer.expect_slow_reply()
            async with keyboard.in_order:
                await host.forward_if_possible(StopTypeThrough(pane=pane), peer)


async def _send_keys(host: Host, request: TypeThrough, peer: Peer, pressed_at: float) -> None:
    if (left := pressed_at + _KEY_SECONDS - time.monotonic()) <= 0:
        raise Refused(f"{host.name} is too slow, so the last keys were not sent")
    try:
        await asyncio.wait_for(host.forward(request, peer, within=left), left + _KEY_SECONDS)
    except TimeoutError:
        raise OutcomeUnknown(
            f"{host.name} does not answer, so the last keys may not have been typed"
        ) from None
