"""Adds the far panes to `status` and `targets`, which wait for no host, and marks stale ones in the lists."""

from typing import Any

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.engine.panes.pane_counts import count_panes, describe_targets
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.targets import Next
from agentwire_tui.protocol.control import GetStatus, ListTargets, StatusReply, TargetsReply
from agentwire_tui.protocol.panes import ListPanes, ListPrompts
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer


class FarStatus(Feature):
    def __init__(self, context: EngineContext, hosts: Hosts) -> None:
        super().__init__(context)
        self._hosts = hosts

    def add_requests(self, router: Router) -> None:
        router.wrap(GetStatus, self._get_status)
        router.wrap(ListTargets, self._list_targets)
        router.wrap(ListPanes, self._with_hosts_not_up)
        router.wrap(ListPrompts, self._with_hosts_not_up)

    async def _with_hosts_not_up(self, request: Any, peer: Peer, near: Next) -> Any:
        reply = await near(request)
        not_up = [host.event() for host in self._hosts if not host.is_up]
        return {**reply, "hosts_not_up": not_up} if not_up else reply

    async def _get_status(self, request: GetStatus, peer: Peer, near: Next) -> StatusReply:
        status = await near(request)
        for host in self._hosts:
            if host.is_up:
                for name, count in count_panes(host.panes.values()).items():
                    status[name] += count
            else:  # what its panes last asked may have been answered long ago
                status["panes"] += len(host.panes)
                status["hosts_not_up"][host.name] = host.state
        return status  # type: ignore[no-any-return]

    async def _list_targets(self, request: ListTargets, peer: Peer, near: Next) -> TargetsReply:
        targets = (await near(request))["targets"]
        for host in self._hosts:
            note = "" if host.is_up else f" ({host.name} is not up)"
            targets |= {name: about + note for name, about in describe_targets(host.panes.values()).items()}
        return {"targets": targets}
