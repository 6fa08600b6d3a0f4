"""Stores append-only streams of entries, and small values by key, such as a reader's place in a stream."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from agentwire_tui.store.database import Database


class JournalEntry(NamedTuple):
    """One entry of a stream."""

    id: int  # rises, and is never used again
    time: float
    fields: dict[str, Any]


class Journal:
    """The streams and the kept values. Each commit waits for the disk."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def append(
        self, stream: str, fields: Mapping[str, object], most: int, keep: Mapping[str, object] | None = None
    ) -> int | None:
        """Adds an entry, keeps the stream's newest `most`, and stores `keep` in the same commit.

        Returns the entry's id, or None if the store is only in memory.
        """
        with self._database.durably():
            id = self._insert(stream, fields)
            self.trim(stream, most)
            self.put(keep or {})
        return None if self._database.in_memory else id

    def extend(self, stream: str, entries: Sequence[Mapping[str, object]], most: int) -> None:
        """Adds several entries in one commit."""
        with self._database.durably():
            for fields in entries:
                self._insert(stream, fields)
            self.trim(stream, most)

    def add(self, stream: str, entries: Sequence[bytes]) -> range:
        """Adds entries that are JSON already, and returns their ids. It leaves the commit to the caller.

        They go in one statement, as beside a busy engine each row would wait for the GIL.
        """
        cursor = self._database.connection.execute(
            "INSERT INTO journal SELECT NULL, ?, ?, value FROM json_each(?) ORDER BY key",
            (stream, time.time(), json.dumps([entry.decode() for entry in entries])),
        )
        end = (cursor.lastrowid or 0) + 1
        return range(end - len(entries), end)

    def remove(self, stream: str, ids: Sequence[int]) -> None:
        """Removes entries, and leaves the commit to the caller."""
        self._database.connection.execute(
            "DELETE FROM journal WHERE id IN (SELECT value FROM json_each(?)) AND +stream = ?",
            (json.dumps(ids), stream),
        )

    def erase(self, stream: str, is_meant: Callable[[JournalEntry], bool]) -> None:
        with self._database.durably() as connection:
            ids = [(entry.id,) for entry in self._entries("WHERE stream = ?", stream) if is_meant(entry)]
            connection.executemany("DELETE FROM journal WHERE id = ?", ids)

    def after(self, stream: str, id: int, limit: int) -> list[JournalEntry]:
        return self._entries("WHERE stream = ? AND id > ? ORDER BY id LIMIT ?", stream, id, limit)

    def latest(self, stream: str, limit: int) -> list[JournalEntry]:
        """Returns the stream's newest entries, oldest first."""
        return self._entries("WHERE stream = ? ORDER BY id DESC LIMIT ?", stream, limit)[::-1]

    def rewrite(self, stream: str, change: Callable[[JournalEntry], Mapping[str, object] | None]) -> None:
        """Changes stored entries, as for `forget`.

        `change` gives an entry's new fields, or None to leave it.
        """
        with self._database.durably() as connection:
            for entry in self._entries("WHERE stream = ?", stream):
                if (fields := change(entry)) is not None:
                    connection.execute(
                        "UPDATE journal SET entry = ? WHERE id = ?", (json.dumps(fields), entry.id)
                    )

    def keep(self, values: Mapping[str, object], drops_secrets: bool = False) -> bool:
        """Stores values by key, where None removes one. Returns False if the store is only in memory.

        `drops_secrets` also erases their earlier versions from the files.
        """
        with self._database.durably():
            self.put(values)
        if drops_secrets:
            self._database.empty_wal()
        return not self._database.in_memory

    def put(self, values: Mapping[str, object]) -> None:
        """Stores values like `keep`, but leaves the commit to the caller."""
        for key, value in values.items():
            self._database.connection.execute("DELETE FROM kept WHERE key = ?", (key,))
            if value is not None:
                self._database.connection.execute("INSERT INTO kept VALUES (?, ?)", (key, json.dumps(value)))

    def keys(self, prefix: str) -> list[str]:
        rows = self._database.connection.execute("SELECT key FROM kept WHERE instr(key, ?) = 1", (prefix,))
        return [key for (key,) in rows]

    def kept(self, key: str) -> Any:
        row = self._database.connection.execute("SELECT value FROM kept WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else None

    def _insert(self, stream: str, fields: Mapping[str, object]) -> int | None:
        row = (stream, time.time(), json.dumps(fields))
        return self._database.connection.execute("INSERT INTO journal VALUES (NULL, ?, ?, ?)", row).lastrowid

    def trim(self, stream: str, most: int) -> None:
        """Keeps the stream's newest entries, and leaves the commit to the caller."""
        self._database.connection.execute(
            """DELETE FROM journal WHERE stream = :stream AND id <= (
                SELECT id FROM journal WHERE stream = :stream ORDER BY id DESC LIMIT 1 OFFSET :most)""",
            {"stream": stream, "most": most},
        )

    def _entries(self, clauses: str, *values: object) -> list[JournalEntry]:
        rows = self._database.connection.execute(f"SELECT id, time, entry FROM journal {clauses}", values)
        return [JournalEntry(id, at, json.loads(entry)) for id, at, entry in rows]
