"""Holds what every screen works with: the engine's client, the state, the look and the toasts."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, Literal

from textual.app import App

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.topic import Topic
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.panes import JumpToPane, PreviewPane
from agentwire_tui.protocol.request import ReplyT, Request
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.ui.appearance import Appearance
from agentwire_tui.ui.engine_client import EngineClient
from agentwire_tui.ui.state.automation import AutomationStatus
from agentwire_tui.ui.state.dashboard_state import DashboardState
from agentwire_tui.ui.toasts import Toasts

# Why the dashboard closes: `jump` uncovers a pane, and after `stop` the engine is to be stopped too.
Ending = Literal["quit", "jump", "stop"]


class AppServices:
    """One for the app, handed to each screen."""

    def __init__(
        self, app: App[Any], engine: EngineClient, now: Callable[[], float], config: Path | None
    ) -> None:
        self.app = app
        self.engine = engine
        self.state = DashboardState(now)
        self.automation = AutomationStatus(self.state)
        self.appearance = Appearance(app, config)
        self.toasts = Toasts(app)
        self.in_popup = False  # of tmux, which covers the panes
        self.ending: Ending = "quit"
        self.typing_ended: dict[str, asyncio.Event] = {}  # of the last type-through, by its pane
        # Each event, after `state` has taken it.
        self.events: Topic[[Event]] = Topic()
        self.events.subscribe(self.automation.apply)

    def spawn(self, work: Callable[[], Awaitable[None]]) -> None:
        """Runs work in the background. It belongs to the app, so it outlives the screen that began it."""
        self.app.run_worker(work, description="engine")

    def quit(self, ending: Ending = "quit") -> None:
        self.ending = ending
        self.spawn(self.app.action_quit)

    def go_to_pane(self, pane: str) -> None:
        """Shows the pane in tmux. In a popup, the dashboard then closes, as it would cover the pane."""

        async def go() -> None:
            try:
                await self.engine.call(JumpToPane(target=pane))
            except (Refused, EngineUnavailable) as error:
                self.toasts.reply(str(error), "error")
            else:
                if self.in_popup:
                    self.ending = "jump"
                    await self.app.run_action("ask_to_quit")

        self.spawn(go)

    def preview(self, pane: str | None) -> None:
        """Asks for this pane's screens in place of the last pane's, or for none."""
        self.state.screens.wanted = pane
        self.send_request(PreviewPane(target=pane), quiet=True)

    def send_request(
        self, request: Request[ReplyT], done: str | Callable[[ReplyT], str] = "", quiet: bool = False
    ) -> None:
        """Sends a request without waiting. `done` becomes a toast, and so does a refusal unless it is
        `quiet`.
        """

        async def send() -> None:
            try:
                reply = await self.engine.call(request)
            except (Refused, EngineUnavailable) as error:
                if not quiet:
                    self.toasts.reply(str(error), "error")
            else:
                if done:
                    self.toasts.reply(done if isinstance(done, str) else done(reply))

        self.spawn(send)
