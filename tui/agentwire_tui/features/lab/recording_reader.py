"""Reads recordings from the store's file, while the engine goes on writing to it."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from math import inf
from pathlib import Path
from typing import NamedTuple, cast

from isal import isal_zlib

from agentwire_tui.bookmarks.bookmark import KEY_PREFIX, Bookmark
from agentwire_tui.features.lab.document import SearchDocument, Section, SectionText, UnreadableSource
from agentwire_tui.store.blocks import unpack_arrivals
from agentwire_tui.store.recordings import NOTES, RecordingInfo
from agentwire_tui.watching.lines.identity_notes import split_identities
from agentwire_tui.watching.lines.notes import RecordingNote

_Damaged = cast(type[Exception], isal_zlib.error)  # its stub calls it an instance
# SQLite hands the newest ids out again, so those blocks are also told apart by their checksums.
_BLOCKS = """SELECT id, recording, first_line, end_line, text_bytes,
    CASE WHEN id > (SELECT max(id) FROM blocks) - 4 THEN substr(text, -4) END FROM blocks ORDER BY id DESC"""


class _BlockRow(NamedTuple):
    id: int
    recording: int
    first: int
    end: int
    text_bytes: int
    checksum: bytes | None


class RecordingReader:
    """Reads the store over a read-only connection. It never reads an unchanged block twice."""

    def __init__(self, path: Path, most_bytes: float = inf) -> None:
        self._path, self._most_bytes = path, most_bytes
        self._sections: dict[_BlockRow, Section] = {}
        self._notes: dict[_BlockRow, list[RecordingNote]] = {}
        self._connection: sqlite3.Connection | None = None
        self.is_cut = False  # the oldest lines were left out, to stay under `most_bytes`

    @property
    def version(self) -> int:
        """A number that changes whenever the engine has written."""
        try:
            return int(self._connect().execute("PRAGMA data_version").fetchone()[0])
        except sqlite3.Error as error:
            raise self._unreadable(error) from error

    def documents(self, wants: Callable[[RecordingInfo], bool]) -> list[SearchDocument]:
        """Returns a document for each recording that `wants` accepts, all as of one moment."""
        try:
            with self._connect() as connection:
                connection.execute("BEGIN")
                return self._read(connection, wants)
        except (sqlite3.Error, _Damaged) as error:
            raise self._unreadable(error) from error

    def bookmark(self, recording: str) -> Bookmark | None:
        try:
            query = "SELECT value FROM kept WHERE key = ?"
            rows = self._connect().execute(query, (KEY_PREFIX + recording,)).fetchall()
        except sqlite3.Error as error:
            raise self._unreadable(error) from error
        return Bookmark.from_json(json.loads(rows[0][0])) if rows else None

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            self._connection = sqlite3.connect(f"{self._path.as_uri()}?mode=ro", uri=True)
        return self._connection

    def _unreadable(self, error: Exception) -> UnreadableSource:
        self.close()
        return UnreadableSource(f"the recordings in {self._path} cannot be read: {error}")

    def _read(
        self, connection: sqlite3.Connection, wants: Callable[[RecordingInfo], bool]
    ) -> list[SearchDocument]:
        query = "SELECT id, key, pane, session, label FROM recordings ORDER BY id"
        infos = {id: RecordingInfo(*names) for id, *names in connection.execute(query)}
        documents = {
            info.key: SearchDocument(info.key, info.label or info.pane, info.pane, info.session)
            for info in infos.values()
            if not info.key.endswith(NOTES) and wants(info)
        }
        rows = [_BlockRow(*row) for row in connection.execute(_BLOCKS) if row[1] in infos]
        wanted = [row for row in rows if infos[row.recording].key.removesuffix(NOTES) in documents]
        wanted = list(self._within_limit(wanted))
        self._trim_cache(rows, wanted)
        notes: dict[str, list[RecordingNote]] = {}
        for row in sorted(wanted, key=lambda row: row.first):
            if (key := infos[row.recording].key).endswith(NOTES):
                notes.setdefault(key.removesuffix(NOTES), []).extend(self._notes_of(connection, row))
        for key, in_document in notes.items():
            in_document.sort(key=lambda note: note.line_number)
            documents[key].identities, notes[key] = split_identities(in_document)
        for row in sorted(wanted, key=lambda row: row.first):
            if document := documents.get(infos[row.recording].key):
                section = self._sections.get(row) or _section(connection, row)
                self._sections[row] = section.with_notes(notes.get(document.recording, ()))
                document.sections.append(self._sections[row])
        return list(documents.values())

    def _within_limit(self, newest_first: list[_BlockRow]) -> Iterator[_BlockRow]:
        room, self.is_cut = self._most_bytes, False
        for row in newest_first:
            if (room := room - row.text_bytes) < 0:
                self.is_cut = True
                return
            yield row

    def _trim_cache(self, rows: list[_BlockRow], wanted: list[_BlockRow]) -> None:
        """Drops blocks that have left the store, and unwanted ones if they no longer fit.

        Unwanted ones stay while there is room, because the user may come back to them.
        """
        held = {row for row in rows if row in self._sections or row in self._notes}.union(wanted)
        kept = held if sum(row.text_bytes for row in held) <= self._most_bytes else set(wanted)
        self._sections = {row: section for row, section in self._sections.items() if row in kept}
        self._notes = {row: notes for row, notes in self._notes.items() if row in kept}

    def _notes_of(self, connection: sqlite3.Connection, row: _BlockRow) -> list[RecordingNote]:
        if row not in self._notes:
            written = isal_zlib.decompress(_read_block(connection, row)[1]).decode()
            self._notes[row] = list(map(RecordingNote.read, written.splitlines()))
        return self._notes[row]


def _read_block(connection: sqlite3.Connection, row: _BlockRow) -> tuple[bytes, bytes]:
    with closing(connection.execute("SELECT arrivals, text FROM blocks WHERE id = ?", (row.id,))) as found:
        arrivals, text = found.fetchone()
    return arrivals, text


def _section(connection: sqlite3.Connection, row: _BlockRow) -> Section:
    arrivals, text = _read_block(connection, row)
    content = SectionText(row.first, partial(_unpack, text, row.text_bytes))
    return Section(row.first, row.end, content, unpack_arrivals(arrivals))


def _unpack(text: bytes, size: int) -> bytes:
    try:
        return isal_zlib.decompress(text, bufsize=size)
    except _Damaged as error:
        raise UnreadableSource(f"a recording is damaged: {error}") from error
