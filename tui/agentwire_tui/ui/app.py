"""Wires the engine's events and the user's keys to the screens."""

import asyncio
import contextlib
import signal
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import events
from textual.app import App
from textual.binding import Binding, BindingType
from textual.filter import LineFilter

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.control import SetFocus
from agentwire_tui.protocol.editing import WarningCleared
from agentwire_tui.protocol.events import Delivery, Event, Warned
from agentwire_tui.protocol.queue import ListQueue
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.ui.automation.commands import commands
from agentwire_tui.ui.automation_keys import EVERYWHERE
from agentwire_tui.ui.composer.draft_store import DraftStore
from agentwire_tui.ui.dashboard import Dashboard
from agentwire_tui.ui.engine_client import EngineClient
from agentwire_tui.ui.escaped_keys import keep_escapes
from agentwire_tui.ui.key_tables import key_name
from agentwire_tui.ui.modals.modal import SHORT, Modal
from agentwire_tui.ui.popup.controller import PopupController
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.state.dashboard_state import ConnectionStatus
from agentwire_tui.ui.state.feed import FeedRow
from agentwire_tui.ui.terminal_colours import TerminalColours
from agentwire_tui.ui.widgets.base_screen import BaseScreen
from agentwire_tui.ui.widgets.text_field import TakesText

FLUSH_SECONDS = 0.07
# Behind a dialog each change repaints the whole terminal, so it waits longer once the keys have stopped.
DIALOG_FLUSH_SECONDS, _KEYS_STOPPED_SECONDS = 0.9, 2.0
_USER_INPUT = (events.Key, events.Paste, events.MouseDown, events.MouseUp)
_GOODBYE_SECONDS = 3


