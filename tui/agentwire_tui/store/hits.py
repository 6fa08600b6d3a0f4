"""Reads and writes the table of hits.

Hits go in and out as one JSON array a statement. Python gives up the GIL for each row that it passes to
SQLite, and beside a busy engine it then waits milliseconds to get it back.
"""

import json
from collections.abc import Collection, Iterable, Sequence

from agentwire_tui.protocol.events import Hit
from agentwire_tui.store.database import Database
from agentwire_tui.store.hit_shares import HitShares, byte_cap

LONGEST_LINE = 8000
LEAD_IN = 200
_ROW_BYTES = 150
_SIZE = f"length(event) + {_ROW_BYTES}"
_FEWEST_FETCHED = 50


def clipped(hit: Hit) -> Hit:
    """Returns the hit, with a huge line cut to the part around the match, so that it cannot push out many
    others.
    """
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


class HitTable:
    """The hits of all recordings, bounded in number and in bytes."""

    def __init__(self, database: Database, max_hits: int) -> None:
        self._database = database
        self._max_hits = max_hits
        self._shares: HitShares | None = None  # counted once the table may be full

    def add(self, hits: Sequence[Hit]) -> None:
        newest, running_bytes = self._newest()
        self._database.connection.execute(
            f"""INSERT INTO hits (recording, line_number, running_bytes, event)
            SELECT json_extract(value, '$.recording'), json_extract(value, '$.line_number'),
                ? + sum(length(value) + {_ROW_BYTES}) OVER (ORDER BY key), value
            FROM json_each(?) ORDER BY key""",
            (running_bytes, json.dumps(hits, separators=(",", ":"))),
        )
        if self._shares:
            self._count(self._shares, after=newest)
        self.trim({hit["recording"] for hit in hits})

    def trim(self, writers: Collection[str] = ()) -> None:
        """Drops old hits until the rest fit. A recording that floods drops its own."""
        if self._shares is None:
            if not self._may_be_full():
                return
            self._shares = HitShares(self._max_hits)
            self._count(self._shares, after=0)
        shares = self._shares
        while shares.excess:
            loser, dropped = shares.loser(writers), []
            for id, recording, size in self._oldest(loser, max(shares.excess, _FEWEST_FETCHED)):
                if not shares.excess or shares.loser(writers) != loser:
                    break
                shares.remove(recording, size)
                dropped.append(id)
            if not dropped:  # another program has deleted rows
                self.recount()
                return
            self._database.connection.execute(
                "DELETE FROM hits WHERE id IN (SELECT value FROM json_each(?))", (json.dumps(dropped),)
            )

    def recount(self) -> None:
        """Forgets the counts. Call it when rows have changed in any other way, as by a rollback."""
        self._shares = None

    def recent(self, limit: int) -> list[Hit]:
        return self._events("ORDER BY id DESC LIMIT ?", limit)

    def recent_of(self, recording: str, limit: int) -> list[Hit]:
        return self._events(
            "WHERE recording = ? ORDER BY line_number DESC, id DESC LIMIT ?", recording, limit
        )

    def last_of_each(self) -> list[Hit]:
        return self._events("WHERE id IN (SELECT max(id) FROM hits GROUP BY recording)")

    def end_line(self, recording: str) -> int:
        query = "SELECT coalesce(max(line_number) + 1, 0) FROM hits WHERE recording = ?"
        return int(self._database.connection.execute(query, (recording,)).fetchone()[0])

    def erase(self, recordings: Iterable[str] | None) -> None:
        self.recount()
        if recordings is None:
            self._database.connection.execute("DELETE FROM hits")
        else:
            self._database.connection.executemany("DELETE FROM hits WHERE recording = ?", zip(recordings))

    def _events(self, clauses: str, *values: object) -> list[Hit]:
        """Returns the hits that fit the clauses, oldest first."""
        (events,) = self._database.connection.execute(
            f"""SELECT group_concat('[' || id || ',' || event || ']')
            FROM (SELECT id, event FROM hits {clauses})""",
            values,
        ).fetchone()
        hits: list[Hit] = [hit for _, hit in sorted(json.loads(f"[{events or ''}]"))]
        for hit in hits:
            hit.setdefault("source", "screen")  # 0.2.0 stored none
        return hits

    def _may_be_full(self) -> bool:
        query = f"SELECT id - 1, running_bytes - ({_SIZE}) FROM hits ORDER BY id LIMIT 1"
        before, bytes_before = self._database.connection.execute(query).fetchone() or (0, 0)
        newest, running_bytes = self._newest()
        return bool(
            newest - before > self._max_hits or running_bytes - bytes_before > byte_cap(self._max_hits)
        )

    def _count(self, shares: HitShares, after: int) -> None:
        # The `+` keeps SQLite from walking the whole index of recordings for a few new rows.
        query = f"SELECT recording, sum({_SIZE}), count(*) FROM hits WHERE id > ? GROUP BY +recording"
        for recording, size, count in self._database.connection.execute(query, (after,)):
            shares.add(recording, size, count)

    def _oldest(self, recording: str | None, limit: int) -> list[tuple[int, str, int]]:
        """Ids, recordings and sizes. None is of any recording."""
        order = (
            "ORDER BY id" if recording is None else "WHERE recording = :recording ORDER BY line_number, id"
        )
        (rows,) = self._database.connection.execute(
            f"""SELECT json_group_array(json_array(id, recording, size))
            FROM (SELECT id, recording, {_SIZE} AS size FROM hits {order} LIMIT :limit)""",
            {"recording": recording, "limit": limit},
        ).fetchone()
        return [(id, key, size) for id, key, size in json.loads(rows)]

    def _newest(self) -> tuple[int, int]:
        query = "SELECT id, running_bytes FROM hits ORDER BY id DESC LIMIT 1"
        return self._database.connection.execute(query).fetchone() or (0, 0)
