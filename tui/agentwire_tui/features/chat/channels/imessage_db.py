"""Reads Messages' database, and never writes to it."""

import contextlib
import sqlite3
import time
from collections.abc import Iterator, Sized
from typing import Any, NamedTuple

from agentwire_tui.config.away import IMessageSettings

MOST_ROWS = 200
_APPLE_EPOCH = 978_307_200
ATTACHMENT = "\ufffc"
_DIRECT_CHAT = 45  # its `style`; a group has 43
_LENGTH_BYTES = {0x81: 2, 0x82: 4}


class IMessageRow(NamedTuple):
    """One row of the `message` table."""

    id: int
    guid: str
    text: str  # empty for what is no message, such as a tapback
    from_me: bool
    time: float
    reply_to: str | None


class IMessageDatabase:
    """Queries the database. Its methods block, and raise `sqlite3.Error`."""

    def __init__(self, settings: IMessageSettings) -> None:
        self._settings = settings

    def highest_id(self) -> int:
        with self._connection() as database:
            return int(database.execute("SELECT max(ROWID) FROM message").fetchone()[0] or 0)

    def chats(self) -> list[int]:
        """Returns the conversations with the recipient alone, or with the handles that the settings name."""
        with self._connection() as database:
            if handles := self._settings.handle_ids:
                query = f"SELECT id FROM handle WHERE ROWID IN ({_placeholders(handles)})"
                wanted = {_normalized_address(name) for (name,) in database.execute(query, tuple(handles))}
            else:
                wanted = {_normalized_address(self._settings.recipient)}
            chats = database.execute(
                "SELECT ROWID, chat_identifier FROM chat WHERE style = ?", (_DIRECT_CHAT,)
            )
            return [id for id, name in chats if _normalized_address(name or "") in wanted]

    def after(self, inbound: int, own: int) -> list[IMessageRow]:
        """Returns the received rows after `inbound` and the sent rows after `own`, oldest first."""
        past_cursors = "ROWID > ? AND ROWID > CASE WHEN is_from_me THEN ? ELSE ? END"
        return self._rows(
            f"{past_cursors} ORDER BY ROWID LIMIT ?", min(inbound, own), own, inbound, MOST_ROWS
        )

    def newest(self) -> IMessageRow | None:
        return next(iter(self._rows("1 ORDER BY ROWID DESC LIMIT 1")), None)

    def _rows(self, clauses: str, *values: int) -> list[IMessageRow]:
        """Returns the iMessages in the recipient's chats that fit the clauses.

        They are chosen by chat, because one's own rows can have no handle. SMS and RCS are left out, because
        they can bear a forged number.
        """
        chats = self.chats()
        # Every column, as they differ between releases of macOS.
        query = f"""SELECT ROWID AS row_id, * FROM message WHERE service = 'iMessage' AND EXISTS (
            SELECT 1 FROM chat_message_join
            WHERE message_id = message.ROWID AND chat_id IN ({_placeholders(chats)}))"""
        with self._connection() as database:
            return [
                _row(dict(found)) for found in database.execute(f"{query} AND {clauses}", (*chats, *values))
            ]

    @contextlib.contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        address = f"{self._settings.chat_db.absolute().as_uri()}?mode=ro"
        with contextlib.closing(sqlite3.connect(address, uri=True, timeout=2)) as database:
            database.row_factory = sqlite3.Row
            database.text_factory = lambda data: data.decode(errors="replace")
            yield database


def attributed_text(blob: bytes) -> str:
    """Returns the string in an archived NSAttributedString."""
    rest = blob.partition(b"NSString")[2][5:]
    if not rest:
        return ""
    size = _LENGTH_BYTES.get(rest[0], 0)
    length = int.from_bytes(rest[1 : 1 + size], "little") if size else rest[0]
    return rest[1 + size :][:length].decode(errors="replace")


def _row(columns: dict[str, Any]) -> IMessageRow:
    text = columns.get("text") or attributed_text(columns.get("attributedBody") or b"")
    if columns.get("associated_message_type") or columns.get("cache_roomnames") or columns.get("item_type"):
        text = ""
    date = columns.get("date") or 0
    seconds = date / 1e9 if date > 1e11 else date  # nanoseconds since macOS 10.13
    return IMessageRow(
        columns["row_id"],
        columns.get("guid") or str(columns["row_id"]),
        text.strip(),
        bool(columns["is_from_me"]),
        _APPLE_EPOCH + seconds if date else time.time(),
        columns.get("thread_originator_guid"),
    )


def _placeholders(values: Sized) -> str:
    return ",".join("?" * len(values))


def _normalized_address(name: str) -> str:
    return name.casefold() if "@" in name else "".join(filter(str.isalnum, name))
