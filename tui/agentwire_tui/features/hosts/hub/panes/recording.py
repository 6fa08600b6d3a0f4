"""Routes `record`, and each `take_recorded` that follows it, to the host of the pane."""

import contextlib
from typing import Any

from agentwire_tui.base.errors import Refused
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.targets import Next, by_target
from agentwire_tui.protocol.record import RecordedOutput, RecordingBegun, RecordPane, TakeRecorded
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer


class FarRecording(Feature):
    def __init__(self, context: EngineContext, hosts: Hosts) -> None:
        super().__init__(context)
        self._hosts = hosts
        self._recording_on: dict[Peer, Host] = {}

    def add_requests(self, router: Router) -> None:
        router.wrap(RecordPane, self._record)
        router.wrap(TakeRecorded, self._take)

    def client_left(self, peer: Peer) -> None:
        self._recording_on.pop(peer, None)

    async def _record(self, request: RecordPane, peer: Peer, near: Next) -> Any:
        self.client_left(peer)
        return await by_target(self._hosts, self._record_far)(request, peer, near)

    async def _record_far(self, host: Host, request: RecordPane, peer: Peer) -> RecordingBegun:
        begun = await host.forward(request, peer)
        if min(begun["width"], begun["height"]) < 1:
            raise Refused(f"{host.name} has given the pane no size")
        self._recording_on[peer] = host
        return {**begun, "profiles": str(self.config.profiles_folder)}  # a host names no folder here

    async def _take(self, request: TakeRecorded, peer: Peer, near: Next) -> RecordedOutput:
        if (host := self._recording_on.get(peer)) is None:
            return await near(request)  # type: ignore[no-any-return]
        if peer not in host.clients:
            raise Refused(f"the link to {host.name} has ended, and the recording with it")
        taken = await host.forward(request, peer)
        if not all(kind == "o" or (kind == "r" and _is_size(text)) for _, kind, text in taken["events"]):
            raise Refused(f"{host.name} has sent a recording that cannot be read")
        return taken


def _is_size(text: str) -> bool:
    with contextlib.suppress(ValueError):
        width, height = map(int, text.split("x"))
        return min(width, height) > 0
    return False
