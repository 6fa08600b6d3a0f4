"""A job that the engine does beside watching and delivering."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from agentwire_tui.config.load import Config
from agentwire_tui.protocol.events import Event

if TYPE_CHECKING:
    from agentwire_tui.engine.engine import Engine


class Part:
    """A method `_on_NAME(peer, request)` answers the request NAME."""

    def __init__(self, engine: "Engine") -> None:
        self.engine, self.services = engine, engine.services

    @property
    def config(self) -> Config:
        return self.services.rules.config

    @property
    def keeps_engine(self) -> bool:
        """Whether the engine must watch without a client. Call `engine.review_stay` when it changes."""
        return False

    async def start(self) -> None:
        """Before the first client and the first pane."""

    def config_changed(self, before: Config) -> None:
        pass

    def present(self) -> Iterable[Event]:
        """What a new client is told before `ready`."""
        return ()

    async def forget(self, recordings: Sequence[str] | None) -> None:
        """Erase what it has stored of these recordings' text, or of all."""

    async def close(self) -> None:
        """While the queue, the panes and the store still work."""
