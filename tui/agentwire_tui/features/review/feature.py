"""Answers the requests for an agent's last reply, and for the changes in its repository."""

import asyncio
from collections.abc import Sequence

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.review.replies import LastReplies
from agentwire_tui.features.session_files.feature import SessionFilesFeature
from agentwire_tui.features.turns.merger import TurnMerger
from agentwire_tui.protocol.review import ChangesReply, GetLastReply, LastReplyReply, ListChanges
from agentwire_tui.protocol.router import Router

# Session files are read in the same pool of threads, so a slow repository must not fill it.
_MOST_READINGS_AT_ONCE = 2


class ReviewFeature(Feature):
    """Gives what the user needs to judge a finished turn."""

    def __init__(self, context: EngineContext, session_files: SessionFilesFeature, turns: TurnMerger) -> None:
        super().__init__(context)
        self._replies = LastReplies(context, session_files, turns)
        self._readings = asyncio.Semaphore(_MOST_READINGS_AT_ONCE)

    def add_requests(self, router: Router) -> None:
        router.add(GetLastReply, self._get_last_reply)
        router.add(ListChanges, self._list_changes)

    async def start(self) -> None:
        self.context.events.emitted.subscribe(self._replies.on_event)
        self.context.hits.pane_closed.subscribe(self._replies.drop)
        self.context.tasks.spawn(self._replies.drop_closed())

    async def forget(self, recordings: Sequence[str] | None) -> None:
        await self._replies.forget(recordings)

    async def _get_last_reply(self, request: GetLastReply) -> LastReplyReply:
        return {"reply": await self._replies.of(await self.context.find_pane(request.target))}

    async def _list_changes(self, request: ListChanges) -> ChangesReply:
        from agentwire_tui.features.review.changes import read_changes

        pane = await self.context.find_pane(request.target)
        async with self._readings:
            return await asyncio.to_thread(read_changes, pane.listed.folder, request.diff)
