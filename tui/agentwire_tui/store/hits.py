"""The table of hits.

Hits go in and out as one JSON array a statement. Python gives up the GIL for each row that it passes to
SQLite, and beside a busy engine it then waits milliseconds to get it back.
"""

import json
from collections.abc import Iterable, Sequence

from agentwire_tui.protocol.events import Hit
from agentwire_tui.store.database import Database

BYTES_PER_HIT = 768
FEWEST_BYTES = 1 << 20
LONGEST_LINE = 8000
LEAD_IN = 200
_ROW_BYTES = 150


def byte_cap(max_hits: int) -> int:
    """For the rows themselves. The unused ends of pages can at worst double it."""
    return max(max_hits * BYTES_PER_HIT, FEWEST_BYTES)


def clipped(hit: Hit) -> Hit:
    """The hit, with a huge line cut to the part around the match, so that it cannot push out many others."""
    if len(hit["line"]) <= LONGEST_LINE:
        return hit
    cut = max(0, hit["start"] - LEAD_IN)
    longest_text = LONGEST_LINE - LEAD_IN
    return {
        **hit,
        "line": hit["line"][cut : cut + LONGEST_LINE],
        "start": hit["start"] - cut,
        "text": hit["text"][:longest_text],
        "groups": [group and group[:longest_text] for group in hit["groups"]],
        "named": {name: group and group[:longest_text] for name, group in hit["named"].items()},
    }


class Hits:
    def __init__(self, database: Database, max_hits: int) -> None:
        self._database = database
        self._max_hits = max_hits

    def add(self, hits: Sequence[Hit]) -> None:
        self._database.connection.execute(
            f"""INSERT INTO hits (recording, line_number, running_bytes, event)
            SELECT json_extract(value, '$.recording'), json_extract(value, '$.line_number'),
                ? + sum(length(value) + {_ROW_BYTES}) OVER (ORDER BY key), value
            FROM json_each(?) ORDER BY key""",
            (self._newest()[1], json.dumps(hits, separators=(",", ":"))),
        )
        self.trim()

    def trim(self) -> None:
        newest, running_bytes = self._newest()
        self._database.connection.execute(
            """DELETE FROM hits WHERE id <= max(
                ?, (SELECT id FROM hits WHERE running_bytes > ? ORDER BY id LIMIT 1) - 1)""",
            (newest - self._max_hits, running_bytes - byte_cap(self._max_hits)),
        )

    def recent(self, limit: int) -> list[Hit]:
        (events,) = self._database.connection.execute(
            """SELECT group_concat('[' || id || ',' || event || ']')
            FROM (SELECT id, event FROM hits ORDER BY id DESC LIMIT ?)""",
            (limit,),
        ).fetchone()
        return [hit for _, hit in sorted(json.loads(f"[{events or ''}]"))]

    def end_line(self, recording: str) -> int:
        query = "SELECT coalesce(max(line_number) + 1, 0) FROM hits WHERE recording = ?"
        return int(self._database.connection.execute(query, (recording,)).fetchone()[0])

    def erase(self, recordings: Iterable[str] | None) -> None:
        if recordings is None:
            self._database.connection.execute("DELETE FROM hits")
        else:
            self._database.connection.executemany("DELETE FROM hits WHERE recording = ?", zip(recordings))

    def _newest(self) -> tuple[int, int]:
        query = "SELECT id, running_bytes FROM hits ORDER BY id DESC LIMIT 1"
        return self._database.connection.execute(query).fetchone() or (0, 0)
