"""The triggers of one scope and the stream rules, kept up to date while they are in sight."""

import asyncio
import contextlib
from collections.abc import Callable

from agentwire_tui.protocol.editing import Listed, Listing
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.steering import StreamRule
from agentwire_tui.protocol.wire import EngineUnavailable, Json, Refused
from agentwire_tui.ui import actions
from agentwire_tui.ui.services import Services


class Catalogue:
    def __init__(self, services: Services, changed: Callable[[str | None], None]) -> None:
        """`changed` is given the name of a trigger that the user has just made or changed."""
        self._services, self._changed = services, changed
        self.room: str | None = None
        self.listing: Listing | None = None
        self.failure = ""
        self.triggers: dict[str, Listed] = {}
        self.rules: list[StreamRule] = []
        self._turn = asyncio.Lock()

    def follow(self) -> None:
        self.unfollow()
        self._services.listeners.append(self._heard)
        self.reload()

    def unfollow(self) -> None:
        with contextlib.suppress(ValueError):
            self._services.listeners.remove(self._heard)

    async def settled(self) -> None:
        await asyncio.sleep(0)  # lets a reload that has just been asked for take its turn
        async with self._turn:
            pass

    def choose_room(self, room: str | None) -> None:
        self.room, self.listing, self.triggers = room, None, {}
        self.reload()

    def reload(self, select: str | None = None) -> None:
        async def reload() -> None:
            async with self._turn:
                await self._load(select)

        self._services.spawn(reload)

    def edit(self, request: str, fields: Callable[[], Json | None] = dict) -> None:
        """Edits take turns, and `fields` is asked only then, so a second key sees the first's result."""
        room = self.room

        async def edit() -> None:
            async with self._turn:
                if room != self.room or (given := fields()) is None:
                    return
                try:
                    saved = await self._services.engine.request(request, room=room, **given)
                except (Refused, EngineUnavailable) as error:
                    self._services.toasts.reply(str(error), "error")
                    await self._load(None)
                    return
                undo = f" Press {actions.key('undo', actions.TRIGGERS)} to undo."
                self._services.toasts.reply(f"{saved['done']}.{undo * (request == 'delete_trigger')}")
                await self._load(saved["trigger"]["name"] if saved["trigger"] else None)

        self._services.spawn(edit)

    def edit_trigger(self, request: str, name: str, fields: Callable[[Listed], Json]) -> None:
        def with_version() -> Json | None:
            trigger = self.triggers.get(name)
            return {"name": name, "version": trigger["version"], **fields(trigger)} if trigger else None

        self.edit(request, with_version)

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

    def _heard(self, event: Event) -> None:
        if event["type"] == "hit":
            if self.room in (None, event["session"]) and (trigger := self.triggers.get(event["trigger"])):
                trigger["hits"] += 1
                trigger["last_fired"] = event["time"]
        elif event["type"] == "stream_rules":
            self.rules = event["rules"]
        elif event["type"] in ("triggers_changed", "ready", "forgot"):
            self.reload()
