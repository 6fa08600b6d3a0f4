"""The base of every screen: keys and clicks on hints both become actions from the table."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Sequence
from typing import ClassVar

from textual import events
from textual.screen import Screen

from agentwire_tui.ui import key_tables, keymap
from agentwire_tui.ui.key_tables import KeyAction, find
from agentwire_tui.ui.services import AppServices
from agentwire_tui.ui.widgets.key_bar import Hint, KeyBar
from agentwire_tui.ui.widgets.text_field import TakesText

# Nothing is laid out narrower than this, so no widget is left with no room. A narrower terminal crops it.
NARROWEST = 16
LONGEST_WAIT_SECONDS = 3.0


class BaseScreen(Screen[None]):
    """A screen with a table of key actions, and a key bar."""

    DEFAULT_CSS = (
        f"BaseScreen DashboardView, BaseScreen LabPanels, BaseScreen #frame {{ min-width: {NARROWEST}; }}"
    )
    AUTO_FOCUS: ClassVar[str | None] = ""
    ACTIONS: ClassVar[Sequence[KeyAction]] = ()
    FREEZES_VIEW: ClassVar[bool] = False  # it hides so much of the dashboard that only the top bar goes on

    def __init__(self, services: AppServices) -> None:
        super().__init__()
        self.services = services
        self.state = services.state
        self.key_bar = KeyBar()

    @property
    def typing(self) -> bool:
        return isinstance(self.focused, TakesText)

    def hint(self, action_id: str, label: str = "", key: str = "", essential: bool = False) -> Hint:
        return Hint(find(self.ACTIONS, action_id), label, key, essential=essential)

    async def perform(self, action: KeyAction, key: str = "") -> None:
        raise NotImplementedError

    def redraw(self) -> None:
        """Shows the state as it now is."""
        raise NotImplementedError

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Whether a binding applies.

        The bindings hold the usual keys, which a remapped action no longer has.
        """
        if action != "perform":
            return True
        found = find(self.ACTIONS, str(parameters[0]))
        return self.offers(found) and found not in keymap.remapped

    def offers(self, action: KeyAction) -> bool:
        return action.while_typing or not self.typing

    async def take_input(self, event: events.Event) -> bool:
        """Returns True if it has taken a key, paste or click before any binding, even that for quitting."""
        return False

    async def take_key(self, key: events.Key) -> bool:
        """Performs the action that the user has given this key, if there is one."""
        names = {key.key, key.character if key.is_printable else None}
        for action in self.ACTIONS if keymap.remapped else ():
            if names.intersection(keymap.remapped.get(action, ())) and self.offers(action):
                await self.perform(action, key.key)
                return True
        return False

    async def action_perform(self, action_id: str, key: str) -> None:
        await self.perform(find(self.ACTIONS, action_id), key)

    def on_key_bar_clicked(self, message: KeyBar.Clicked) -> None:
        # In the app's queue, like a key: a screen cannot wait for its own removal.
        self.app.call_later(self.perform, message.action)

    @property
    def has_unsaved_work(self) -> bool:
        """Whether closing it would lose something that the user has written."""
        return False

    def leave(self, then: Callable[[], None]) -> None:
        """Calls `then`, after asking the user if the screen holds unsaved work."""
        then()

    async def load(self) -> None:
        """Fetches what the first key would act on."""

    @property
    def waits_for_replies(self) -> bool:
        """False for a screen whose requests go to a host. No key waits for those."""
        return True

    async def run_before_next_key(self, work: Awaitable[None]) -> None:
        """Runs work, and makes the next keys wait for its outcome, though not for an engine that hangs."""
        done = asyncio.Event()

        async def run() -> None:
            try:
                await work
            finally:
                done.set()

        self.services.spawn(run)
        if self.waits_for_replies:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(done.wait(), LONGEST_WAIT_SECONDS)

    async def open(self, screen: "BaseScreen") -> None:
        await self.app.push_screen(screen)
        await screen.run_before_next_key(screen.load())

    def pair_hint(self, first: str, second: str, label: str = "") -> Hint:
        keys = [key_tables.key_name(each, self.ACTIONS) for each in (first, second)]
        return self.hint(second, label, ("" if max(map(len, keys)) == 1 else " ").join(keys))

    def move_hint(self, label: str = "") -> Hint:
        return self.pair_hint("up", "down", label)
