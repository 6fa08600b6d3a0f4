"""Builds the engine's parts, runs them with the features that it is given, and closes them in order."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.base.tasks import TaskSet
from agentwire_tui.config.load import Config
from agentwire_tui.desktop.desktop import Desktop
from agentwire_tui.engine.active_config import ActiveConfig
from agentwire_tui.engine.attention import call_for_attention
from agentwire_tui.engine.clients import Clients
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.event_bus import EventBus
from agentwire_tui.engine.faults import FaultGuard
from agentwire_tui.engine.feature import Feature
from agentwire_tui.engine.hits import HitReporter
from agentwire_tui.engine.lifetime import Lifetime
from agentwire_tui.engine.listener import SocketListener
from agentwire_tui.engine.overview import build_overview
from agentwire_tui.engine.panes.captures import Captures
from agentwire_tui.engine.panes.registry import PaneRegistry
from agentwire_tui.engine.panes.services import PaneServices
from agentwire_tui.engine.queue_requests import QueueRequests
from agentwire_tui.engine.queues.relaying import RelayRouter
from agentwire_tui.engine.queues.service import DeliveryService
from agentwire_tui.engine.reloading import Reloader
from agentwire_tui.engine.requests import EngineRequests
from agentwire_tui.protocol.engine_lock import EngineLock
from agentwire_tui.protocol.events import Activity, Stopping
from agentwire_tui.protocol.server import Peer, Server
from agentwire_tui.store.store import Store
from agentwire_tui.tmux.server import Tmux

LIST_SECONDS = 1.0
FEATURE_SECONDS = 10.0  # to start, or to close
_LISTINGS_PER_BRANCH_CHECK = 3


class Engine:
    """The one process that watches a tmux server. It knows its features only as `Feature`."""

    def __init__(self, paths: EnginePaths, config: Config, on_demand: bool, lock: EngineLock) -> None:
        self._loop = asyncio.get_running_loop()
        self._features: list[Feature] = []
        self._list_now = asyncio.Event()
        self._lifetime = lifetime = Lifetime(
            on_demand, self._has_work, has_clients=lambda: bool(self._server.peers)
        )
        self._services = services = self._build_services(paths, config)
        tasks, faults = TaskSet(), services.faults
        panes = PaneRegistry(services, paths)
        delivery = DeliveryService(services, panes)
        self.context = EngineContext(
            paths=paths,
            active_config=services.active_config,
            reloader=Reloader(services, paths, panes, tasks, faults, lifetime.recheck_idle_exit),
            panes=panes,
            hits=services.hits,
            delivery=delivery,
            events=services.events,
            clients=Clients(),
            store=services.store,
            tmux=services.tmux,
            desktop=services.desktop,
            tasks=tasks,
            faults=faults,
            lifetime=lifetime,
            publish_overview=self._publish_overview,
        )
        self._relaying = RelayRouter(delivery, panes)
        clients = self.context.clients
        self.router = clients.router
        EngineRequests(self.context, self._features).add_requests(self.router)
        QueueRequests(self.context).add_requests(self.router)
        self._server = Server(clients.handle, clients.left.publish, services.events.warn)
        clients.connected = self._server.peers
        clients.left.subscribe(self._on_client_left)
        self._listener = SocketListener(self.context, self._server, lock)
        self.context.reloader.config_changed.subscribe(self._on_config_changed)
        panes.server_changed.subscribe(self.context.review_staying)
        delivery.busy_changed.subscribe(lifetime.recheck_idle_exit)
        lifetime.work_changed.subscribe(self._publish_overview)
        lifetime.exiting_idle.subscribe(self._server.stop_listening)

    def add_features(self, *features: Feature) -> None:
        """Adds features before `run`. They start and close in this order."""
        self._features += features
        for feature in features:
            feature.add_requests(self.router)

    async def run(self) -> None:
        """Serves until the engine is stopped, or has been idle, and then closes everything."""
        context = self.context
        self._loop.set_exception_handler(context.faults.on_loop_error)
        try:
            await context.hits.load()
            await context.panes.names.load()
            await context.delivery.load()
            with context.faults.guard("watching the config"):
                context.reloader.start()
            for feature in self._features:
                await self._run_with_time_limit(f"starting {type(feature).__name__}", feature.start())
            await self._listener.listen()
            context.lifetime.start()
            context.tasks.spawn(self._follow_panes())
            await context.lifetime.stopping.wait()
        finally:
            await self._shut_down()

    def _build_services(self, paths: EnginePaths, config: Config) -> PaneServices:
        events, tmux, settings = EventBus(), Tmux(paths.tmux_socket), config.settings
        store = Store(
            paths.store,
            max_recording_bytes=settings.recording.max_bytes,
            max_hits=settings.max_hits,
            warn=self._warn_from_store_thread,
        )
        faults = FaultGuard(events, paths.log, self._lifetime.watching.is_set)
        return PaneServices(
            tmux=tmux,
            active_config=ActiveConfig(config, lambda trigger, text: events.warn(text, trigger=trigger.name)),
            events=events,
            store=store,
            hits=HitReporter(events, store, faults.handler_for("acting on a hit")),
            desktop=Desktop(settings, tmux, paths.state / "sounds", events.emit, events.warn),
            faults=faults,
            captures=Captures(tmux, events.warn),
            list_panes_soon=self._list_now.set,
            call_for_attention=lambda prompt: call_for_attention(self.context, prompt),
        )

    def _has_work(self, counts_hubs: bool) -> bool:
        features = (feature for feature in self._features if counts_hubs or not feature.works_for_hubs)
        return self.context.delivery.waiting > 0 or any(feature.keeps_engine for feature in features)

    async def _follow_panes(self) -> None:
        """Lists the panes once a second, or sooner on request, and does the chores that go with it."""
        context = self.context
        await context.lifetime.watching.wait()
        listings = 0
        while True:
            self._list_now.clear()
            with context.faults.guard("following the panes"):
                await self._listener.restore_if_removed()
                await context.panes.refresh(quick=True)
                context.panes.first_listed.set()
                context.tasks.spawn(context.delivery.tidy())
                if (listings := listings + 1) % _LISTINGS_PER_BRANCH_CHECK == 0:
                    context.tasks.spawn(context.panes.read_branches())
                self._publish_activity()
                for message in context.active_config.new_profile_timeouts():
                    context.events.warn(message, sticky=True)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(LIST_SECONDS):
                    await self._list_now.wait()

    def _publish_overview(self) -> None:
        if self.context.events.dashboards:
            self.context.events.emit(build_overview(self.context, self._features))

    def _publish_activity(self) -> None:
        printed = {pane.id: pane.take_printed() for pane in self.context.panes.by_id.values() if pane.printed}
        if printed:
            self.context.events.emit(Activity(type="activity", time=time.time(), panes=printed))

    def _on_config_changed(self, before: Config) -> None:
        for feature in self._features:
            with self.context.faults.guard(f"applying the config to {type(feature).__name__}"):
                feature.config_changed(before)

    def _on_client_left(self, peer: Peer) -> None:
        for feature in self._features:
            feature.client_left(peer)
        self.context.delivery.hold_for_edit(peer, None)
        if self.context.events.subscribers.pop(peer, None):
            self._list_now.set()
            self._publish_overview()
        self.context.lifetime.client_left()

    def _warn_from_store_thread(self, message: str) -> None:
        is_starting = not self._lifetime.is_watching
        with contextlib.suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._on_store_trouble, message, is_starting)

    def _on_store_trouble(self, message: str, sticky: bool) -> None:
        context = self.context
        context.events.warn(message, sticky=sticky)
        # A damaged store has been replaced by an empty one, which must learn what only memory holds now.
        context.hits.save_mutes_again()
        context.panes.names.save()
        context.delivery.messages.save_all_again()
        context.tasks.spawn(context.delivery.typing.save_again())

    async def _run_with_time_limit(self, doing: str, work: Awaitable[None]) -> None:
        with self.context.faults.guard(doing):
            await asyncio.wait_for(work, FEATURE_SECONDS)

    async def _shut_down(self) -> None:
        context = self.context
        context.lifetime.stop()
        self._listener.close()
        await self._run_with_time_limit("closing the config's watcher", context.reloader.close())
        for feature in self._features:
            await self._run_with_time_limit(f"closing {type(feature).__name__}", feature.close())
        for closing in (self._relaying, context.delivery, context.panes):
            with context.faults.guard(f"closing {type(closing).__name__}"):
                await closing.close()
        context.tasks.cancel()
        await self._services.captures.close()
        await context.desktop.close()
        context.store.close()
        context.events.emit(Stopping(type="stopping", time=time.time()))
        await self._server.close()
