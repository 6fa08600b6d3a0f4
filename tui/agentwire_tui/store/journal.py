"""Append-only streams of entries, and small values by key, such as a reader's place in a stream."""

import json
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

from agentwire_tui.store.database import Database


class Entry(NamedTuple):
    id: int  # rises, and is never used again
    time: float
    fields: dict[str, Any]


class Journal:
    """Each commit waits for the disk."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def append(
        self, stream: str, fields: Mapping[str, object], most: int, keep: Mapping[str, object] | None = None
    ) -> int | None:
        """A stream holds its newest `most`. `keep` shares the commit. None if the store is only in memory."""
        with self._database.durably() as connection:
            row = (stream, time.time(), json.dumps(fields))
            id = connection.execute("INSERT INTO journal VALUES (NULL, ?, ?, ?)", row).lastrowid
            connection.execute(
                """DELETE FROM journal WHERE stream = :stream AND id <= (
                    SELECT id FROM journal WHERE stream = :stream ORDER BY id DESC LIMIT 1 OFFSET :most)""",
                {"stream": stream, "most": most},
            )
            self._keep(keep or {})
        return None if self._database.in_memory else id

    def after(self, stream: str, id: int, limit: int) -> list[Entry]:
        return self._entries("WHERE stream = ? AND id > ? ORDER BY id LIMIT ?", stream, id, limit)

    def latest(self, stream: str, limit: int) -> list[Entry]:
        """Oldest first."""
        return self._entries("WHERE stream = ? ORDER BY id DESC LIMIT ?", stream, limit)[::-1]

    def keep(self, values: Mapping[str, object]) -> bool:
        """None removes a key. False if the store is only in memory."""
        with self._database.durably():
            self._keep(values)
        return not self._database.in_memory

    def kept(self, key: str) -> Any:
        row = self._database.connection.execute("SELECT value FROM kept WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else None

    def _keep(self, values: Mapping[str, object]) -> None:
        for key, value in values.items():
            self._database.connection.execute("DELETE FROM kept WHERE key = ?", (key,))
            if value is not None:
                self._database.connection.execute("INSERT INTO kept VALUES (?, ?)", (key, json.dumps(value)))

    def _entries(self, clauses: str, *values: object) -> list[Entry]:
        rows = self._database.connection.execute(f"SELECT id, time, entry FROM journal {clauses}", values)
        return [Entry(id, at, json.loads(entry)) for id, at, entry in rows]
