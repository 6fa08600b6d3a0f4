"""The queue's messages, and the composer's history and draft. Each commit waits for the disk."""

import json
from collections.abc import Mapping
from typing import Any

from agentwire_tui.store.database import Database

MOST_HISTORY = 100
_MOST_HISTORY_CHARACTERS = 1 << 20

Row = dict[str, Any]


class Messages:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Row]:
        rows = self._database.connection.execute("SELECT message FROM deliveries ORDER BY rowid")
        return [json.loads(message) for (message,) in rows]

    def save(self, changes: Mapping[str, Row | None]) -> bool:
        """By id; None removes one. False if the store is only in memory."""
        with self._database.durably() as connection:
            for id, row in changes.items():
                connection.execute("DELETE FROM deliveries WHERE id = ?", (id,))
                if row is not None:
                    connection.execute("INSERT INTO deliveries VALUES (?, ?)", (id, json.dumps(row)))
        return not self._database.in_memory

    def composer(self) -> tuple[Row | None, list[str]]:
        rows = self._database.connection.execute("SELECT kind, value FROM composer ORDER BY id").fetchall()
        history = [json.loads(value) for kind, value in rows if kind == "history"]
        return next((json.loads(value) for kind, value in rows if kind == "draft"), None), history

    def save_draft(self, draft: Row | None) -> bool:
        with self._database.durably() as connection:
            connection.execute("DELETE FROM composer WHERE kind = 'draft'")
            if draft is not None:
                connection.execute("INSERT INTO composer VALUES (NULL, 'draft', ?)", (json.dumps(draft),))
        return True

    def remember(self, text: str) -> None:
        with self._database.durably() as connection:
            self._forget_text(text)
            connection.execute("INSERT INTO composer VALUES (NULL, 'history', ?)", (json.dumps(text),))
            connection.execute(
                """DELETE FROM composer WHERE id IN (
                    SELECT id FROM (
                        SELECT id, count(*) OVER newer AS place, sum(length(value)) OVER newer AS size
                        FROM composer WHERE kind = 'history' WINDOW newer AS (ORDER BY id DESC)
                    ) WHERE place > ? OR size > ?
                )""",
                (MOST_HISTORY, _MOST_HISTORY_CHARACTERS),
            )

    def forget_history(self, texts: list[str] | None) -> None:
        """None is all of it, and the draft."""
        with self._database.durably() as connection:
            if texts is None:
                connection.execute("DELETE FROM composer")
            for text in texts or ():
                self._forget_text(text)

    def _forget_text(self, text: str) -> None:
        self._database.connection.execute(
            "DELETE FROM composer WHERE kind = 'history' AND value = ?", (json.dumps(text),)
        )
