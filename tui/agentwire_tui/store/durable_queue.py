"""Keeps work in a stream of the journal, and processes it in order, also after a restart."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping

from agentwire_tui.store.journal import JournalEntry
from agentwire_tui.store.store import Store
from agentwire_tui.store.stored_log import StoredLog

MOST_ENTRIES = 1000


class DurableQueue(StoredLog):
    """A stream with a stored cursor, which marks how far its entries have been processed."""

    def __init__(
        self,
        store: Store,
        stream: str,
        process: Callable[[JournalEntry], Awaitable[None]],
        report_fault: Callable[[str, Exception], None],
    ) -> None:
        """`process` gets each entry in order, and again after a crash unless it had called `mark_done`.

        If it raises, `report_fault` is called and the entry is skipped.
        """
        super().__init__(store, stream, MOST_ENTRIES)
        self._process = process
        self._report_fault = report_fault
        self._cursor_key = f"{stream}.cursor"
        self._cursor = 0
        self._is_closing = False
        self._has_news = False
        self._task: asyncio.Task[None] | None = None

    @property
    def is_busy(self) -> bool:
        return self._task is not None and not self._task.done()

    async def start(self) -> None:
        """Starts on the entries that an earlier engine left."""
        self._cursor = await self.kept(self._cursor_key) or 0
        if await self.after(self._cursor):
            self._wake()

    async def append(self, fields: Mapping[str, object], keep: Mapping[str, object] | None = None) -> bool:
        is_stored = await super().append(fields, keep)
        self._wake()
        return is_stored

    async def mark_done(self, entry: JournalEntry, keep: Mapping[str, object] | None = None) -> None:
        """Moves the cursor past the entry, and stores `keep` in the same commit."""
        self._cursor = entry.id
        await self.keep({self._cursor_key: entry.id, **(keep or {})})

    def is_done(self, entry: JournalEntry) -> bool:
        return entry.id <= self._cursor

    async def close(self, seconds: float) -> None:
        """Goes on processing for this long. What is left then waits for the next start."""
        self._is_closing = True
        if self._task:
            await asyncio.wait([self._task], timeout=seconds)
            self._task.cancel()
            await asyncio.wait([self._task])

    def _wake(self) -> None:
        self._has_news = True
        if not (self.is_busy or self._is_closing):
            self._task = asyncio.create_task(self._process_all())

    async def _process_all(self) -> None:
        while self._has_news:
            self._has_news = False
            while entry := await self.after(self._cursor):
                try:
                    await self._process(entry)
                except Exception as error:
                    self._report_fault(f"working through the stored {self._stream}", error)
                if not self.is_done(entry):
                    await self.mark_done(entry)
