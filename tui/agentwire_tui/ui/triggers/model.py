"""Keeps the view's triggers and stream rules up to date, and sends its edits to the engine."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from functools import partial

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.editing import (
    DeleteTrigger,
    ListedTrigger,
    ListTriggers,
    SavedTrigger,
    TriggerListing,
)
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.request import Request
from agentwire_tui.protocol.rules import ListRules, StreamRule
from agentwire_tui.protocol.wire import EngineUnavailable
from agentwire_tui.ui import key_tables
from agentwire_tui.ui.services import AppServices


class TriggersModel:
    """The triggers of one room, or the global ones, and all stream rules. Its requests run in order."""

    def __init__(self, services: AppServices, on_change: Callable[[str | None], None]) -> None:
        """Takes `on_change`, which gets the name of a trigger that the user has just made or changed."""
        self._services, self._on_change = services, on_change
        self.room: str | None = None
        self.listing: TriggerListing | None = None
        self.failure = ""
        self.triggers: dict[str, ListedTrigger] = {}
        self.rules: list[StreamRule] = []
        self._lock = asyncio.Lock()
        self._pending = 0

    def follow(self) -> None:
        """Loads the lists, and keeps them up to date until `unfollow`."""
        self.unfollow()
        self._services.events.subscribe(self._on_event)
        self.reload()

    def unfollow(self) -> None:
        with contextlib.suppress(ValueError):
            self._services.events.unsubscribe(self._on_event)

    @property
    def busy(self) -> bool:
        return self._pending > 0

    async def settled(self) -> None:
        """Returns once no request is pending."""
        while self.busy:
            await asyncio.sleep(0)  # lets a request that has just been spawned take the lock first
            async with self._lock:
                pass

    def choose_room(self, room: str | None) -> None:
        self.room, self.listing, self.triggers = room, None, {}
        self.reload()

    def reload(self, select: str | None = None) -> None:
        self._run_in_order(partial(self._load, select))

    def edit(self, request: Request[SavedTrigger]) -> None:
        self._run_in_order(partial(self._edit, request))

    def _run_in_order(self, work: Callable[[], Awaitable[None]]) -> None:
        async def run() -> None:
            async with self._lock:
                try:
                    await work()
                finally:
                    self._pending -= 1

        self._pending += 1
        self._services.spawn(run)

    async def _edit(self, request: Request[SavedTrigger]) -> None:
        try:
            saved = await self._services.engine.call(request)
        except (Refused, EngineUnavailable) as error:
            self._services.toasts.reply(str(error), "error")
            await self._load(None)
            return
        undo = f" Press {key_tables.key_name('undo', key_tables.TRIGGERS)} to undo."
        self._services.toasts.reply(f"{saved['done']}.{undo if isinstance(request, DeleteTrigger) else ''}")
        await self._load(saved["trigger"]["name"] if saved["trigger"] else None)

    async def _load(self, select: str | None) -> None:
        room, engine = self.room, self._services.engine
        try:
            listing = await engine.call(ListTriggers(room=room))
            if room == self.room:
                self.listing, self.failure = listing, ""
                self.triggers = {trigger["name"]: trigger for trigger in listing["triggers"]}
        except (Refused, EngineUnavailable) as error:
            self.failure = str(error)
        with contextlib.suppress(Refused, EngineUnavailable):
            self.rules = (await engine.call(ListRules()))["rules"]
        self._on_change(select)

    def _on_event(self, event: Event) -> None:
        if event["type"] == "hit":
            if self.room in (None, event["session"]) and (trigger := self.triggers.get(event["trigger"])):
                trigger["hits"] += 1
                trigger["last_fired"] = event["time"]
        elif event["type"] == "stream_rules":
            self.rules = event["rules"]
        elif event["type"] in ("triggers_changed", "ready", "forgot"):
            self.reload()
