"""Stores the recordings in blocks, and decides which loses lines when they are full."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from agentwire_tui.store.blocks import Arrival, LineBlock, merged_blocks, numbered_from, unpack_arrivals
from agentwire_tui.store.database import CHECKPOINT_BYTES, PAGE_BYTES, Database

BLOCK_BYTES = 256 << 10
LARGEST_BLOCK_BYTES = 1 << 20
# A last block smaller than this is rewritten with the new lines, as tiny blocks compress badly.
OPEN_BLOCK_BYTES = 16 << 10
# Commits this often keep the write-ahead log within its share of the cap.
COMMIT_BYTES = 256 << 10
LOG_RESERVE_BYTES = 3 * CHECKPOINT_BYTES
SHARES = 16
EMPTY_ROWS_KEPT = 100
NAMES_KEPT = 5000
_ROW_BYTES = 200
# Added to a recording's key, it names the recording of that one's notes, whose lines are numbered here.
NOTES = "#notes"


class RecordingInfo(NamedTuple):
    """A recording's key, and the names that its pane last had."""

    key: str
    pane: str
    session: str
    label: str


class Extent(NamedTuple):
    """How many lines a recording holds, and when the last one came."""

    lines: int
    last: float  # when the last of them came


class RecordingTables:
    """The tables `recordings` and `blocks`."""

    def __init__(self, database: Database, max_bytes: int) -> None:
        self._database = database
        self.set_limit(max_bytes)
        # A live pane's row is removed when it is forgotten or empty, and has to come back with its names.
        self._names: OrderedDict[str, RecordingInfo] = OrderedDict()
        self._uncommitted_bytes = 0

    def set_limit(self, max_bytes: int) -> None:
        self._budget = max_bytes - min(max_bytes // 2, LOG_RESERVE_BYTES)

    def describe(self, info: RecordingInfo) -> None:
        self._names[info.key] = info
        self._execute(
            "UPDATE recordings SET pane = ?, session = ?, label = ? WHERE key = ?", *info[1:], info.key
        )
        self.ensure_row(info.key)

    def ensure_row(self, key: str) -> int:
        if key in self._names:
            self._names.move_to_end(key)
        if len(self._names) > NAMES_KEPT:
            self._names.popitem(last=False)
        if (recording := self._id(key)) is not None:
            return recording
        self.remove_empty(keep=EMPTY_ROWS_KEPT)
        info = self._names.get(key) or RecordingInfo(key, key.rpartition("/")[2], "", "")
        self._execute("INSERT INTO recordings (key, pane, session, label) VALUES (?, ?, ?, ?)", *info)
        return self._number("SELECT last_insert_rowid()")

    def append(self, key: str, blocks: Iterable[LineBlock], backlog: int) -> None:
        # Each statement waits for the GIL, so beside a busy engine larger blocks are the way to catch up.
        size = max(BLOCK_BYTES, min(backlog // 2, LARGEST_BLOCK_BYTES, self._budget // SHARES))
        recording = self.ensure_row(key)
        if key.endswith(NOTES):
            blocks = numbered_from(self.end_line(key), blocks)
        elif not self.end_line(key):
            self.erase(
                [key + NOTES]
            )  # they were about lines that are gone, and their numbers may be used again
        for run in merged_blocks(blocks, size):
            for piece in self._joined_to_stored(recording, run).pieces(size):
                self._insert(recording, piece)
                if self._uncommitted_bytes > COMMIT_BYTES:
                    self.trim(recording)
                    self._database.commit()
        self.trim(recording)

    def revise(self, key: str, lines: Mapping[int, str]) -> None:
        if (recording := self._id(key)) is None:
            return
        for block in list(self._blocks(recording, min(lines), max(lines) + 1)):
            if inside := [number for number in lines if block.first_line <= number < block.end_line]:
                for number in inside:
                    block.replace_line(number, lines[number])
                self._execute(
                    "DELETE FROM blocks WHERE recording = ? AND end_line = ?", recording, block.end_line
                )
                self._insert(recording, block)
        self.trim(recording)

    def trim(self, writer: int | None = None) -> None:
        """Drops old blocks until the rest fit."""
        self._uncommitted_bytes = 0
        while self._number("SELECT sum(bytes) FROM recordings") > self._budget:
            # Whoever holds more than a share pays, the writer first. Failing that, the stalest recording.
            over_share = self._number(
                "SELECT id FROM recordings WHERE bytes > ? ORDER BY id IS ? DESC, bytes DESC LIMIT 1",
                *(self._budget // SHARES, writer),
            )
            loser = over_share or self._number("SELECT recording FROM blocks ORDER BY id LIMIT 1")
            oldest = self._number(
                "SELECT id FROM blocks WHERE recording = ? ORDER BY end_line LIMIT 1", loser
            )
            if not oldest:
                return
            self._execute("DELETE FROM blocks WHERE id = ?", oldest)

    def remove_empty(self, keep: int) -> None:
        self._execute(
            """DELETE FROM recordings WHERE id IN (
                SELECT id FROM recordings
                WHERE bytes = 0 AND NOT EXISTS (SELECT 1 FROM hits WHERE hits.recording = key)
                ORDER BY id DESC LIMIT -1 OFFSET ?)""",
            keep,
        )

    def erase(self, keys: Iterable[str] | None) -> None:
        if keys is None:
            keys = [key for (key,) in self._database.connection.execute("SELECT key FROM recordings")]
        for key in [key + suffix for key in keys for suffix in ("", NOTES)]:
            self._execute("DELETE FROM blocks WHERE recording = ?", self._id(key))
            self._execute("DELETE FROM recordings WHERE key = ?", key)

    def all(self) -> list[RecordingInfo]:
        query = "SELECT key, pane, session, label FROM recordings ORDER BY id"
        rows = self._database.connection.execute(query)
        return [RecordingInfo(*row) for row in rows if not row[0].endswith(NOTES)]

    def extents(self) -> dict[str, Extent]:
        """Returns the extent of each recording that holds lines, by key."""
        # With max(), SQLite takes `arrivals` from the last block.
        query = """SELECT key, sum(end_line - first_line), arrivals, max(end_line)
            FROM blocks JOIN recordings ON recordings.id = recording GROUP BY recording"""
        return {
            key: Extent(lines, unpack_arrivals(arrivals)[-1].time)
            for key, lines, arrivals, _ in self._database.connection.execute(query)
        }

    def end_line(self, key: str) -> int:
        return self._number("SELECT max(end_line) FROM blocks WHERE recording = ?", self._id(key))

    def lines(self, key: str, first: int, end: int) -> tuple[int, list[str]]:
        """Returns the first unbroken run of lines within the range, and the number at which it starts."""
        lines: list[str] = []
        for block in self._blocks(self._id(key), first, end):
            if not lines:
                first = max(first, block.first_line)
            elif block.first_line != first + len(lines):
                break
            lines += block.lines()[max(0, first - block.first_line) : end - block.first_line]
        return first, lines

    def last_lines(self, key: str, count: int) -> list[str]:
        end = self.end_line(key)
        lines: list[str] = []
        for block in reversed(list(self._blocks(self._id(key), end - count, end))):
            if block.end_line != end - len(lines):
                break
            lines[:0] = block.lines()[max(0, end - count - block.first_line) :]
        return lines

    def arrivals(self, key: str) -> list[Arrival]:
        query = "SELECT arrivals FROM blocks WHERE recording = ? ORDER BY end_line"
        rows = self._database.connection.execute(query, (self._id(key),))
        return unpack_arrivals(b"".join(packed for (packed,) in rows))

    def _joined_to_stored(self, recording: int, block: LineBlock) -> LineBlock:
        """Takes out a small stored block that this one continues, and any lines that it numbers again."""
        row = self._database.connection.execute(
            """SELECT first_line, end_line, text_bytes FROM blocks
            WHERE recording = ? AND end_line >= ? ORDER BY end_line LIMIT 1""",
            (recording, block.first_line),
        ).fetchone()
        if row is None:
            return block
        first_line, end_line, text_bytes = row
        new_from = block.first_line
        if first_line < new_from and (end_line > new_from or text_bytes < OPEN_BLOCK_BYTES):
            (stored,) = self._blocks(recording, first_line, first_line + 1)
            stored.cut_from(new_from)
            stored.extend(block)
            block = stored
        self._execute("DELETE FROM blocks WHERE recording = ? AND end_line > ?", recording, block.first_line)
        return block

    def _insert(self, recording: int, block: LineBlock) -> None:
        arrivals, text = block.pack()
        payload = len(arrivals) + len(text) + _ROW_BYTES
        # What it can cost on disk: a row may leave the rest of its page unused.
        cost = payload + min(payload, PAGE_BYTES)
        self._execute(
            """INSERT INTO blocks (recording, first_line, end_line, text_bytes, bytes, arrivals, text)
            VALUES (?, ?, ?, ?, ?, ?, ?)""",
            *(recording, block.first_line, block.end_line, len(block.text), cost, arrivals, text),
        )
        self._uncommitted_bytes += cost

    def _blocks(self, recording: int | None, first: int, end: int) -> Iterator[LineBlock]:
        """Yields the blocks that hold lines of the range, in order."""
        # Only `end_line` is indexed, so it bounds the search at both ends.
        query = """SELECT first_line, end_line, arrivals, text FROM blocks
            WHERE recording = :recording AND end_line > :first AND first_line < :end AND end_line <= coalesce(
                (SELECT min(end_line) FROM blocks WHERE recording = :recording AND end_line >= :end), :end)
            ORDER BY end_line"""
        bounds = {"recording": recording, "first": first, "end": end}
        rows = self._database.connection.execute(query, bounds).fetchall() if first < end else []
        return (LineBlock.unpack(*row) for row in rows)

    def _id(self, key: str) -> int | None:
        return self._number("SELECT id FROM recordings WHERE key = ?", key) or None

    def _number(self, query: str, *values: object) -> int:
        """Returns the query's one value, or 0."""
        row = self._database.connection.execute(query, values).fetchone()
        return int(row[0] or 0) if row else 0

    def _execute(self, statement: str, *values: object) -> None:
        self._database.connection.execute(statement, values)
