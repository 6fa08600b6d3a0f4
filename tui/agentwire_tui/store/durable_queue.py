"""One kind of event on the disk, and how far they have been dealt with."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping

from agentwire_tui.store.journal import JournalEntry
from agentwire_tui.store.store import Store
from agentwire_tui.store.stored_log import StoredLog

MOST_ENTRIES = 1000

log = logging.getLogger(__name__)


class EventLog(StoredLog):
    def __init__(
        self,
        store: Store,
        stream: str,
        project: Callable[[JournalEntry], Awaitable[None]],
        warn: Callable[[str], None],
    ) -> None:
        """`project` gets each entry in order, and again after a crash unless it had called `advance`."""
        super().__init__(store, stream, MOST_ENTRIES)
        self._project, self._warn = project, warn
        self._cursor_key = f"{stream}.cursor"
        self._cursor = 0
        self._closing = self._appended = False
        self._task: asyncio.Task[None] | None = None

    @property
    def busy(self) -> bool:
        return self._task is not None and not self._task.done()

    async def start(self) -> None:
        self._cursor = await self.kept(self._cursor_key) or 0
        if await self.after(self._cursor):
            self._wake()

    async def append(self, fields: Mapping[str, object], keep: Mapping[str, object] | None = None) -> bool:
        is_stored = await super().append(fields, keep)
        self._wake()
        return is_stored

    async def advance(self, entry: JournalEntry, keep: Mapping[str, object] | None = None) -> None:
        self._cursor = entry.id
        await self.keep({self._cursor_key: entry.id, **(keep or {})})

    def is_done(self, entry: JournalEntry) -> bool:
        return entry.id <= self._cursor

    async def close(self, seconds: float) -> None:
        """What is not dealt with by then waits for the next start."""
        self._closing = True
        if self._task:
            await asyncio.wait([self._task], timeout=seconds)
            self._task.cancel()
            await asyncio.wait([self._task])

    def _wake(self) -> None:
        self._appended = True
        if not (self.busy or self._closing):
            self._task = asyncio.create_task(self._catch_up())

    async def _catch_up(self) -> None:
        while self._appended:
            self._appended = False
            while entry := await self.after(self._cursor):
                try:
                    await self._project(entry)
                except Exception:
                    log.exception("entry %d of %s failed", entry.id, self._stream)
                    self._warn("a turn or a reply met a fault; `agentwire-tui doctor` names the engine's log")
                if not self.is_done(entry):
                    await self.advance(entry)
