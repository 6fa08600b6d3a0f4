"""The triggers of one scope and the stream rules, kept up to date while they are in sight."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from functools import partial

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.editing import Listed, Listing
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.rules import StreamRule
from agentwire_tui.protocol.wire import EngineUnavailable, Json
from agentwire_tui.ui import key_tables
from agentwire_tui.ui.services import AppServices


class TriggersModel:
    def __init__(self, services: AppServices, changed: Callable[[str | None], None]) -> None:
        """`changed` is given the name of a trigger that the user has just made or changed."""
        self._services, self._changed = services, changed
        self.room: str | None = None
        self.listing: Listing | None = None
        self.failure = ""
        self.triggers: dict[str, Listed] = {}
        self.rules: list[StreamRule] = []
        self._turn = asyncio.Lock()
        self._pending = 0

    def follow(self) -> None:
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
        while self.busy:
            await asyncio.sleep(0)  # lets what has just been asked for take its turn
            async with self._turn:
                pass

    def choose_room(self, room: str | None) -> None:
        self.room, self.listing, self.triggers = room, None, {}
        self.reload()

    def reload(self, select: str | None = None) -> None:
        self._in_order(partial(self._load, select))

    def edit(self, request: str, trigger: Listed | None = None, **fields: object) -> None:
        known = {"name": trigger["name"], "version": trigger["version"]} if trigger else {}
        self._in_order(partial(self._edit, request, {"room": self.room, **known, **fields}))

    def _in_order(self, work: Callable[[], Awaitable[None]]) -> None:
        async def run() -> None:
            async with self._turn:
                try:
                    await work()
                finally:
                    self._pending -= 1

        self._pending += 1
        self._services.spawn(run)

    async def _edit(self, request: str, fields: Json) -> None:
        try:
            saved = await self._services.engine.request(request, **fields)
        except (Refused, EngineUnavailable) as error:
            self._services.toasts.reply(str(error), "error")
            await self._load(None)
            return
        undo = f" Press {key_tables.key_name('undo', key_tables.TRIGGERS)} to undo."
        self._services.toasts.reply(f"{saved['done']}.{undo * (request == 'delete_trigger')}")
        await self._load(saved["trigger"]["name"] if saved["trigger"] else None)

    async def _load(self, select: str | None) -> None:
        room, engine = self.room, self._services.engine
        try:
            listing: Listing = await engine.request("triggers", room=room)  # type: ignore[assignment]
            if room == self.room:
                self.listing, self.failure = listing, ""
                self.triggers = {trigger["name"]: trigger for trigger in listing["triggers"]}
        except (Refused, EngineUnavailable) as error:
            self.failure = str(error)
        with contextlib.suppress(Refused, EngineUnavailable):
            self.rules = (await engine.request("stream_rules"))["rules"]
        self._changed(select)

    def _on_event(self, event: Event) -> None:
        if event["type"] == "hit":
            if self.room in (None, event["session"]) and (trigger := self.triggers.get(event["trigger"])):
                trigger["hits"] += 1
                trigger["last_fired"] = event["time"]
        elif event["type"] == "stream_rules":
            self.rules = event["rules"]
        elif event["type"] in ("triggers_changed", "ready", "forgot"):
            self.reload()
