"""A queue that outlasts this engine. It is written a moment after a change, so no report waits for it."""

import asyncio
import json
from collections.abc import Sequence
from typing import Any

from agentwire_tui.base.tasks import TaskSet
from agentwire_tui.features.hosts.far.reports.report_queue import KeptReport, ReportQueue
from agentwire_tui.store.store import Store
from agentwire_tui.store.tables import StoreTables

KEY_PREFIX = "outbox/"
_SAVE_SECONDS = 0.25  # a hub that is linked has mostly taken a report by then, and it is never written
_RETRY_SECONDS = 5.0


class StoredQueue(ReportQueue):
    """Has a stream in the journal, and under the same name a kept value with its count of dropped reports."""

    def __init__(self, hub: str, store: Store, tasks: TaskSet) -> None:
        super().__init__(self._note_gone)
        self._key, self._store, self._tasks = KEY_PREFIX + hub, store, tasks
        self.is_stored = False  # the hub of a one-off command gets nothing written
        self.was_killed = False  # the last engine did not close it
        self._unsaved: dict[KeptReport, None] = {}
        self._gone: list[KeptReport] = []
        self._saving = asyncio.Lock()
        self._is_save_due = self._is_closed = False

    async def load(self) -> None:
        def read(tables: StoreTables) -> tuple[list[KeptReport], Any]:
            entries = tables.journal.after(self._key, 0, -1)
            return [KeptReport.of(e.fields, e.id) for e in entries], tables.journal.kept(self._key)

        nothing: tuple[list[KeptReport], Any] = [], None
        reports, state = await self._store.ask(read, nothing)
        for report in reports:
            super().add(report)
        if state:
            self.dropped += state["dropped"]
            self.was_killed = not state["is_closed"]
            for fields in state["last"]:
                self.add(KeptReport.of(fields))

    def start_storing(self) -> None:
        if not self.is_stored:
            self.is_stored = True
            self._tasks.spawn(self.save())

    def add(self, report: KeptReport) -> None:
        if report.may_store:
            self._unsaved[report] = None
        super().add(report)
        self._save_soon()

    async def erase_stored(self, recordings: Sequence[str] | None) -> None:
        self.erase(recordings)
        await self.save()

    async def delete(self) -> None:
        """Removes it from the store."""
        was_stored, self.is_stored = self.is_stored, False

        def remove(tables: StoreTables) -> None:
            with tables.transaction():
                tables.journal.trim(self._key, 0)
                tables.journal.put({self._key: None})

        if was_stored:
            await self._store.ask(remove, None)

    async def close(self) -> None:
        self._is_closed = True
        self._store.closing.subscribe(self._keep_last)
        await self.save()

    async def save(self) -> None:
        async with self._saving:
            self._is_save_due = False
            if not self.is_stored:
                return
            new, gone, self._unsaved, self._gone = list(self._unsaved), self._gone, {}, []
            state = self._state()

            def write(tables: StoreTables) -> range:
                with tables.transaction():
                    tables.journal.remove(self._key, [report.row for report in gone if report.row])
                    tables.journal.put({self._key: state})
                    return tables.journal.add(self._key, [report.line for report in new])

            if (rows := await self._store.ask(write, None)) is None:
                taken = set(self._gone)
                self._unsaved = {report: None for report in new if report not in taken} | self._unsaved
                self._gone += gone
                self._save_soon(_RETRY_SECONDS)
            else:
                for report, row in zip(new, rows, strict=True):
                    report.row = row

    def _state(self) -> dict[str, object]:
        """What is only in memory is lost when the engine ends, so it counts as dropped from then on."""
        lost = sum(not report.may_store for report in self) if self._is_closed else 0
        last = [json.loads(report.line) for report in self._unsaved]
        return {"dropped": self.dropped + lost, "is_closed": self._is_closed, "last": last}

    def _keep_last(self) -> None:
        """The panes close after the queue, and may still have hits. Those are written with its state."""
        if self.is_stored:
            self._store.keep_soon(self._key, self._state())

    def _note_gone(self, report: KeptReport) -> None:
        if report in self._unsaved:
            del self._unsaved[report]
        elif report.may_store:
            self._gone.append(report)
            self._save_soon()

    def _save_soon(self, seconds: float = _SAVE_SECONDS) -> None:
        if self.is_stored and not (self._is_save_due or self._is_closed):
            self._is_save_due = True
            asyncio.get_running_loop().call_later(seconds, lambda: self._tasks.spawn(self.save()))
