"""Stores the queue's messages, and the composer's history and draft. Each commit waits for the disk."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from agentwire_tui.store.database import Database

MOST_HISTORY = 100
_MOST_HISTORY_CHARACTERS = 1 << 20
# The `kind` of a row of the history, followed by a space and its pane's recording if that is known.
_HISTORY = "history"

JsonRow = dict[str, Any]


class QueueTables:
    """The tables `deliveries` and `composer`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[JsonRow]:
        rows = self._database.connection.execute("SELECT message FROM deliveries ORDER BY rowid")
        return [json.loads(message) for (message,) in rows]

    def save(self, changes: Mapping[str, JsonRow | None], drops_secrets: bool) -> bool:
        """Saves messages by id, where None removes one. Returns False if the store is only in memory."""
        with self._database.durably() as connection:
            for id, row in changes.items():
                connection.execute("DELETE FROM deliveries WHERE id = ?", (id,))
                if row is not None:
                    connection.execute("INSERT INTO deliveries VALUES (?, ?)", (id, json.dumps(row)))
        if drops_secrets:
            self._database.empty_wal()
        return not self._database.in_memory

    def composer(self) -> tuple[JsonRow | None, list[str]]:
        rows = self._database.connection.execute("SELECT kind, value FROM composer ORDER BY id").fetchall()
        newest_first = dict.fromkeys(value for kind, value in reversed(rows) if kind != "draft")
        history = [json.loads(value) for value in reversed(newest_first)]
        return next((json.loads(value) for kind, value in rows if kind == "draft"), None), history

    def save_draft(self, draft: JsonRow | None) -> bool:
        with self._database.durably() as connection:
            connection.execute("DELETE FROM composer WHERE kind = 'draft'")
            if draft is not None:
                connection.execute("INSERT INTO composer VALUES (NULL, 'draft', ?)", (json.dumps(draft),))
        if draft is None:
            self._database.empty_wal()
        return True

    def remember(self, text: str, recording: str) -> None:
        """Adds a text to the history.

        A text has a row for each pane that it was for, so that forgetting any of them erases it.
        """
        row = (f"{_HISTORY} {recording}", json.dumps(text))
        with self._database.durably() as connection:
            connection.execute("DELETE FROM composer WHERE (kind, value) = (?, ?)", row)
            connection.execute("INSERT INTO composer VALUES (NULL, ?, ?)", row)
            connection.execute(
                """DELETE FROM composer WHERE kind != 'draft' AND value IN (
                    SELECT value FROM (
                        SELECT value, count(*) OVER newer AS place, sum(length(value)) OVER newer AS size
                        FROM composer WHERE kind != 'draft' GROUP BY value
                        WINDOW newer AS (ORDER BY max(id) DESC)
                    ) WHERE place > ? OR size > ?
                )""",
                (MOST_HISTORY, _MOST_HISTORY_CHARACTERS),
            )

    def forget_history(self, recordings: Sequence[str] | None, texts: Sequence[str]) -> None:
        """Erases the texts for these recordings' panes, and `texts`. None is everything, with the draft."""
        with self._database.durably() as connection:
            if recordings is None:
                connection.execute("DELETE FROM composer")
            connection.executemany(
                "DELETE FROM composer WHERE value IN (SELECT value FROM composer WHERE kind = ?)",
                [(f"{_HISTORY} {recording}",) for recording in recordings or ()],
            )
            connection.executemany(
                "DELETE FROM composer WHERE kind != 'draft' AND value = ?", zip(map(json.dumps, texts))
            )
