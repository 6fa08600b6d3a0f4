"""Remembers which pane each sent message was about, so that a reply finds it also after a restart."""

import asyncio
from typing import NamedTuple

from agentwire_tui.base.tasks import TaskSet
from agentwire_tui.features.chat.message import ChatAddress, PaneRef
from agentwire_tui.store.store import Store
from agentwire_tui.store.stored_log import StoredLog

_MOST_MESSAGES = 5000


class SentMessage(NamedTuple):
    """What is remembered of a message. It holds none of its text."""

    pane: PaneRef | None
    subject_key: str  # `PostedPrompt.subject_key`, if the message shows a prompt or plan
    awaits_answer: bool  # it shows that prompt or plan as open


class SentMessages:
    """The newest messages, in memory and in the store."""

    def __init__(self, store: Store, tasks: TaskSet) -> None:
        self._log = StoredLog(store, "chat.sent", _MOST_MESSAGES)
        self._tasks = tasks
        self.by_id: dict[tuple[ChatAddress, str], SentMessage] = {}
        self.is_loaded = asyncio.Event()

    async def load(self) -> None:
        stored = {}
        for entry in await self._log.entries():
            fields = entry.fields
            pane = PaneRef(*fields["about"]) if fields["about"] else None
            sent = SentMessage(pane, subject_key=fields["asks"], awaits_answer=fields["offers"])
            stored[ChatAddress(*fields["to"]), fields["id"]] = sent
        self.by_id = stored | self.by_id
        self.is_loaded.set()

    def record(self, to: ChatAddress, id: str, sent: SentMessage) -> None:
        """Adds or updates a message. It is written to the store in the background."""
        if self.by_id.get((to, id)) == sent:
            return
        self.by_id[to, id] = sent
        fields = {
            "to": to,
            "id": id,
            "about": sent.pane,
            "asks": sent.subject_key,
            "offers": sent.awaits_answer,
        }
        self._tasks.spawn(self._log.append(fields))
        if len(self.by_id) > _MOST_MESSAGES:
            del self.by_id[next(iter(self.by_id))]
