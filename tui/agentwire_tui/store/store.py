"""The store as the engine sees it: writes return at once, and reads are awaited. One thread does the work."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import TypeVar

from agentwire_tui.base.topic import Topic
from agentwire_tui.protocol.events import Hit
from agentwire_tui.store.batch import PendingLines, WriteBatch
from agentwire_tui.store.blocks import Arrival
from agentwire_tui.store.database import storable
from agentwire_tui.store.hits import clipped
from agentwire_tui.store.messages import JsonRow
from agentwire_tui.store.recordings import RecordingInfo
from agentwire_tui.store.tables import StoreTables

__all__ = ["Arrival", "RecordingInfo", "Store"]

T = TypeVar("T")
Job = Callable[[StoreTables], None]

BATCH_SECONDS = 0.15
RETRY_SECONDS = 2.0
DROP_WARNING_SECONDS = 60.0
# Sizes are in characters. Past the backlog's limit, only recordings with little waiting get in.
FULL_BATCH = 2 << 20
BACKLOG_LIMIT = 16 << 20
QUIET_SIZE = 64 << 10
_CALL_SIZE = 150
_LARGEST_NUMBER = 1 << 61


class Store:
    """The engine's way to the store.

    If the store fails, a read gives an empty result and the user is warned.
    """

    def __init__(
        self, path: Path, *, max_recording_bytes: int, max_hits: int, warn: Callable[[str], None]
    ) -> None:
        self.closing: Topic[[]] = Topic()  # the last moment for `keep_soon`
        self._warn = warn
        self._max_hits = max_hits
        self._changed = threading.Condition()
        self._open_batch: WriteBatch | None = None
        self._queue: deque[WriteBatch | Job] = deque()
        self._backlog = 0
        self._next_drop_warning = 0.0
        self._closed = False
        self._worker = threading.Thread(
            target=lambda: self._work(StoreTables(path, max_recording_bytes, max_hits, warn)),
            name="store",
            daemon=True,
        )
        self._worker.start()

    def set_limits(self, max_recording_bytes: int, max_hits: int) -> None:
        """Applies new limits. What no longer fits is dropped at once."""
        with self._changed:
            self._seal()
            self._max_hits = max_hits
            self._queue.append(lambda tables: tables.set_limits(max_recording_bytes, max_hits))
            self._changed.notify()

    def describe(self, recording: str, *, pane: str, session: str, label: str) -> None:
        """Creates or renames a recording."""
        info = RecordingInfo(recording, pane, storable(session), storable(label))
        with self._changed:
            self._batch().descriptions[recording] = info

    def record(self, recording: str, first_line: int, block: str, time: float) -> None:
        """Adds lines joined by newlines. Numbers may skip ahead; going back replaces the lines from there."""
        with self._changed:
            if pending := self._admit(recording, len(block)):
                pending.appends.append((first_line, block, time))
                if pending.revisions:
                    pending.revisions = {n: line for n, line in pending.revisions.items() if n < first_line}
                return
        self._warn_of_drop(recording)

    def revise(self, recording: str, line_number: int, text: str) -> None:
        """Replaces one recent line, if it is still recorded."""
        with self._changed:
            if pending := self._admit(recording, len(text)):
                pending.revisions[line_number] = text
                return
        self._warn_of_drop(recording)

    def add_hit(self, hit: Hit) -> None:
        """Queues a hit. It is read later, so the caller must not change it."""
        with self._changed:
            self._batch().hits.add(clipped(hit))

    def set_mute(self, kind: str, key: str, muted: bool) -> None:
        with self._changed:
            self._batch().mutes[kind, storable(key)] = muted

    def keep_soon(self, key: str, value: object) -> None:
        """Keeps a value with the next commit, and tries again if that fails. None removes it."""
        with self._changed:
            self._batch().kept[key] = value

    async def end_of(self, recording: str, count: int) -> tuple[int, list[str]]:
        """Returns the first line number that nothing uses, and up to `count` of the last unbroken lines."""
        return await self.ask(lambda tables: tables.end_of(recording, _bounded(count)), (0, []))

    async def lines(self, recording: str, first: int, count: int) -> tuple[int, list[str]]:
        """Returns the first unbroken run among the `count` lines from `first`, and the number of its first
        line.
        """
        key, start, end = storable(recording), _bounded(first), _bounded(first + count)
        return await self.ask(lambda tables: tables.recordings.lines(key, start, end), (first, []))

    async def arrivals(self, recording: str) -> list[Arrival]:
        """Returns when the recorded lines came, to the second."""
        return await self.ask(lambda tables: tables.recordings.arrivals(recording), [])

    async def recent_hits(self, limit: int) -> list[Hit]:
        """Returns the newest hits, oldest first."""
        return await self.ask(lambda tables: tables.recent_hits(limit), [])

    async def recordings(self) -> list[RecordingInfo]:
        """Returns every recording, oldest first."""
        return await self.ask(lambda tables: tables.recordings.all(), [])

    async def mutes(self) -> set[tuple[str, str]]:
        return await self.ask(StoreTables.mutes, set())

    async def deliveries(self) -> list[JsonRow]:
        return await self.ask(lambda tables: tables.messages.all(), [])

    async def save_deliveries(self, changes: Mapping[str, JsonRow | None], drops_secrets: bool) -> bool:
        """Saves messages by id, where None removes one. Returns True once they are on the disk.

        `drops_secrets` says that a row's earlier version held one, which is then erased from the files.
        """
        return await self.ask(lambda tables: tables.messages.save(changes, drops_secrets), False)

    async def composer(self) -> tuple[JsonRow | None, list[str]]:
        """Returns the draft, and the history with its newest text last."""
        return await self.ask(lambda tables: tables.messages.composer(), (None, []))

    async def save_draft(self, draft: JsonRow | None) -> bool:
        return await self.ask(lambda tables: tables.messages.save_draft(draft), False)

    async def remember(self, text: str, recording: str) -> None:
        """Adds a text for that recording's pane to the composer's history."""
        await self.ask(lambda tables: tables.messages.remember(text, recording), None)

    async def forget_history(self, recordings: Sequence[str] | None, texts: Sequence[str]) -> None:
        await self.ask(lambda tables: tables.messages.forget_history(recordings, texts), None)

    async def forget(self, recordings: Sequence[str] | None) -> bool:
        """Erases these recordings (None: all) and their hits.

        Returns False, with a warning, if text may remain.
        """
        keys = None if recordings is None else tuple(recordings)
        return await self.ask(lambda tables: tables.forget(keys), False)

    def close(self) -> None:
        """Writes what waits, and stops the worker. Later writes are ignored, and later reads find nothing."""
        self.closing.publish()
        with self._changed:
            self._seal()
            self._closed = True
            self._changed.notify()
        self._worker.join()

    async def ask(self, question: Callable[[StoreTables], T], fallback: T) -> T:
        """Runs `question` on the worker, after all earlier writes.

        If the store fails, it returns `fallback`.
        """
        answer: Future[T] = Future()

        def job(tables: StoreTables) -> None:
            if answer.set_running_or_notify_cancel():
                result = fallback
                with tables.guarded():
                    result = question(tables)
                answer.set_result(result)

        with self._changed:
            if self._closed:
                return fallback
            self._seal()
            self._queue.append(job)
            self._changed.notify()
        return await asyncio.wrap_future(answer)

    def _batch(self) -> WriteBatch:
        if self._closed:
            return WriteBatch(self._max_hits)
        if self._open_batch is None:
            self._open_batch = WriteBatch(self._max_hits)
            self._changed.notify()
        return self._open_batch

    def _admit(self, recording: str, length: int) -> PendingLines | None:
        """Counts the text into the backlog and returns its place, or None if there is no room."""
        batch, size = self._batch(), length + _CALL_SIZE
        pending = batch.lines.get(recording) or batch.lines.setdefault(recording, PendingLines())
        is_quiet = pending.size + size <= QUIET_SIZE
        if self._backlog > (2 * BACKLOG_LIMIT if is_quiet else BACKLOG_LIMIT):
            return None
        if batch.size < FULL_BATCH <= batch.size + size:
            self._changed.notify()
        pending.size += size
        batch.size += size
        self._backlog += size
        return pending

    def _warn_of_drop(self, recording: str) -> None:
        if not self._closed and (now := time.monotonic()) >= self._next_drop_warning:
            self._next_drop_warning = now + DROP_WARNING_SECONDS
            pane = recording.rpartition("/")[2]
            self._warn(
                f"Pane {pane} prints faster than the store can write, so its recording has a gap. "
                "Triggers still see every line."
            )

    def _seal(self) -> None:
        if self._open_batch:
            self._queue.append(self._open_batch)
            self._open_batch = None

    def _work(self, tables: StoreTables) -> None:
        while work := self._next_work(retrying=tables.has_unsaved):
            if isinstance(work, WriteBatch):
                tables.write(work)
                with self._changed:
                    self._backlog -= work.size
            else:
                work(tables)
            del work  # or an idle worker would hold on to it
        if tables.has_unsaved:
            tables.write(WriteBatch(self._max_hits))
        tables.close()

    def _next_work(self, retrying: bool) -> WriteBatch | Job | None:
        with self._changed:
            if not self._changed.wait_for(
                lambda: self._queue or self._open_batch or self._closed, RETRY_SECONDS if retrying else None
            ):
                return WriteBatch(self._max_hits)
            if batch := self._open_batch:
                self._changed.wait_for(lambda: self._queue or batch.size >= FULL_BATCH, BATCH_SECONDS)
            if not self._queue:
                self._seal()
            return self._queue.popleft() if self._queue else None


def _bounded(number: int) -> int:
    """Limits a number from a client to what SQLite's integers hold."""
    return max(-_LARGEST_NUMBER, min(number, _LARGEST_NUMBER))
