"""What every screen works with."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from textual.app import App

from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.wire import EngineUnavailable, Json, Refused
from agentwire_tui.ui.automation.state import Automation
from agentwire_tui.ui.link import Engine
from agentwire_tui.ui.looks import Looks
from agentwire_tui.ui.state.board import Board
from agentwire_tui.ui.toasts import Toasts


class Services:
    def __init__(self, app: App[Any], engine: Engine, now: Callable[[], float], config: Path | None) -> None:
        self.app = app
        self.engine = engine
        self.board = Board(now)
        self.automation = Automation(self.board)
        self.looks = Looks(app, config)
        self.toasts = Toasts(app)
        # Told of each event, after the board.
        self.listeners: list[Callable[[Event], None]] = [self.automation.apply]

    def spawn(self, work: Callable[[], Awaitable[None]]) -> None:
        """It belongs to the app, so it outlives the screen that began it."""
        self.app.run_worker(work, description="engine")

    def send(
        self, request: str, *, done: str | Callable[[Json], str] = "", quiet: bool = False, **fields: object
    ) -> None:
        """Make a request without waiting for it. A refusal becomes a toast, unless `quiet`."""

        async def send() -> None:
            try:
                reply = await self.engine.request(request, **fields)
            except (Refused, EngineUnavailable) as error:
                if not quiet:
                    self.toasts.reply(str(error), "error")
            else:
                if done:
                    self.toasts.reply(done if isinstance(done, str) else done(reply))

        self.spawn(send)
