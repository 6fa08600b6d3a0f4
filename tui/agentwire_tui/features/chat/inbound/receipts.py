"""Tells the sender what has become of each text, also after a restart."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from agentwire_tui.base.tasks import TaskSet
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.queues.message_table import QueuedMessage
from agentwire_tui.features.chat.message import ChatMessage, PaneRef
from agentwire_tui.protocol.events import Event
from agentwire_tui.store.stored_log import StoredLog

_STORE_KEY = "replies.owed"
_REPORT_WAIT_SECONDS = 2.0  # most waits are over by then, and not worth a message
_POLL_SECONDS = 0.1
_FINISH_SECONDS = 2.0

# Sends a message to one recipient of one channel.
PostFunction = Callable[[ChatMessage, str, str], Awaitable[bool]]


@dataclass
class PendingReceipt:
    """A text whose sender has not been told the outcome yet."""

    channel: str
    sender: str
    text: str | None = None  # the outcome; None if the delivery queue has it
    reported_wait: str = ""  # the last "Queued for" or "Held for" that was sent
    is_answer: bool = False  # the text has answered a prompt; this is not stored


class Receipts:
    """Sends a receipt for each text: once if it has to wait, and again when it has an outcome."""

    def __init__(self, context: EngineContext, post: PostFunction) -> None:
        self._context = context
        self._post = post
        self._stored = StoredLog(context.store)
        self._pending: dict[str, PendingReceipt] = {}  # by message id
        self._being_sent: set[str] = set()
        self._tasks = TaskSet()

    async def start(self) -> None:
        self._context.events.emitted.subscribe(self._on_event)
        for id, stored in (await self._stored.kept(_STORE_KEY) or {}).items():
            self._pending[id] = PendingReceipt(
                stored["channel"], stored["sender"], stored["text"], stored["told"]
            )
            self.send_when_due(id)

    def add(self, id: str, receipt: PendingReceipt) -> dict[str, object]:
        """Adds a receipt. Returns what the caller must store, in the commit that marks the text as done."""
        self._pending[id] = receipt
        return self._stored_form()

    def send_when_due(self, id: str) -> None:
        """Sends the message's receipt in the background, if one is pending and there is news."""
        if id in self._pending and id not in self._being_sent:
            self._being_sent.add(id)
            self._tasks.spawn(self._follow(id, self._pending[id]))

    async def close(self) -> None:
        self._context.events.emitted.unsubscribe(self._on_event)
        await self._tasks.close(_FINISH_SECONDS)

    def _on_event(self, event: Event) -> None:
        if event["type"] == "delivery":
            self.send_when_due(event["id"])

    async def _follow(self, id: str, receipt: PendingReceipt) -> None:
        """Reports a lasting wait, or the outcome. Without news it returns until the next event."""
        delivery = self._context.delivery
        try:
            await self._context.panes.first_listed.wait()  # by when the channels have started
            while (queued := delivery.messages.by_id.get(id)) and not queued.message.finished:
                wait = _status_text(queued)
                if wait in ("", receipt.reported_wait):
                    return
                if await _status_lasts(queued, wait):
                    await self._send(id, receipt, wait, queued)
                    receipt.reported_wait = wait
                    await self._stored.keep(self._stored_form())
            if receipt.text:
                await self._send(id, receipt, receipt.text, queued, quiet=receipt.is_answer)
            elif queued:
                is_delivered = queued.message.verdict.status == "delivered"
                await self._send(id, receipt, _status_text(queued), queued, quiet=is_delivered)
            del self._pending[id]
            await self._stored.keep(self._stored_form())
        finally:
            self._being_sent.remove(id)

    async def _send(
        self, id: str, receipt: PendingReceipt, text: str, queued: QueuedMessage | None, quiet: bool = False
    ) -> None:
        pane = PaneRef(queued.recording, queued.mention) if queued else None
        message = ChatMessage(text, pane=pane, quiet=quiet, key=f"{id}/{text}")
        await self._post(message, receipt.channel, receipt.sender)

    def _stored_form(self) -> dict[str, object]:
        receipts = {
            id: {"channel": one.channel, "sender": one.sender, "text": one.text, "told": one.reported_wait}
            for id, one in self._pending.items()
        }
        return {_STORE_KEY: receipts or None}


def _status_text(queued: QueuedMessage) -> str:
    """Returns the message's status in words, or an empty text while nothing holds it up."""
    verdict = queued.message.verdict
    if verdict.status == "injecting" or (verdict.status == "queued" and not verdict.reason):
        return ""
    status = "Delivered to" if verdict.status == "delivered" else f"{verdict.status.capitalize()} for"
    text = f"{status} [{queued.mention}]"
    return f"{text}: {verdict.reason}" if verdict.reason else text


async def _status_lasts(queued: QueuedMessage, status: str) -> bool:
    """Waits to see whether the message keeps this status for long enough to be worth a message."""
    until = time.monotonic() + _REPORT_WAIT_SECONDS
    while _status_text(queued) == status and time.monotonic() < until:
        await asyncio.sleep(_POLL_SECONDS)
    return _status_text(queued) == status
