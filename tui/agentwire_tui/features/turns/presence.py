"""Decides whether the user is here or away, for every feature that needs to know."""

import asyncio
import time

from agentwire_tui.config.chat import SendWhen
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.features.turns.presence_signs import reason_for_absence
from agentwire_tui.protocol.turns import Presence, PresenceMode
from agentwire_tui.store.stored_log import StoredLog

CHECK_SECONDS = 5.0
_MODE_KEY = "presence.mode"


class UserPresence:
    """Follows the mode that the user has set or, in `auto`, the screen lock and tmux's idle time."""

    def __init__(self, context: EngineContext) -> None:
        self._context = context
        self._stored = StoredLog(context.store)
        self.event = Presence(type="presence", time=time.time(), state="here", reason="", mode="auto")
        self.is_here = asyncio.Event()
        self.is_here.set()
        self._mode: PresenceMode = "auto"
        self._needed_by: set[str] = set()
        self._task: asyncio.Task[None] | None = None
        self._refreshing = asyncio.Lock()

    @property
    def is_away(self) -> bool:
        """The last decision. A `presence` event tells of each change."""
        return self.event["state"] == "away"

    @property
    def is_in_use(self) -> bool:
        """Whether a feature needs it, or the user has set it by hand."""
        return bool(self._needed_by) or self._mode != "auto"

    def satisfies(self, when: SendWhen) -> bool:
        """Whether something that a setting allows at this time may be sent now."""
        return when == "always" or (when == "away" and self.is_away)

    async def load(self) -> None:
        if mode := await self._stored.kept(_MODE_KEY):
            self._mode = mode
            await self.refresh()

    def set_needed(self, feature: str, is_needed: bool) -> None:
        """Says whether a feature needs it. It is checked on a timer only while some feature does."""
        if is_needed:
            self._needed_by.add(feature)
        else:
            self._needed_by.discard(feature)
        if self._needed_by and self._task is None:
            self._task = self._context.tasks.spawn(self._keep_refreshing())
        elif self._task and not self._needed_by:
            self._task.cancel()
            self._task = None

    async def set_mode(self, mode: PresenceMode) -> None:
        self._mode = mode
        await self._stored.keep({_MODE_KEY: None if mode == "auto" else mode})

    async def refresh(self) -> Presence:
        """Decides anew, announces a change, and returns the decision."""
        async with self._refreshing:
            mode, reason = self._mode, "set by hand"
            is_away = mode == "away"
            if mode == "auto":
                idle_minutes = self._context.active_config.settings.away.idle_minutes
                absence = await reason_for_absence(self._context.tmux, idle_minutes)
                is_away, reason = absence is not None, absence or "no sign of absence"
            event: Presence = {
                **self.event,
                "state": "away" if is_away else "here",
                "reason": reason,
                "mode": mode,
            }
            if event != self.event:
                self.event = {**event, "time": time.time()}
                if is_away:
                    self.is_here.clear()
                else:
                    self.is_here.set()
                self._context.events.emit(self.event)
            return self.event

    async def _keep_refreshing(self) -> None:
        while True:
            await self.refresh()
            await asyncio.sleep(CHECK_SECONDS)
