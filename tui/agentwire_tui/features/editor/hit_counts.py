"""Counts how often each trigger has fired, and when last.

The counts outlive the hits that the store keeps.
"""

import asyncio
from collections.abc import Callable, Coroutine

from agentwire_tui.protocol.events import Event
from agentwire_tui.store.store import Store

_KEY = "hit_counts"
_SAVE_SECONDS = 5.0
_MOST_COUNTS = 10_000

Count = tuple[int, float | None]


class HitCounts:
    """The counts by trigger and session, saved a moment after they change."""

    def __init__(self, store: Store, spawn: Callable[[Coroutine[None, None, None]], object]) -> None:
        self._store, self._spawn = store, spawn
        self._counts: dict[tuple[str, str | None], tuple[int, float]] = {}  # by trigger, and session or None
        self._timer: asyncio.TimerHandle | None = None

    async def load(self) -> None:
        rows = await self._store.ask(lambda tables: tables.journal.kept(_KEY), None)
        self._counts = {(trigger, session): (count, last) for trigger, session, count, last in rows or ()}

    def of(self, trigger: str, session: str | None) -> Count:
        return self._counts.get((trigger, session), (0, None))

    def notice(self, event: Event) -> None:
        if event["type"] == "hit":
            for key in ((event["trigger"], None), (event["trigger"], event["session"])):
                count, last = self._counts.get(key, (0, 0))
                self._counts[key] = count + 1, max(last, event["time"])  # a far hit may come late
            self._save_soon()

    def rename(self, trigger: str, new_name: str, room: str | None) -> None:
        for name, session in list(self._counts):
            if name == trigger and room in (None, session):
                self._counts[new_name, session] = self._counts.pop((name, session))
        self._save_soon()

    def reset(self, trigger: str | None, room: str | None = None) -> None:
        """Clears counts. None is every trigger, or every room."""
        for name, session in list(self._counts):
            if trigger in (None, name) and room in (None, session):
                del self._counts[name, session]
                self._save_soon()

    async def save(self) -> None:
        if self._timer is None:
            return
        self._timer.cancel()
        self._timer = None
        self._counts = dict(sorted(self._counts.items(), key=lambda item: item[1][1])[-_MOST_COUNTS:])
        rows = [(*key, *count) for key, count in self._counts.items()]
        await self._store.ask(lambda tables: tables.journal.keep({_KEY: rows}), False)

    def _save_soon(self) -> None:
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(
                _SAVE_SECONDS, lambda: self._spawn(self.save())
            )
