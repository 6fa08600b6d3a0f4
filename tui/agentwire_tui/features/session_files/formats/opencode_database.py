"""Reads OpenCode's SQLite database, without writing to it and without making the agent wait."""

import errno
import json
import sqlite3
import stat
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from agentwire_tui.features.session_files.formats.files import parse_json
from agentwire_tui.features.session_files.tail import LONGEST_RECORD_BYTES, NewLines

_FIRST_MESSAGES = 200  # of a conversation's end, when it is first read
_STEP_BYTES = 256 << 10
_STEP_MESSAGES = 50
_BUSY_SECONDS = 0.2  # only a recovery after a crash makes a reader wait
_NEVER_READ = ("reasoning", "step-start", "step-finish", "patch", "snapshot", "file")


@contextmanager
def reading(database: Path) -> Iterator[sqlite3.Connection]:
    """Opens the database for a moment, and raises `OSError` if it cannot be read.

    A reader of a write-ahead log holds up no writer. SQLite would create a missing log or its index even
    for a reader, so the file is then read as it is. Both exist while the agent runs.
    """
    if not stat.S_ISREG(database.stat().st_mode):
        raise OSError(errno.EINVAL, "it is no regular file")
    has_log = log_of(database).is_file() and database.with_name(f"{database.name}-shm").is_file()
    mode = "mode=ro" if has_log else "immutable=1"
    try:
        uri = f"{database.absolute().as_uri()}?{mode}"
        with closing(sqlite3.connect(uri, _BUSY_SECONDS, uri=True, isolation_level=None)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.execute("BEGIN")  # so that all queries see the same moment
            yield connection
    except sqlite3.Error as error:
        raise OSError(errno.EIO, str(error)) from error


def log_of(database: Path) -> Path:
    return database.with_name(f"{database.name}-wal")


class ConversationTail:
    """Follows one conversation, and gives its rows as lines of JSON, in the order in which they were final.

    The agent changes its rows in place. Only the last reply can still change, so each step begins there.
    """

    def __init__(self, database: Path, session: str, process_started: float) -> None:
        self._database, self._session, self._process_started = database, session, process_started
        self._start: tuple[int, str] | None = None  # the time and id of the first message to read
        self._final: dict[str, set[str]] = {}  # by message, the ids of the rows that need no further look
        self._title: object = None

    def read(self) -> NewLines:
        with reading(self._database) as connection:
            titles = connection.execute("SELECT title FROM session WHERE id = ?", [self._session]).fetchall()
            if not titles:
                raise OSError(errno.ENOENT, "the conversation has been deleted")
            is_first = self._start is None
            lines = [] if titles[0][0] == self._title else [_line(title=str(titles[0][0]))]
            self._title = titles[0][0]
            step = self._read_messages(connection, self._start or self._first_start(connection))
        return step._replace(lines=lines + step.lines, is_restart=is_first)

    def _first_start(self, connection: sqlite3.Connection) -> tuple[int, str]:
        found = connection.execute(
            "SELECT time_created, id FROM message WHERE session_id = ?"
            " ORDER BY time_created DESC, id DESC LIMIT 1 OFFSET ?",
            [self._session, _FIRST_MESSAGES],
        ).fetchone()
        return found or (0, "")

    def _read_messages(self, connection: sqlite3.Connection, start: tuple[int, str]) -> NewLines:
        self._start = start
        rows = connection.execute(
            "SELECT time_created, id, data FROM message WHERE session_id = ? AND (time_created, id) >= (?, ?)"
            " ORDER BY time_created, id LIMIT ?",
            [self._session, *start, _STEP_MESSAGES],
        ).fetchall()
        messages = [_fields(data) for _, _, data in rows]
        is_cut = len(rows) == _STEP_MESSAGES
        lines: list[bytes] = []
        has_skipped = False
        for index, ((created, id, _), message) in enumerate(zip(rows, messages, strict=True)):
            if message.get("role") == "assistant" or is_cut:
                self._start = created, id
                self._final = {key: self._final.get(key, set()) for _, key, _ in rows[index:]}
                if sum(map(len, lines)) > _STEP_BYTES:
                    return NewLines(lines, has_more=True, has_skipped=has_skipped)
            for line in self._lines_of(connection, id, message):
                has_skipped |= line is None
                lines += filter(None, [line])
            if not is_cut and self._holds_back(message, messages[index + 1 :]):
                break
        return NewLines(lines, has_more=is_cut, has_skipped=has_skipped)

    def _holds_back(self, message: dict[str, Any], later: Sequence[dict[str, Any]]) -> bool:
        """Whether this reply goes on, so that a message which is queued behind it has not been taken yet."""
        match message:
            case {"role": "assistant", "time": {"created": int(created), **others}}:
                is_live = "completed" not in others and created >= 1000 * (self._process_started - 1)
                return is_live and all(each.get("role") != "assistant" for each in later)
        return False

    def _lines_of(
        self, connection: sqlite3.Connection, id: str, message: dict[str, Any]
    ) -> Iterator[bytes | None]:
        """Yields the message's parts and then its end. None stands for a part that is too large."""
        final = self._final.setdefault(id, set())
        # A user's message has the turn's diffs under `summary`.
        message = {key: value for key, value in message.items() if key != "summary" or value is True}
        parts = connection.execute("SELECT id FROM part WHERE message_id = ? ORDER BY id", [id]).fetchall()
        for part_id in (part_id for (part_id,) in parts if part_id not in final):
            (data,) = connection.execute(
                "SELECT CASE WHEN length(data) <= ? THEN data END FROM part WHERE id = ?",
                [LONGEST_RECORD_BYTES, part_id],
            ).fetchone() or ("",)  # a damaged id finds no row
            part = _fields(data)
            if is_final := data is None or _is_final(part, message):
                final.add(part_id)
            if data is None:
                yield None
            elif part.get("type") == "tool" or (is_final and part.get("type") not in _NEVER_READ):
                yield _line(id=str(part_id), message=message, part=part)
        if id not in final and (_is_complete(message) or "role" not in message):
            final.add(id)
            yield _line(id=str(id), message=message)


def _is_final(part: dict[str, Any], message: dict[str, Any]) -> bool:
    match part:
        case {"type": "tool", "state": {"status": status}}:
            return status in ("completed", "error")
        case {"type": "text", "time": dict(time)} if "end" not in time:
            return message.get("role") == "user" or _is_complete(message)
    return True


def _is_complete(message: dict[str, Any]) -> bool:
    return isinstance(time := message.get("time"), dict) and "completed" in time


def _fields(data: object) -> dict[str, Any]:
    fields = parse_json(data) if isinstance(data, str | bytes) else None
    return fields if isinstance(fields, dict) else {}


def _line(**fields: object) -> bytes:
    return json.dumps(fields).encode()
