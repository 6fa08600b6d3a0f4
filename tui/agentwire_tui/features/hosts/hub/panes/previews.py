"""Has a host send the screens of the pane that a client previews, and of no other."""

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.targets import Next
from agentwire_tui.protocol.panes import PreviewPane
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer


class FarPreviews(Feature):
    """A preview that was asked for while its host was down, or that a lost link ended, starts by itself."""

    def __init__(self, context: EngineContext, hosts: Hosts) -> None:
        super().__init__(context)
        self._hosts = hosts
        self._wanted: dict[Peer, tuple[Host, str]] = {}
        hosts.came_up.subscribe(self._resume)

    def add_requests(self, router: Router) -> None:
        router.wrap(PreviewPane, self._preview_pane)

    def client_left(self, peer: Peer) -> None:
        self._wanted.pop(peer, None)

    async def _preview_pane(self, request: PreviewPane, peer: Peer, near: Next) -> None:
        host, target = self._hosts.find(request.target or "")
        if (before := self._wanted.pop(peer, None)) and before[0] is not host:
            self.context.tasks.spawn(self._tell(before[0], peer))
        await near(PreviewPane(target=None if host or request.target is None else target))
        if host:
            self._wanted[peer] = host, target
            if not host.was_tried.is_set():
                peer.expect_slow_reply()
                await host.was_tried.wait()
            if self._wanted.get(peer) == (host, target):
                await host.forward(PreviewPane(target=target), peer)

    def _resume(self, host: Host) -> None:
        for peer, (wanted_from, _) in self._wanted.items():
            if wanted_from is host:
                self.context.tasks.spawn(self._tell(host, peer))

    async def _tell(self, host: Host, peer: Peer) -> None:
        """Tells the host what the client wants of it by now, which a later request may have changed."""
        wanted_from, target = self._wanted.get(peer, (None, None))
        if host.is_up and (wanted_from is host or peer in host.clients):
            await host.forward_if_possible(PreviewPane(target=target if wanted_from is host else None), peer)
