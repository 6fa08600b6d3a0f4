"""Tells the sender what has become of each reply, also after a restart."""

import asyncio
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from agentwire_tui.away.event_log import EventLog
from agentwire_tui.channels.channel import About, Post
from agentwire_tui.engine.queues.ledger import Parcel

if TYPE_CHECKING:
    from agentwire_tui.engine.engine import Engine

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
    def __init__(self, engine: "Engine", log: EventLog) -> None:
        self._engine, self._log = engine, log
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
        post = self._engine.post
        try:
            await post.panes_known.wait()  # by when the channels have started
            while (parcel := post.ledger.parcels.get(id)) and not parcel.message.finished:
                if (wait := _outcome(parcel)) in ("", owed.told):
                    return
                until = asyncio.get_running_loop().time() + _PATIENCE_SECONDS
                while _outcome(parcel) == wait and asyncio.get_running_loop().time() < until:
                    await asyncio.sleep(0.1)
                if _outcome(parcel) == wait:
                    await self._post(id, owed, wait, parcel)
                    owed.told = wait
                    await self._log.keep(self._kept())
            if text := owed.text or (parcel and _outcome(parcel)):
                await self._post(id, owed, text, parcel)
            del self._owed[id]
            await self._log.keep(self._kept())
        finally:
            del self._telling[id]

    async def _post(self, id: str, owed: Owed, text: str, parcel: Parcel | None) -> None:
        about = About(parcel.recording, parcel.label) if parcel else None
        is_good = text.startswith((_WORDS["delivered"], "Answered"))
        post = Post(text, about=about, quiet=is_good, key=f"{id}/{text}")
        await self._engine.chat.post(post, owed.channel, owed.sender)

    def _kept(self) -> dict[str, object]:
        return {_KEY: {id: asdict(owed) for id, owed in self._owed.items()} or None}


def _outcome(parcel: Parcel) -> str:
    """Empty while it is on its way."""
    verdict = parcel.message.verdict
    if verdict.status == "injecting" or (verdict.status == "queued" and not verdict.reason):
        return ""
    words = _WORDS.get(verdict.status, f"{verdict.status.capitalize()} for")
    return f"{words} [{parcel.label}]" + (f": {verdict.reason}" if verdict.reason else "")
