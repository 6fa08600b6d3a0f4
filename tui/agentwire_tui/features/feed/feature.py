"""Turns `turn` and `prompt` events into entries of the feed, and stores them for a later dashboard."""

import asyncio
from collections.abc import Sequence
from typing import cast

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.features.feed.entries import prompt_entry, turn_entry
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.turns import FeedEntry, FeedReply, ListFeed
from agentwire_tui.store.stored_log import StoredLog

STREAM, MOST_ENTRIES = "feed", 500


class FeedFeature(Feature):
    """Emits each entry once. Like a hit, one of a pane that is not recorded is not stored."""

    def __init__(self, context: EngineContext) -> None:
        super().__init__(context)
        self._stored = StoredLog(context.store, STREAM, MOST_ENTRIES)
        self._unsaved: list[FeedEntry] = []
        self._saving = asyncio.Lock()
        self._last_prompts: dict[str, str | None] = {}  # by recording, of earlier engines

    def add_requests(self, router: Router) -> None:
        router.add(ListFeed, self._list_feed)

    async def start(self) -> None:
        self._last_prompts = {entry["recording"]: entry["prompt_id"] for entry in await self._entries()}
        self.context.events.emitted.subscribe(self._on_event)

    def add(self, pane: WatchedPane, entry: FeedEntry) -> None:
        self.context.events.emit(entry)
        if self.context.active_config.records(pane.listed):
            self._unsaved.append(entry)
            self.context.tasks.spawn(self._save())

    async def forget(self, recordings: Sequence[str] | None) -> None:
        await self._save()
        await self.context.store.ask(
            lambda tables: tables.journal.erase(
                STREAM, lambda entry: recordings is None or entry.fields["recording"] in recordings
            ),
            None,
        )

    async def close(self) -> None:
        await self._save()

    def _on_event(self, event: Event) -> None:
        panes = self.context.panes.by_id
        if event["type"] == "turn" and event["watched"] and (pane := panes.get(event["pane"])):
            self.add(pane, turn_entry(pane, event["time"], event["summary"], event["reply"], event["prompt"]))
        elif event["type"] == "prompt" and (pane := panes.get(event["pane"])):
            output = pane.output
            is_listed = self._last_prompts.pop(output.recording, None) == event["id"]
            # A prompt that an earlier engine has seen may have been erased since, and must not come back.
            if not (output.catching_up and (is_listed or output.forgotten)):
                self.add(pane, prompt_entry(pane, event))

    async def _list_feed(self, request: ListFeed) -> FeedReply:
        await self._save()
        return {"entries": await self._entries()}

    async def _entries(self) -> list[FeedEntry]:
        return [cast(FeedEntry, entry.fields) for entry in await self._stored.entries()]

    async def _save(self) -> None:
        """Stores all that waits in one commit, since each commit waits for the disk."""
        async with self._saving:
            entries, self._unsaved = self._unsaved, []
            if entries:
                await self.context.store.ask(
                    lambda tables: tables.journal.extend(STREAM, entries, MOST_ENTRIES), None
                )
