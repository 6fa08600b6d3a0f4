"""Lets a trigger's `hosts` name this server as `tui.hosts` does, in a config that all machines share."""

import asyncio

from agentwire_tui.config.load import Config
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.automation.feature import AutomationFeature
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts


class OwnNames(Feature):
    """A configured host that `Hosts` has left out is this engine's own server."""

    def __init__(self, context: EngineContext, hosts: Hosts, automation: AutomationFeature) -> None:
        super().__init__(context)
        self._hosts, self._automation = hosts, automation
        hosts.removed.subscribe(self._on_removed)

    async def start(self) -> None:
        self._update()

    def config_changed(self, before: Config) -> None:
        self._update()

    def _on_removed(self, host: Host) -> None:
        asyncio.get_running_loop().call_soon(self._update)  # once the list of hosts is whole again

    def _update(self) -> None:
        names = tuple(name for name in self.config.settings.hosts if name not in self._hosts.by_name)
        if names != self.context.active_config.own_names:
            self.context.active_config.own_names = names
            self._automation.apply_triggers()
