"""Tells the sender what has become of each reply, also after a restart."""

import asyncio
from dataclasses import asdict, dataclass

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.queues.message_table import QueuedMessage
from agentwire_tui.features.chat.channels.client import ChatMessage, PaneRef
from agentwire_tui.store.durable_queue import EventLog

_KEY = "replies.owed"
# Most waits are over by then, and not worth a message.
_PATIENCE_SECONDS = 2.0
_FINISH_SECONDS = 2.0
_WORDS = {"queued": "Queued for", "held": "Held for", "delivered": "Delivered to", "failed": "Failed for"}


@dataclass
class Owed:
    channel: str
    sender: str
    text: str | None = None  # None while the queue has the outcome
    told: str = ""  # the last wait


class Outcomes:
    def __init__(self, context: EngineContext, log: EventLog) -> None:
        self._context, self._log = context, log
        self._owed: dict[str, Owed] = {}  # by message id
        self._telling: dict[str, asyncio.Task[None]] = {}

    async def start(self) -> None:
        self._owed = {id: Owed(**owed) for id, owed in (await self._log.kept(_KEY) or {}).items()}
        for id in self._owed:
            self.tell(id)

    def owe(self, id: str, owed: Owed) -> dict[str, object]:
        """Returns what the caller must keep."""
        self._owed[id] = owed
        return self._kept()

    def tell(self, id: str) -> None:
        if id in self._owed and id not in self._telling:
            self._telling[id] = asyncio.create_task(self._tell(id, self._owed[id]))

    async def close(self) -> None:
        if tasks := list(self._telling.values()):
            await asyncio.wait(tasks, timeout=_FINISH_SECONDS)
        for task in self._telling.values():
            task.cancel()

    async def _tell(self, id: str, owed: Owed) -> None:
        post = self._context.delivery
        try:
            await post.panes_known.wait()  # by when the channels have started
            while (queued := post.messages.by_id.get(id)) and not queued.message.finished:
                if (wait := _outcome(queued)) in ("", owed.told):
                    return
                until = asyncio.get_running_loop().time() + _PATIENCE_SECONDS
                while _outcome(queued) == wait and asyncio.get_running_loop().time() < until:
                    await asyncio.sleep(0.1)
                if _outcome(queued) == wait:
                    await self._post(id, owed, wait, queued)
                    owed.told = wait
                    await self._log.keep(self._kept())
            if text := owed.text or (queued and _outcome(queued)):
                await self._post(id, owed, text, queued)
            del self._owed[id]
            await self._log.keep(self._kept())
        finally:
            del self._telling[id]

    async def _post(self, id: str, owed: Owed, text: str, queued: QueuedMessage | None) -> None:
        about = PaneRef(queued.recording, queued.label) if queued else None
        is_good = text.startswith((_WORDS["delivered"], "Answered"))
        post = ChatMessage(text, about=about, quiet=is_good, key=f"{id}/{text}")
        await self._context.TEMPORARY_features.chat.post(post, owed.channel, owed.sender)

    def _kept(self) -> dict[str, object]:
        return {_KEY: {id: asdict(owed) for id, owed in self._owed.items()} or None}


def _outcome(queued: QueuedMessage) -> str:
    """Empty while it is on its way."""
    verdict = queued.message.verdict
    if verdict.status == "injecting" or (verdict.status == "queued" and not verdict.reason):
        return ""
    words = _WORDS.get(verdict.status, f"{verdict.status.capitalize()} for")
    return f"{words} [{queued.label}]" + (f": {verdict.reason}" if verdict.reason else "")
