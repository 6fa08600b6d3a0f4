"""Keeps a hub's tmux clients from counting as users while their windows there are out of sight."""

import os

from agentwire_tui.base.errors import Refused
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.hosts.far.hubs import Hubs
from agentwire_tui.features.hosts.far.linked_hub import LinkedHub
from agentwire_tui.protocol.jump import SetClientsOutOfSight
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer
from agentwire_tui.tmux.server import TmuxError


class ClientsOutOfSight(Feature):
    def __init__(self, context: EngineContext, hubs: Hubs) -> None:
        super().__init__(context)
        self._hubs = hubs
        self._names: dict[LinkedHub, dict[int, str]] = {}  # and by process id
        hubs.unlinked.subscribe(self._on_unlinked)
        context.panes.was_listed.subscribe(self._apply)

    def add_requests(self, router: Router) -> None:
        router.add_with_peer(SetClientsOutOfSight, self._set_clients)

    async def _set_clients(self, request: SetClientsOutOfSight, peer: Peer) -> None:
        hub = self._hubs.hub_of(peer)
        peer.expect_slow_reply()
        names = self._names[hub] = {}  # a later request replaces it, even if that one finishes first
        if request.clients:
            try:
                listed = await self.context.tmux.run(["list-clients", "-F", "#{client_pid} #{client_name}"])
            except TmuxError as error:
                raise Refused(str(error)) from error
            by_pid = dict(line.partition(" ")[::2] for line in listed.splitlines())
            names |= {pid: by_pid[str(pid)] for pid in request.clients if str(pid) in by_pid}
        self._apply()

    def _on_unlinked(self, hub: LinkedHub) -> None:
        self._names.pop(hub, None)
        self._apply()

    def _apply(self) -> None:
        """A client counts only while it runs, since the next login may get its terminal's name."""
        names = frozenset(name for each in self._names.values() for pid, name in each.items() if _runs(pid))
        if names != self.context.tmux.clients_out_of_sight:
            self.context.tmux.clients_out_of_sight = names
            self.context.tasks.spawn(self.context.panes.refresh())


def _runs(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True
