"""A screen whose keys keep their meaning, however fast they come."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from agentwire_tui.ui import actions
from agentwire_tui.ui.widgets.action_screen import ActionScreen
from agentwire_tui.ui.widgets.key_bar import Hint

LONGEST_WAIT_SECONDS = 3.0


class OrderlyScreen(ActionScreen):
    @property
    def holds_work(self) -> bool:
        """Whether closing it would lose something that the user has written."""
        return False

    def leave(self, then: Callable[[], None]) -> None:
        """It asks first if it holds work."""
        then()

    async def load(self) -> None:
        """Fetches what the first key would act on."""

    async def in_turn(self, work: Awaitable[None]) -> None:
        """The keys behind this one wait for its outcome, though not for an engine that hangs."""
        done = asyncio.Event()

        async def run() -> None:
            try:
                await work
            finally:
                done.set()

        self.services.spawn(run)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(done.wait(), LONGEST_WAIT_SECONDS)

    async def open(self, screen: ActionScreen) -> None:
        await self.app.push_screen(screen)
        if isinstance(screen, OrderlyScreen):
            await screen.in_turn(screen.load())

    def pair_hint(self, first: str, second: str, label: str = "") -> Hint:
        keys = [actions.key(each, self.ACTIONS) for each in (first, second)]
        return self.hint(second, label, ("" if max(map(len, keys)) == 1 else " ").join(keys))

    def move_hint(self, label: str = "") -> Hint:
        return self.pair_hint("up", "down", label)
