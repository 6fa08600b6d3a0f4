"""Gives a feature the parts of the engine that it may use."""

from collections.abc import Callable
from dataclasses import dataclass

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.base.tasks import TaskSet
from agentwire_tui.desktop.desktop import Desktop
from agentwire_tui.engine.active_config import ActiveConfig
from agentwire_tui.engine.clients import Clients
from agentwire_tui.engine.event_bus import EventBus
from agentwire_tui.engine.faults import FaultGuard
from agentwire_tui.engine.hits import HitReporter
from agentwire_tui.engine.lifetime import Lifetime
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.panes.registry import PaneRegistry
from agentwire_tui.engine.queues.service import DeliveryService
from agentwire_tui.engine.reloading import Reloader
from agentwire_tui.store.store import Store
from agentwire_tui.tmux.server import Tmux


@dataclass(frozen=True)
class EngineContext:
    """The engine as its features and request handlers see it. No feature is reached through it."""

    paths: EnginePaths
    active_config: ActiveConfig
    reloader: Reloader
    panes: PaneRegistry
    hits: HitReporter
    delivery: DeliveryService
    events: EventBus
    clients: Clients
    store: Store
    tmux: Tmux
    desktop: Desktop
    tasks: TaskSet  # cancelled when the engine stops
    faults: FaultGuard
    lifetime: Lifetime
    publish_overview: Callable[[], None]

    def review_staying(self) -> None:
        """Decides anew whether the engine stays, after tmux or a dashboard has come or gone."""
        has_dashboard = any(subscriber.keeps_engine for subscriber in self.events.subscribers.values())
        self.lifetime.staying.follow(self.panes.listing.server, has_dashboard)
        self.lifetime.recheck_idle_exit()

    async def find_pane(self, target: str) -> WatchedPane:
        """Finds the pane that a request names, or raises `Refused`.

        It lists the panes again first, because a session may have been renamed a moment ago.
        """
        self.lifetime.start_watching()
        await self.panes.refresh()
        # A name can mean "the session's one agent", so it depends on every pane.
        await self.panes.settle(only=target if target in self.panes.by_id else None)
        return self.panes.addressed_by(target)
