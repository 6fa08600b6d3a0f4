"""Stores each host's last panes, so that a hub which starts while the host is down still lists them."""

import asyncio
import time
from typing import TypedDict

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.panes.feature import FarPanes
from agentwire_tui.features.hosts.identity import server_key
from agentwire_tui.protocol.events import Pane
from agentwire_tui.store.kept_rows import KeptRows

_SOON_SECONDS = 1.0
_REFRESH_SECONDS = 60.0


class _Stored(TypedDict):
    """What is known of a host. These fields are stored."""

    server: str  # its `server_key`
    tmux_server: str | None
    version: str | None
    last_heard: float | None
    panes: list[Pane]  # without their titles, which are text from a conversation


class StoredPanes(Feature):
    """Saves a second after a pane has come or gone, once a minute, and when a link ends."""

    def __init__(self, context: EngineContext, hosts: Hosts, far_panes: FarPanes) -> None:
        super().__init__(context)
        self._hosts, self._far_panes = hosts, far_panes
        self._rows = KeptRows(context.store, "last_panes/")
        self._timers: dict[Host, asyncio.TimerHandle] = {}
        hosts.came_up.subscribe(self._save)
        hosts.unlinked.subscribe(self._save_if_it_was_up)
        hosts.removed.subscribe(self._erase)
        far_panes.listed_changed.subscribe(self._save_soon)

    async def start(self) -> None:
        for name, stored in (await self._rows.load()).items():
            host = self._hosts.by_name.get(name)
            if host is None or server_key(host.settings) != stored["server"]:
                self._rows.save_soon(name, None)
            elif not host.is_up and host.last_heard is None:
                host.tmux_server, host.last_heard = stored["tmux_server"], stored["last_heard"]
                host.version = host.version or stored["version"]
                self._far_panes.restore(host, stored["panes"])

    def _save_soon(self, host: Host) -> None:
        timer = self._timers.get(host)
        if timer and timer.when() > asyncio.get_running_loop().time() + _SOON_SECONDS:
            self._save_after(host, _SOON_SECONDS)

    def _save_after(self, host: Host, seconds: float) -> None:
        self._cancel(host)
        self._timers[host] = asyncio.get_running_loop().call_later(seconds, self._save, host)

    def _save_if_it_was_up(self, host: Host) -> None:
        if host in self._timers:
            self._save(host)

    def _save(self, host: Host) -> None:
        self._cancel(host)
        stored = _Stored(
            server=server_key(host.settings),
            tmux_server=host.tmux_server,
            version=host.version,
            last_heard=time.time() if host.link else host.last_heard,
            panes=[{**pane, "title": None} for pane in host.panes.values()],
        )
        self._rows.save_soon(host.name, stored)
        if host.link:
            self._save_after(host, _REFRESH_SECONDS)

    def _erase(self, host: Host) -> None:
        self._cancel(host)
        self._rows.save_soon(host.name, None)

    def _cancel(self, host: Host) -> None:
        if timer := self._timers.pop(host, None):
            timer.cancel()
