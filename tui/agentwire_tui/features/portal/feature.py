"""Keeps AgentWire's portal open while the config asks for it."""

import asyncio
import contextlib
import errno
import importlib
import os

from agentwire_tui.config.load import Config
from agentwire_tui.config.portal import PortalSettings
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.automation.feature import AutomationFeature
from agentwire_tui.features.pane_directory import PaneDirectory
from agentwire_tui.features.sharing import Sharing, port_digest
from agentwire_tui.protocol.portal import GetPortal, PortalReply
from agentwire_tui.protocol.router import Router

_RETRY_SECONDS = 2.0


class PortalFeature(Feature):
    """Opens, moves and closes the portal, and warns while it cannot be opened."""

    def __init__(
        self, context: EngineContext, automation: AutomationFeature, panes: PaneDirectory, sharing: Sharing
    ) -> None:
        super().__init__(context)
        self._automation, self._panes, self._sharing = automation, panes, sharing
        self._task: asyncio.Task[None] | None = None
        self._tried, self._changed = asyncio.Event(), asyncio.Event()
        self._is_open = self._closing = False
        self._problem = ""
        self._was_ours = True  # the port, when it was last tried

    @property
    def keeps_engine(self) -> bool:
        return self._settings.enabled

    @property
    def _settings(self) -> PortalSettings:
        return self.config.settings.portal

    def add_requests(self, router: Router) -> None:
        router.add(GetPortal, self._get_portal)

    async def start(self) -> None:
        self._sharing.changed.subscribe(self._on_sharing_changed)
        self._want_port()
        if self._settings.enabled:
            self._task = asyncio.create_task(self._run())
            await self._tried.wait()

    def config_changed(self, before: Config) -> None:
        if self._settings != before.settings.portal:
            self._want_port()
            self._changed.set()
            if self._task is None or self._task.done():
                self._task = asyncio.create_task(self._run())
            self.context.lifetime.recheck_idle_exit()

    async def close(self) -> None:
        self._closing = True
        self._changed.set()
        if self._task:
            await self._task

    async def _get_portal(self, request: GetPortal) -> PortalReply:
        hub = self._sharing.left_to(port_digest(self._settings.port)) if self._settings.enabled else None
        return {
            "open": self._is_open,
            "address": self._settings.address,
            "problem": self._problem,
            "hub": hub,
        }

    def _want_port(self) -> None:
        self._sharing.want("portal", [port_digest(self._settings.port)] if self._settings.enabled else [])

    def _on_sharing_changed(self) -> None:
        if self._sharing.uses_any_for("portal") != self._was_ours:
            self._changed.set()

    async def _run(self) -> None:
        """Serves while the portal is on. It tries again after a failure, because the port may come free."""
        try:
            while self._settings.enabled and not self._closing:
                self._changed.clear()
                self._was_ours = self._sharing.uses_any_for("portal")
                if not self._was_ours:
                    self._report("")
                    await self._changed.wait()
                    continue
                await asyncio.to_thread(importlib.import_module, "agentwire_tui.features.portal.rooms")
                if problem := await self._serve(self._settings):
                    self._report(f"the portal is not open: {problem}")
                    with contextlib.suppress(TimeoutError):
                        await asyncio.wait_for(self._changed.wait(), _RETRY_SECONDS)
        finally:
            self._report("")

    async def _serve(self, settings: PortalSettings) -> str | None:
        """Serves until the settings change. Returns what kept it from opening, if anything."""
        from agentwire_tui.features.portal.access import load_or_create_token, token_file
        from agentwire_tui.features.portal.rooms import PortalRooms
        from agentwire_tui.features.portal.server import PortalServer

        path = token_file(self.context.paths)
        try:
            token = settings.token or load_or_create_token(path)
        except (OSError, ValueError) as error:
            return f"{path}: {getattr(error, 'strerror', error)}"
        async with contextlib.aclosing(
            PortalRooms(self.context, self._panes, self._automation.dispatcher.step_started)
        ) as rooms:
            server = PortalServer(settings, token, rooms)
            try:
                await server.listen()
            except OSError as error:
                if error.errno == errno.EADDRINUSE:
                    return f"the engine of another tmux server, or another program, holds {settings.address}"
                return f"{settings.address}: {os.strerror(error.errno or errno.EINVAL).lower()}"
            self._is_open = True
            self._report("")
            await self._changed.wait()
            self._is_open = False
            await server.close()
        return None

    def _report(self, problem: str) -> None:
        self._tried.set()
        if problem != self._problem:
            if self._problem:
                self.context.events.withdraw(self._problem)
            if problem:
                self.context.events.warn(problem, sticky=True)
            self._problem = problem
