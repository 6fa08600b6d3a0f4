"""What every screen works with."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from textual.app import App

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.topic import Topic
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.wire import EngineUnavailable, Json
from agentwire_tui.ui.appearance import Appearance
from agentwire_tui.ui.automation.status import AutomationStatus
from agentwire_tui.ui.engine_client import EngineClient
from agentwire_tui.ui.state.dashboard_state import DashboardState
from agentwire_tui.ui.toasts import Toasts


class AppServices:
    def __init__(
        self, app: App[Any], engine: EngineClient, now: Callable[[], float], config: Path | None
    ) -> None:
        self.app = app
        self.engine = engine
        self.state = DashboardState(now)
        self.automation = AutomationStatus(self.state)
        self.appearance = Appearance(app, config)
        self.toasts = Toasts(app)
        # Told of each event, after the board.
        self.events: Topic[[Event]] = Topic()
        self.events.subscribe(self.automation.apply)

    def spawn(self, work: Callable[[], Awaitable[None]]) -> None:
        """It belongs to the app, so it outlives the screen that began it."""
        self.app.run_worker(work, description="engine")

    def send_request(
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
