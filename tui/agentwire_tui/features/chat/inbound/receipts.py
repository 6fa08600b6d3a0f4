"""Tells the sender what has become of each text, also after a restart."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from agentwire_tui.base.errors import OutcomeUnknown
from agentwire_tui.base.tasks import TaskSet
from agentwire_tui.delivery.message import FINISHED
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.features.chat.message import ChatMessage, PaneRef
from agentwire_tui.features.pane_directory import PaneDirectory
from agentwire_tui.protocol.events import Delivery, Event
from agentwire_tui.protocol.host_names import split_host
from agentwire_tui.protocol.panes import ListPanes
from agentwire_tui.protocol.queue import ListQueue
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
    pane: PaneRef | None = None  # the one in whose queue it is
    is_answer: bool = False  # the text has answered a prompt; this is not stored


class ChatReceipts:
    """Sends a receipt for each text: once if it has to wait, and again when it has an outcome."""

    def __init__(self, context: EngineContext, panes: PaneDirectory, post: PostFunction) -> None:
        self._panes = panes
        self._context = context
        self._post = post
        self._stored = StoredLog(context.store)
        self._pending: dict[str, PendingReceipt] = {}  # by message id
        self._deliveries: dict[str, Delivery | None] = {}  # the last event of each expected message, by id
        self._being_sent: set[str] = set()
        self._tasks = TaskSet()

    async def start(self) -> None:
        self._context.events.emitted.subscribe(self._on_event)
        for id, stored in (await self._stored.kept(_STORE_KEY) or {}).items():
            pane = PaneRef(*stored["about"]) if stored.get("about") else None
            self._pending[id] = PendingReceipt(
                stored["channel"], stored["sender"], stored["text"], stored["told"], pane
            )
            self.expect(id)
            self.send_when_due(id)

    def expect(self, id: str) -> None:
        """Starts to follow a message. Call it before the message is queued, so that no event is missed."""
        self._deliveries.setdefault(id, None)

    async def find(self, id: str) -> Delivery | None:
        """Returns an expected message as it stands. If no event has told of it, the queues are asked."""
        if self._deliveries[id] is None:
            await self._context.panes.first_listed.wait()  # by when every feature has started
            await self._context.clients.call(ListPanes())  # which gives the hosts their first attempts
            for delivery in (await self._context.clients.call(ListQueue()))["deliveries"]:
                if split_host(delivery["id"])[0] == id:
                    self._deliveries[id] = self._deliveries[id] or delivery
        return self._deliveries[id]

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
        if event["type"] == "delivery" and (id := split_host(event["id"])[0]) in self._deliveries:
            self._deliveries[id] = event
            self.send_when_due(id)
        elif event["type"] == "host" and (event["state"] == "up" or event["removed"]):
            for id in self._pending:
                self.send_when_due(id)

    async def _follow(self, id: str, receipt: PendingReceipt) -> None:
        """Reports a lasting wait, or the outcome. Without news it returns until the next event."""
        try:
            await self._context.panes.first_listed.wait()  # by when the channels have started
            if receipt.text:
                await self._send(id, receipt, receipt.text, quiet=receipt.is_answer)
            elif not await self._report_delivery(id, receipt):
                return
            del self._pending[id], self._deliveries[id]
            await self._stored.keep(self._stored_form())
        finally:
            self._being_sent.remove(id)

    async def _report_delivery(self, id: str, receipt: PendingReceipt) -> bool:
        """Sends what is new of a queued message, and returns whether there is nothing more to wait for."""
        while (delivery := await self.find(id)) and delivery["status"] not in FINISHED:
            wait = _status_text(delivery, receipt)
            if wait in ("", receipt.reported_wait):
                return False
            if await self._status_lasts(id, receipt, wait):
                await self._send(id, receipt, wait)
                receipt.reported_wait = wait
                await self._stored.keep(self._stored_form())
        if delivery is None:
            host = self._panes.host_in(receipt.pane.recording) if receipt.pane else None
            return not self._panes.why_unreachable(host)
        await self._send(
            id, receipt, _status_text(delivery, receipt), quiet=delivery["status"] == "delivered"
        )
        return True

    async def _status_lasts(self, id: str, receipt: PendingReceipt, status: str) -> bool:
        """Waits to see whether the message keeps this status for long enough to be worth a message."""
        until = time.monotonic() + _REPORT_WAIT_SECONDS
        while (delivery := self._deliveries[id]) and _status_text(delivery, receipt) == status:
            if time.monotonic() >= until:
                return True
            await asyncio.sleep(_POLL_SECONDS)
        return False

    async def _send(self, id: str, receipt: PendingReceipt, text: str, quiet: bool = False) -> None:
        message = ChatMessage(text, pane=receipt.pane, quiet=quiet, key=f"{id}/{text}")
        await self._post(message, receipt.channel, receipt.sender)

    def _stored_form(self) -> dict[str, object]:
        receipts = {
            id: {
                "channel": one.channel,
                "sender": one.sender,
                "text": one.text,
                "told": one.reported_wait,
                "about": one.pane,
            }
            for id, one in self._pending.items()
        }
        return {_STORE_KEY: receipts or None}


def _status_text(delivery: Delivery, receipt: PendingReceipt) -> str:
    """Returns the message's status in words, or an empty text while nothing holds it up."""
    status, reason = delivery["status"], delivery["reason"]
    if status == "injecting" or (status == "queued" and not reason):
        return ""
    words = "Delivered to" if status == "delivered" else f"{status.capitalize()} for"
    text = f"{words} [{receipt.pane.label if receipt.pane else delivery['label']}]"
    return f"{text}: {reason}" if reason else text


def unknown_outcome(doubt: OutcomeUnknown) -> str:
    return f"Unknown: {doubt}. It is not sent again."
