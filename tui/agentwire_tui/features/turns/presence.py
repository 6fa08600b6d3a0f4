"""The one decision whether the user is here or away."""

import asyncio
import time

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.features.turns.presence_signs import reason_for_absence
from agentwire_tui.protocol.away import Presence, PresenceMode
from agentwire_tui.store.stored_log import StoredLog

LOOK_SECONDS = 5.0
_MODE_KEY = "presence.mode"


class UserPresence:
    def __init__(self, context: EngineContext) -> None:
        self._context, self._shelf = context, StoredLog(context.store)
        self.event = Presence(type="presence", time=time.time(), state="here", reason="", mode="auto")
        self.back = asyncio.Event()  # set while the user is here
        self.back.set()
        self._mode: PresenceMode = "auto"
        self._task: asyncio.Task[None] | None = None
        self._looking = asyncio.Lock()

    @property
    def is_away(self) -> bool:
        return self.event["state"] == "away"

    @property
    def matters(self) -> bool:
        return self._task is not None or self._mode != "auto"

    async def load(self) -> None:
        if mode := await self._shelf.kept(_MODE_KEY):
            self._mode = mode
            await self.look()

    def follow(self, needed: bool) -> None:
        if needed and self._task is None:
            self._task = asyncio.create_task(self._keep_looking())
        elif self._task and not needed:
            self._task.cancel()
            self._task = None

    async def switch(self, mode: PresenceMode) -> None:
        self._mode = mode
        await self._shelf.keep({_MODE_KEY: None if mode == "auto" else mode})

    async def look(self) -> Presence:
        async with self._looking:
            mode, reason = self._mode, "set by hand"
            away = mode == "away"
            if mode == "auto":
                idle_minutes = self._context.active_config.settings.away.idle_minutes
                absence = await reason_for_absence(self._context.tmux, idle_minutes)
                away, reason = absence is not None, absence or "no sign of absence"
            event: Presence = {
                **self.event,
                "state": "away" if away else "here",
                "reason": reason,
                "mode": mode,
            }
            if event != self.event:
                self.event = {**event, "time": time.time()}
                (self.back.clear if away else self.back.set)()
                self._context.events.emit(self.event)
            return self.event

    async def _keep_looking(self) -> None:
        while True:
            await self.look()
            await asyncio.sleep(LOOK_SECONDS)