class AgentWireApp(App[None]):
    """The Textual app. It applies each event to the state, and redraws in batches."""

    TITLE = "agentwire-tui"
    ENABLE_COMMAND_PALETTE: ClassVar[bool] = False  # ours fits a strip or a sidebar
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c,ctrl+q", "ask_to_quit", show=False, priority=True)
    ]
    VERTICAL_BREAKPOINTS = [(0, "-strip"), (SHORT, "-tall")]  # noqa: RUF012
    CSS = """
    ToastRack { max-height: 60%; margin-bottom: 2; scrollbar-size-vertical: 0; padding-right: 2; }
    Toast { width: 48; max-width: 100%; padding: 0 1; background: $panel; }
    Toast.-information { border-left: outer $primary; }
    Toast.-information .toast--title { color: $primary; }
    .-strip ToastRack { max-height: 8; margin: 1 0; padding: 0; }
    .-strip Toast { width: 100%; margin: 0; }
    Modal.-cramped ToastRack { max-height: 0; }
    """

    def __init__(
        self, engine: EngineClient, now: Callable[[], float] = time.time, config: Path | None = None
    ) -> None:
        super().__init__()
        self._terminal_colours = [TerminalColours(coloured=not self.no_color)]
        self.services = AppServices(self, engine, now, config)
        self.services.appearance.load()
        self.state = self.services.state
        self.popups = PopupController(self.services)
        self.drafts = DraftStore(self.services)
        self.dashboard = Dashboard(self.services, self.popups, self.drafts)
        self.dashboard.commands |= commands(self.services)
        self._flush_is_due = False

    def run_until_quit(self) -> None:
        """Runs the app. Unlike with `run`, SIGTERM and SIGHUP also leave the terminal as it was."""

        def end() -> None:
            # Once the terminal has gone, Textual can wait for ever to write to it.
            signal.alarm(_GOODBYE_SECONDS)
            self.services.spawn(self.action_quit)

        async def run() -> None:
            for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(number, end)
            await self.run_async()

        keep_escapes()
        asyncio.run(run())
        signal.alarm(0)

    async def action_ask_to_quit(self) -> None:
        """Quits, but asks first if there is unsaved work. The same key again then quits."""
        if isinstance(screen := self.screen, BaseScreen) and screen.has_unsaved_work:
            screen.leave(lambda: self.services.spawn(self.action_quit))
        else:
            await self.action_quit()

    async def action_quit(self) -> None:
        self._redraw()  # which takes the last keys into the draft
        await self.drafts.save_now()
        self.exit()

    def get_line_filters(self) -> Sequence[LineFilter]:
        return self._terminal_colours if self.services.appearance.is_terminals else super().get_line_filters()

    def get_default_screen(self) -> Dashboard:
        return self.dashboard

    def on_mount(self) -> None:
        self.services.spawn(partial(self.services.engine.run, self))
        self.call_after_refresh(self._warn_of_appearance_problems)
        self.watch(self, "app_focus", self._report_focus, init=False)
        self.set_interval(1, self._flush_soon)  # waiting times and sparklines move on

    def event_received(self, event: Event) -> None:
        if event["type"] == "delivery" and self.state.messages.is_bad_news(event):
            self._announce_trouble(event)
        elif event["type"] == "host" and self.state.hosts.newly_needs_attention(event):
            self.services.toasts.announce(f"{event['host']} needs attention", event["reason"], "error")
        self.state.apply(event)
        self.services.events.publish(event)
        if event["type"] in ("prompt", "prompt_changed", "prompt_closed"):
            self.popups.review()
        elif event["type"] == "warning":
            self.services.toasts.announce("Warning", event["message"], "warning")
        elif event["type"] == "notify":
            self.services.toasts.announce(event["title"], event["body"])
        elif event["type"] == "plan":
            self.services.toasts.announce(
                f"{self.state.mention_in(event)} offers a plan",
                f"Press {key_name('plan', EVERYWHERE)} to read it.",
            )
        elif event["type"] == "looks_changed":
            self._reload_appearance()
        elif event["type"] == "bell":
            self.bell()
        elif event["type"] == "pane" and event["state"] == "gone":
            self.drafts.pane_closed(event["pane"])
        elif event["type"] == "ready":
            self._report_focus()
            self.services.spawn(self.drafts.load)
            self.services.spawn(self._load_finished_messages)
        self._flush_soon()

    def _reload_appearance(self) -> None:
        appearance = self.services.appearance
        for message in map(str, appearance.problems):
            self.state.apply(WarningCleared(type="warning_cleared", time=self.state.now(), message=message))
        appearance.load()
        self._warn_of_appearance_problems()
        for screen in self.screen_stack:
            screen.query("*").refresh()  # for the names of keys

    def _warn_of_appearance_problems(self) -> None:
        for message in map(str, self.services.appearance.problems):
            self.event_received(
                Warned(type="warning", time=self.state.now(), message=message, pane=None, trigger=None)
            )

    def _announce_trouble(self, message: Delivery) -> None:
        title = f"Message to {self.state.mention_in(message)} {message['status']}"
        self.services.toasts.announce(
            title, f"{message['reason']}. Press {key_name('queue')} to see it.", "error"
        )

    async def _load_finished_messages(self) -> None:
        with contextlib.suppress(Refused, EngineUnavailable):
            reply = await self.services.engine.call(ListQueue())
            self.state.messages.load(reply["deliveries"], self.state.now())
            self._flush_soon()

    def history_loaded(self, rows: Sequence[FeedRow]) -> None:
        self.state.feed.load(rows)
        self._flush_soon()

    def connection_ended(self, connection: ConnectionStatus, failure: str = "") -> None:
        self.state.disconnect(connection, failure)
        self.services.automation.disconnect()
        if connection == "lost":
            self.services.toasts.reply("The engine went away. Starting a new one.", "error")
        self.flush()

    def _report_focus(self) -> None:
        self.services.send_request(SetFocus(focused=self.app_focus), quiet=True)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, _USER_INPUT) and not event.is_forwarded:
            if not self.popups.lets_through(event):
                return
            self.app_focus = True  # gives a text field its focus back, if the terminal had lost it
            if isinstance(self.screen, BaseScreen) and await self.screen.take_input(event):
                return
            if isinstance(self.focused, TakesText) and (text := _typed_text(event)):
                self.focused.take(text)
                return
            screen = self.screen
            if (
                isinstance(event, events.Key)
                and isinstance(screen, BaseScreen)
                and await screen.take_key(event)
            ):
                return
        await super().on_event(event)

    def flush(self) -> None:
        self._flush_is_due = False
        if not self.screen_stack:
            return
        self.popups.review()
        self._redraw()

    def _redraw(self) -> None:
        for screen in self.screen_stack:
            if isinstance(screen, BaseScreen):
                screen.redraw()

    def _flush_soon(self) -> None:
        if not self._flush_is_due:
            self._flush_is_due = True
            is_resting = self.popups.seconds_since_key > _KEYS_STOPPED_SECONDS
            is_slow = is_resting and any(isinstance(screen, Modal) for screen in self.screen_stack)
            self.set_timer(DIALOG_FLUSH_SECONDS if is_slow else FLUSH_SECONDS, self.flush)


def _typed_text(event: events.Event) -> str | None:
    if isinstance(event, events.Paste):
        return event.text
    return event.character if isinstance(event, events.Key) and event.is_printable else None
