"""Tells each host which of its tmux clients run in a local pane that the user has left.

To the host such a client is a user in a pane, whose questions and turns therefore need no call.
"""

import asyncio
import contextlib

from agentwire_tui.base.errors import Refused
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.jump.attached_panes import AttachedPanes
from agentwire_tui.protocol.jump import SetClientsOutOfSight

_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 1.0, 120.0


class OutOfSight(Feature):
    def __init__(self, context: EngineContext, hosts: Hosts, attached: AttachedPanes) -> None:
        super().__init__(context)
        self._hosts, self._attached = hosts, attached
        self._left: dict[Host, frozenset[str]] = {}  # the local panes that its present link is told of
        self._telling: dict[Host, asyncio.Task[None]] = {}
        context.panes.was_listed.subscribe(self._review)
        hosts.came_up.subscribe(self._forget)
        hosts.removed.subscribe(self._forget)

    def _review(self) -> None:
        if not self._hosts.by_name:
            return
        attached = self._attached.by_host()
        for host in self._hosts:
            left = frozenset(pane.id for pane in attached.get(host.name, ()) if not pane.in_use)
            if host.is_up and left != self._left.get(host, frozenset()):
                self._forget(host)
                self._left[host] = left
                self._telling[host] = self.context.tasks.spawn(self._tell(host, left))

    def _forget(self, host: Host) -> None:
        self._left.pop(host, None)
        if telling := self._telling.pop(host, None):
            telling.cancel()

    async def _tell(self, host: Host, left: frozenset[str]) -> None:
        """Goes on, less and less often, while one of the panes has no client, as it may be logging in."""
        pause = _FIRST_RETRY_SECONDS
        with contextlib.suppress(Refused):  # a new link is told anew, and an older release cannot be told
            while True:
                found = await self._attached.find_clients(host) if left else {}
                await host.call(SetClientsOutOfSight(clients=[pid for pid in found if found[pid] in left]))
                if left <= set(found.values()):
                    return
                await asyncio.sleep(pause)
                pause = min(2 * pause, _LONGEST_RETRY_SECONDS)
