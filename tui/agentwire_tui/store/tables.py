"""Holds everything that the worker thread does to the database. No failure gets out of here."""

import contextlib
import itertools
import logging
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from agentwire_tui.protocol.events import Hit
from agentwire_tui.store.batch import PendingHits, PendingLines, WriteBatch
from agentwire_tui.store.blocks import LineBlock
from agentwire_tui.store.database import Database, is_damage
from agentwire_tui.store.hits import HitTable
from agentwire_tui.store.journal import Journal
from agentwire_tui.store.messages import QueueTables
from agentwire_tui.store.recordings import RecordingInfo, RecordingTables

HITS_PER_COMMIT = 1000
# A disk that is nearly full takes some writes, so one success does not end the trouble.
WRITES_TO_RECOVER = 50

log = logging.getLogger(__name__)


class StoreTables:
    """All the tables of one open database, and the recovery from a failure."""

    def __init__(
        self, path: Path, max_recording_bytes: int, max_hits: int, warn: Callable[[str], None]
    ) -> None:
        self._warn = warn
        self._max_hits = max_hits
        self._writes_until_recovered = 0
        self._database = Database(path, warn)
        self.recordings = RecordingTables(self._database, max_recording_bytes)
        self.messages = QueueTables(self._database)
        self.journal = Journal(self._database)
        self._hits = HitTable(self._database, max_hits)
        # These outlive a failed write, and go with the next one.
        self._unsaved_hits = PendingHits(max_hits)
        self._unsaved_mutes: dict[tuple[str, str], bool] = {}
        self._unsaved_descriptions: dict[str, RecordingInfo] = {}
        self._unsaved_kept: dict[str, object] = {}
        with self.guarded():
            self._hits.trim()
            self.recordings.trim()
            self.recordings.remove_empty(keep=0)
            self._database.commit()

    @property
    def has_unsaved(self) -> bool:
        return bool(
            self._unsaved_hits or self._unsaved_mutes or self._unsaved_descriptions or self._unsaved_kept
        )

    @property
    def may_lack_data(self) -> bool:
        """Whether this store may lack what an earlier one held, as that is damaged or cannot be opened."""
        return self._database.in_memory or bool(self._database.damaged_copies())

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._recover_from(error)

    def set_limits(self, max_recording_bytes: int, max_hits: int) -> None:
        self._max_hits, self._hits = max_hits, HitTable(self._database, max_hits)
        unsaved, self._unsaved_hits = self._unsaved_hits, PendingHits(max_hits)
        for hit in unsaved:
            self._unsaved_hits.add(hit)
        self.recordings.set_limit(max_recording_bytes)
        with self.guarded():
            self._hits.trim()
            self.recordings.trim()
            self._database.commit()

    def write(self, batch: WriteBatch) -> None:
        self._unsaved_descriptions |= batch.descriptions
        self._unsaved_mutes |= batch.mutes
        self._unsaved_kept |= batch.kept
        for hit in batch.hits:
            self._unsaved_hits.add(hit)
        with self.guarded():
            self._write_descriptions_and_mutes()
            self._write_hits()
            for key, pending in batch.lines.items():
                self._write_lines(key, pending)
            self._write_kept()
            self._writes_until_recovered = max(0, self._writes_until_recovered - 1)

    def end_of(self, key: str, count: int) -> tuple[int, list[str]]:
        unsaved = [hit["line_number"] + 1 for hit in self._unsaved_hits if hit["recording"] == key]
        end = max(self.recordings.end_line(key), self._hits.end_line(key), *unsaved)
        return end, self.recordings.last_lines(key, count)

    def recent_hits(self, limit: int) -> list[Hit]:
        limit = min(limit, self._max_hits)
        return [*self._hits.recent(limit), *self._unsaved_hits][-limit:] if limit > 0 else []

    def recent_hits_of(self, key: str, limit: int) -> list[Hit]:
        return self._hits.recent_of(key, limit)

    def last_hit_of_each_recording(self) -> list[Hit]:
        return self._hits.last_of_each()

    def transaction(self) -> contextlib.AbstractContextManager[object]:
        """Commits what is written within it together, and waits for the disk."""
        return self._database.durably()

    def add_hits(self, hits: Sequence[Hit]) -> None:
        """Adds hits whose recordings are in another store. Call it within a `transaction`."""
        if hits:
            self._hits.add(hits)

    def kept(self, key: str) -> Any:
        return self._unsaved_kept[key] if key in self._unsaved_kept else self.journal.kept(key)

    def mutes(self) -> set[tuple[str, str]]:
        saved = dict.fromkeys(self._database.connection.execute("SELECT kind, key FROM mutes"), True)
        return {mute for mute, muted in (saved | self._unsaved_mutes).items() if muted}

    def forget(self, keys: Sequence[str] | None) -> bool:
        unsaved, self._unsaved_hits = self._unsaved_hits, PendingHits(self._max_hits)
        for hit in unsaved:
            if keys is not None and hit["recording"] not in keys:
                self._unsaved_hits.add(hit)
        try:
            self._write_kept()
            self._hits.erase(keys)
            self.recordings.erase(keys)
            self._database.scrub()
        except sqlite3.Error as error:
            self._warn(f"The text may still be in {self._database.path}: it could not be erased ({error}).")
            raise
        if self._database.in_memory and self._database.path.is_file():
            self._warn(f"Nothing was erased from {self._database.path}, which this engine could not open.")
            return False
        return self._erase_damaged_copies(everything=keys is None)

    def close(self) -> None:
        if lost := len(self._unsaved_hits):
            self._warn(f"{lost} hits could not be saved to {self._database.path}.")
        self._database.connection.close()

    def _erase_damaged_copies(self, everything: bool) -> bool:
        """Deletes the damaged files if `everything` is forgotten.

        One pane cannot be taken out of a damaged file.
        """
        copies = self._database.damaged_copies()
        if copies and not everything:
            self._warn(
                f"The damaged store {copies[0]} may hold the text; `forget` with no target deletes it."
            )
            return False
        try:
            for copy in copies:
                copy.unlink()
        except OSError as error:
            self._warn(f"The damaged store {error.filename} could not be deleted ({error.strerror}).")
            return False
        return True

    def _write_kept(self) -> None:
        self.journal.put(self._unsaved_kept)
        self._database.commit()
        self._unsaved_kept.clear()

    def _write_descriptions_and_mutes(self) -> None:
        for info in self._unsaved_descriptions.values():
            self.recordings.describe(info)
        for mute, muted in self._unsaved_mutes.items():
            add, remove = (
                "INSERT OR IGNORE INTO mutes VALUES (?, ?)",
                "DELETE FROM mutes WHERE (kind, key) = (?, ?)",
            )
            self._database.connection.execute(add if muted else remove, mute)
        self._database.connection.commit()
        self._unsaved_descriptions.clear()
        self._unsaved_mutes.clear()

    def _write_hits(self) -> None:
        while hits := list(itertools.islice(self._unsaved_hits, HITS_PER_COMMIT)):
            self._hits.add(hits)
            for key in {hit["recording"] for hit in hits}:
                self.recordings.ensure_row(key)
            self._database.connection.commit()
            self._unsaved_hits.remove_oldest(len(hits))

    def _write_lines(self, key: str, pending: PendingLines) -> None:
        if appends := pending.appends:
            # Taken out one by one, so that the memory of a long backlog is freed as it is written.
            blocks = (LineBlock.of(*appends.popleft()) for _ in range(len(appends)))
            self.recordings.append(key, blocks, pending.size)
        if pending.revisions:
            self.recordings.revise(key, pending.revisions)

    def _recover_from(self, error: Exception) -> None:
        self._hits.recount()
        if is_damage(error, self._database.path):
            self._database.replace_damaged(error)
            return
        with contextlib.suppress(sqlite3.Error):
            self._database.connection.rollback()
        if not self._writes_until_recovered:
            if not isinstance(error, sqlite3.OperationalError):
                log.error("The store failed", exc_info=error)
            self._warn(
                f"The store {self._database.path} cannot be used ({error}). "
                "Until it can, hits wait in memory and output is not recorded."
            )
        self._writes_until_recovered = WRITES_TO_RECOVER
