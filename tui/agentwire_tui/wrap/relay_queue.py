"""Runs the socket's queue: ids, backpressure, and each message's results for the client that sent it."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable
from typing import NamedTuple

from agentwire_tui.delivery.message import FINISHED, DeliveryVerdict, Message, MessageRejected, checked_text
from agentwire_tui.delivery.queue import MessageQueue
from agentwire_tui.protocol.wire import Json
from agentwire_tui.wrap.options import WrapOptions
from agentwire_tui.wrap.relay_delivery import IDLE_POLL_SECONDS, RelayDelivery
from agentwire_tui.wrap.relay_socket import RelayClient

MOST_REMEMBERED_IDS = 100_000
_HELD_POLL_SECONDS = 0.2

log = logging.getLogger(__name__)


class _AcceptedMessage(NamedTuple):
    client: RelayClient
    at: float


def timestamp() -> int:
    return int(time.time() * 1000)


class RelayQueue:
    """The messages from relay-pty's socket, delivered one at a time."""

    def __init__(
        self, delivery: RelayDelivery, options: WrapOptions, broadcast: Callable[[Json], None]
    ) -> None:
        self._delivery, self._options, self._broadcast = delivery, options, broadcast
        self._queue = MessageQueue(options.queue_max)
        self._current: Message | None = None  # has left the queue
        self._unfinished: dict[str, _AcceptedMessage] = {}
        self._finished: dict[str, float] = {}  # oldest first
        self._accepting = True
        self._arrived = asyncio.Event()
        self._free_since = 0.0

    @property
    def waiting(self) -> int:
        return len(self._queue)

    async def add(self, client: RelayClient, id: str, text: str, priority: int) -> None:
        snapshot = await self._delivery.take_snapshot()
        try:
            if id in self._unfinished or id in self._finished:
                raise MessageRejected("a message with this id has been accepted before")
            message = Message(checked_text(text), priority, id=id, source="relay")
            self._queue.add(message)
        except MessageRejected as refusal:
            client.send(_result(id, "failed", str(refusal)))
            if self.waiting >= self._queue.limit and not self._accepting:
                client.send_backpressure(self._backpressure())
            return
        self._delivery.set_addressee(message, snapshot)
        self._unfinished[id] = _AcceptedMessage(client, time.monotonic())
        client.expect_results(1)
        client.send(_result(id, "queued"))
        self._announce_backpressure()
        self._arrived.set()

    async def run(self) -> None:
        while True:
            self._arrived.clear()
            message = self._current or next(iter(self._queue), None)
            if message is None:
                await self._arrived.wait()
            elif (verdict := await self._try_to_deliver(message)).status in FINISHED:
                self._finish(message, verdict)
            else:
                if verdict != message.verdict:
                    log.info("message %s waits: %s", message.id, verdict.reason)
                message.verdict = verdict
                pause = _HELD_POLL_SECONDS if verdict.status == "held" else IDLE_POLL_SECONDS
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(pause):
                        await self._arrived.wait()

    def fail_all(self, reason: str) -> None:
        for message in [*filter(None, [self._current]), *self._queue]:
            self._finish(message, _failure(message, reason))

    def forget_old_ids(self) -> None:
        if self._options.seen_ttl is not None:
            oldest = time.monotonic() - self._options.seen_ttl
            self._finished = {id: at for id, at in self._finished.items() if at > oldest}

    async def _try_to_deliver(self, message: Message) -> DeliveryVerdict:
        def on_injecting() -> None:
            self._current = message
            self._queue.remove(message)
            accepted.client.send(_result(message.id, "injecting"))
            self._announce_backpressure()

        accepted = self._unfinished[message.id]
        try:
            snapshot = await self._delivery.take_snapshot()
            waited = time.monotonic() - max(accepted.at, self._free_since)
            return self._delivery.why_not_deliver(message, snapshot, waited) or await self._delivery.attempt(
                message, snapshot, on_injecting
            )
        except Exception as error:
            # A bug. The sender is told, and the queue goes on with the next message.
            log.exception("delivering message %s failed", message.id)
            return _failure(message, f"the wrapper met a fault: {error!r}")

    def _finish(self, message: Message, verdict: DeliveryVerdict) -> None:
        self._queue.remove(message)
        self._current, self._free_since = None, time.monotonic()
        self._finished[message.id] = self._free_since
        if len(self._finished) > MOST_REMEMBERED_IDS:
            del self._finished[next(iter(self._finished))]
        client = self._unfinished.pop(message.id).client
        if verdict.status == "delivered":
            log.debug("message %s was delivered", message.id)
            client.send(_result(message.id, "delivered"))
        else:
            log.warning("message %s failed: %s", message.id, verdict.reason)
            client.send(_result(message.id, "failed", verdict.reason))
        self._announce_backpressure()
        client.expect_results(-1)

    def _announce_backpressure(self) -> None:
        limit = self._queue.limit
        accepting = self.waiting < limit if self._accepting else self.waiting <= limit // 2
        if accepting != self._accepting:
            self._accepting = accepting
            self._broadcast(self._backpressure())

    def _backpressure(self) -> Json:
        return {"type": "backpressure", "queue_length": self.waiting, "accept": self._accepting}


def _failure(message: Message, reason: str) -> DeliveryVerdict:
    """Returns a failure that says whether anything was typed, so that the sender does not send it twice."""
    detail = "the text was typed, and may have been submitted" if message.typed else "nothing was typed"
    return DeliveryVerdict("failed", f"{reason}; {detail}")


def _result(id: str, status: str, error: str | None = None) -> Json:
    result = {"type": "inject_result", "id": id, "status": status, "timestamp": timestamp()}
    return result if error is None else result | {"error": error}
