"""Stores rows by id, among the store's kept values."""

from collections.abc import Mapping
from typing import Any

from agentwire_tui.store.store import Store
from agentwire_tui.store.tables import StoreTables


class KeptRows:
    """The values whose keys begin with one prefix. Saving None removes a row."""

    def __init__(self, store: Store, prefix: str) -> None:
        self._store, self._prefix = store, prefix

    async def load(self) -> dict[str, Any]:
        def read(tables: StoreTables) -> dict[str, Any]:
            keys = tables.journal.keys(self._prefix)
            return {
                key.removeprefix(self._prefix): row for key in keys if (row := tables.kept(key)) is not None
            }

        return await self._store.ask(read, {})

    async def save(self, rows: Mapping[str, object], drops_secrets: bool = False) -> bool:
        """Returns True once the rows are on the disk. `drops_secrets` erases their earlier versions there."""
        values = {self._prefix + id: row for id, row in rows.items()}
        return await self._store.ask(lambda tables: tables.journal.keep(values, drops_secrets), False)

    def save_soon(self, id: str, row: object) -> None:
        self._store.keep_soon(self._prefix + id, row)
