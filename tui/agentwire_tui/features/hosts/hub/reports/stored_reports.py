"""Stores the hosts' hits and feed entries, in one commit with how far each host's reports have come."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from agentwire_tui.base.topic import Topic
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.features.feed.feature import MOST_ENTRIES, STREAM
from agentwire_tui.features.hosts.hub.reports.place import ReportPlace
from agentwire_tui.protocol.events import Hit
from agentwire_tui.protocol.host_names import split_host
from agentwire_tui.protocol.panes import HitsReply, ListHits
from agentwire_tui.protocol.server import Peer
from agentwire_tui.protocol.turns import FeedEntry, FeedReply, ListFeed
from agentwire_tui.protocol.wire import encode
from agentwire_tui.store.hits import clipped
from agentwire_tui.store.kept_rows import KeptRows
from agentwire_tui.store.tables import StoreTables

_KEY_PREFIX = "host_place/"
_SAVE_SECONDS, _RETRY_SECONDS = 0.1, 5.0


@dataclass
class HostPlaces:
    """How far this engine has come in one host's reports."""

    shown: ReportPlace = field(default_factory=ReportPlace)  # emitted, and stored or about to be
    acted: ReportPlace = field(default_factory=ReportPlace)


class StoredReports:
    """So after a crash the store has exactly the reports that its place says, and the host has the rest."""

    def __init__(self, context: EngineContext) -> None:
        self._context = context
        self.saving: Topic[[]] = Topic()  # all that has been added so far is about to be written
        self.saved: Topic[[]] = Topic()
        self._places: dict[str, HostPlaces] | None = None
        self._changed: set[str] = set()
        self._hits: list[Hit] = []
        self._entries: list[FeedEntry] = []
        self._lock = asyncio.Lock()
        self._is_save_due = False

    async def places_of(self, host: str) -> HostPlaces:
        async with self._lock:
            if self._places is None:
                stored = await KeptRows(self._context.store, _KEY_PREFIX).load()
                self._places = {name: HostPlaces(*map(ReportPlace, both)) for name, both in stored.items()}
                for name in stored.keys() - self._context.active_config.settings.hosts.keys():
                    self.drop_places(name)
        return self._places.setdefault(host, HostPlaces())

    def drop_places(self, host: str) -> None:
        if self._places:
            self._places.pop(host, None)
        self._context.store.keep_soon(_KEY_PREFIX + host, None)

    def add(self, event: Hit | FeedEntry) -> None:
        if event["type"] == "hit":
            self._hits.append(clipped(event))
        else:
            self._entries.append(event)

    def note_progress(self, host: str) -> None:
        """Books a commit. Call it whenever the host's places have moved."""
        self._changed.add(host)
        self._save_soon(_SAVE_SECONDS)

    async def save(self) -> None:
        async with self._lock:
            await self._write()

    async def forget(self, recordings: Sequence[str] | None) -> None:
        """Drops the copies that wait, and those that a failed commit has left."""
        async with self._lock:
            if recordings is None:
                self._hits, self._entries = [], []
            else:
                self._hits = [hit for hit in self._hits if hit["recording"] not in recordings]
                self._entries = [entry for entry in self._entries if entry["recording"] not in recordings]

    async def names_of_recordings(self, host: str) -> dict[str, set[str]]:
        """Returns the host's recordings of which there are copies, each with the names that its pane had."""

        def read(tables: StoreTables) -> dict[str, set[str]]:
            entries = (entry.fields for entry in tables.journal.latest(STREAM, MOST_ENTRIES))
            names: dict[str, set[str]] = {}
            for event in (*tables.last_hit_of_each_recording(), *entries):
                if split_host(event["recording"])[1] == host:
                    found = (str(event.get(name, "")) for name in ("pane", "session", "label", "name"))
                    names.setdefault(event["recording"], set()).update(found)
            return names

        await self.save()
        return await self._context.store.ask(read, {})

    async def list_hits(
        self, request: ListHits, peer: Peer, near: Callable[[ListHits], Awaitable[HitsReply]]
    ) -> HitsReply:
        """The reply must also hold the hits that were emitted while the store was being read."""
        async with self._lock:
            await self._write()
            hits = (await near(request))["hits"]
            return {"hits": (hits + self._hits)[-request.limit :] if request.limit > 0 else []}

    async def list_feed(
        self, request: ListFeed, peer: Peer, near: Callable[[ListFeed], Awaitable[FeedReply]]
    ) -> FeedReply:
        async with self._lock:
            await self._write()
            return {"entries": (await near(request))["entries"] + self._entries}

    def _save_soon(self, seconds: float) -> None:
        if not self._is_save_due:
            self._is_save_due = True
            asyncio.get_running_loop().call_later(seconds, lambda: self._context.tasks.spawn(self.save()))

    async def _write(self) -> None:
        self._is_save_due = False
        if not self._changed:
            return
        hits, entries, changed = self._hits, self._entries, self._changed
        self._hits, self._entries, self._changed = [], [], set()
        kept = {
            _KEY_PREFIX + host: [places.shown.as_json(), places.acted.as_json()]
            for host, places in (self._places or {}).items()
            if host in changed
        }

        def write(tables: StoreTables) -> bool:
            with tables.transaction():
                tables.add_hits(hits)
                if entries:
                    tables.journal.add(STREAM, [encode(entry) for entry in entries])
                    tables.journal.trim(STREAM, MOST_ENTRIES)
                tables.journal.put(kept)
            return True

        self.saving.publish()
        if await self._context.store.ask(write, False):
            self.saved.publish()
        else:
            self._hits = (hits + self._hits)[-self._context.active_config.settings.max_hits :]
            self._entries = (entries + self._entries)[-MOST_ENTRIES:]
            self._changed |= changed
            self._save_soon(_RETRY_SECONDS)
