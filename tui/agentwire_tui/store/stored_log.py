"""Gives the event loop one stream of the journal, and the kept values."""

from collections.abc import Callable, Mapping
from typing import Any

from agentwire_tui.store.journal import JournalEntry
from agentwire_tui.store.store import Store


class StoredLog:
    """One stream, and all the values that are kept by key. A store that fails gives nothing."""

    def __init__(self, store: Store, stream: str = "", most: int = 0) -> None:
        self._store, self._stream, self._most = store, stream, most

    async def append(self, fields: Mapping[str, object], keep: Mapping[str, object] | None = None) -> bool:
        """Adds an entry, and `keep` in the same commit. Returns whether they are on the disk."""
        id = await self._store.ask(lambda t: t.journal.append(self._stream, fields, self._most, keep), None)
        return id is not None

    async def entries(self) -> list[JournalEntry]:
        return await self._store.ask(lambda tables: tables.journal.latest(self._stream, self._most), [])

    async def after(self, id: int) -> JournalEntry | None:
        found: list[JournalEntry] = await self._store.ask(lambda t: t.journal.after(self._stream, id, 1), [])
        return found[0] if found else None

    async def rewrite(self, change: Callable[[JournalEntry], Mapping[str, object] | None]) -> None:
        await self._store.ask(lambda tables: tables.journal.rewrite(self._stream, change), None)

    async def keep(self, values: Mapping[str, object]) -> bool:
        return await self._store.ask(lambda tables: tables.journal.keep(values), False)

    async def kept(self, key: str) -> Any:
        return await self._store.ask(lambda tables: tables.journal.kept(key), None)
