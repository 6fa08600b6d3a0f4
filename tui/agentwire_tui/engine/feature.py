"""The base class of every feature, with the calls that the engine makes to it."""

from collections.abc import Iterable, Sequence

from agentwire_tui.config.load import Config
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.protocol.events import Delivery, Event, Overview
from agentwire_tui.protocol.panes import Reason
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer


class Feature:
    """A job that the engine does beside watching and delivering. Override only the methods that it needs."""

    works_for_hubs = False  # if it keeps the engine, then for the sake of other engines

    def __init__(self, context: EngineContext) -> None:
        self.context = context

    @property
    def config(self) -> Config:
        return self.context.active_config.config

    @property
    def keeps_engine(self) -> bool:
        """Whether the engine must watch without a client. Call `recheck_idle_exit` when this changes."""
        return False

    def add_requests(self, router: Router) -> None:
        """Adds a handler for each request that it answers."""

    async def start(self) -> None:
        """Loads its state and subscribes to topics. It runs before the first client and the first pane."""

    def config_changed(self, before: Config) -> None:
        """Applies a reloaded config, which is `self.config` by now."""

    def initial_events(self) -> Iterable[Event]:
        """Returns the events that tell a new client of its present state, before `ready`."""
        return ()

    def awaited_message(self, id: str) -> Delivery | None:
        """Returns the finished message that a new client asks for, if it is one of its own."""
        return None

    def add_to_overview(self, overview: Overview) -> None:
        """Fills in its own fields of the `overview` event."""

    async def explain(self, pane: WatchedPane) -> Iterable[Reason]:
        """Returns its own lines for the `explain` command."""
        return ()

    def client_left(self, peer: Peer) -> None:
        """Drops what it kept for a client that has disconnected."""

    async def forget(self, recordings: Sequence[str] | None) -> None:
        """Erases what it has stored of these recordings' text, or of all recordings for None."""

    async def close(self) -> None:
        """Finishes or stops its work. The queue, the panes and the store still work at this point."""
