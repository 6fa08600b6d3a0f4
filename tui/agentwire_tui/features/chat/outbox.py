"""Queues the messages for one recipient, and sends them at the service's pace, with retries."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Protocol

from agentwire_tui.engine.faults import FaultGuard
from agentwire_tui.features.chat.channels.channel import Channel
from agentwire_tui.features.chat.channels.client import ChannelError, ChannelUnavailable
from agentwire_tui.features.chat.message import ChatMessage

_MOST_WAITING = 100
_FIRST_RETRY_SECONDS = 1.0
_LONGEST_RETRY_SECONDS = 60.0


class SendPriority(IntEnum):
    """The lower is sent first, and dropped last."""

    INTERACTIVE = 0  # prompts, plans, and responses to the user
    NEWS = 1  # turns and receipts
    OUTPUT = 2


@dataclass(eq=False)
class OutboxItem:
    """One message to one recipient. To edit the sent message, change `message` and put the item in again."""

    message: ChatMessage
    priority: SendPriority = SendPriority.NEWS
    subject_key: str = ""  # `PostedPrompt.subject_key`, if it is about a prompt or plan
    awaits_answer: bool = False  # it shows that prompt or plan as open
    id: str | None = None  # the service's, once it is sent
    shown: ChatMessage | None = None  # what the chat shows now
    only_edit: bool = False  # it is not worth a new message
    error: str = ""  # why the last try was given up
    on_done: Callable[["OutboxItem"], None] | None = None  # called each time that it leaves the outbox


class OutboxOwner(Protocol):
    """What an outbox needs of its connection."""

    async def send(self, recipient: str, message: ChatMessage) -> str | None: ...

    def record_sent(self, recipient: str, item: OutboxItem) -> None: ...

    def warn(self, text: str) -> None: ...

    def update_health(self) -> None: ...


class RetryDelay:
    """A delay that doubles with each failure."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._seconds = _FIRST_RETRY_SECONDS

    def after(self, error: ChannelUnavailable) -> float:
        """Returns the seconds to wait after this failure. A time that the service has named comes first."""
        seconds = self._seconds
        self._seconds = min(2 * seconds, _LONGEST_RETRY_SECONDS)
        return error.retry_after or seconds


class ChatOutbox:
    """The items that wait for one recipient. `run` sends them, by priority and then oldest first."""

    def __init__(self, channel: Channel, recipient: str, owner: OutboxOwner, faults: FaultGuard) -> None:
        self._channel = channel
        self._recipient = recipient
        self._owner = owner
        self._faults = faults
        self.waiting: list[OutboxItem] = []
        self.outage = ""  # why nothing gets through just now
        self.emptied = asyncio.Event()
        self.emptied.set()
        self.in_flight = asyncio.Lock()  # held while the service has not answered a send or an edit
        self._filled = asyncio.Event()
        self._retry_now = asyncio.Event()
        self._delay = RetryDelay()

    def put(self, item: OutboxItem) -> None:
        """Queues the item unless it waits already. A full outbox drops its oldest least urgent item."""
        item.error = ""
        if item not in self.waiting:
            self.waiting.append(item)
        self.emptied.clear()
        self._filled.set()
        if len(self.waiting) > _MOST_WAITING:
            self._owner.warn(f"more than {_MOST_WAITING} messages wait, so the oldest are dropped")
            self._remove(max(self.waiting, key=lambda item: item.priority), "too many messages were waiting")

    def drop_all(self, reason: str) -> None:
        for item in list(self.waiting):
            self._remove(item, reason)

    def retry_now(self) -> None:
        """Ends the wait before the next try, because the service is back."""
        self._retry_now.set()

    async def run(self) -> None:
        """Sends until it is cancelled."""
        while True:
            await self._filled.wait()
            if not self.waiting:
                self._filled.clear()
                continue
            item = min(self.waiting, key=lambda item: item.priority)
            if self._needs_sending(item):
                await self._try(item)
            else:
                self._remove(item)

    def _needs_sending(self, item: OutboxItem) -> bool:
        if item.shown or item.id:
            return item.message != item.shown and self._channel.service.has_edits
        return not item.only_edit

    async def _try(self, item: OutboxItem) -> None:
        """Makes one attempt, and then waits until the next one is allowed."""
        self._retry_now.clear()
        try:
            async with self.in_flight:
                await self._send_or_edit(item)
        except ChannelUnavailable as error:
            await self._wait_before_retry(error)
            return
        except ChannelError as error:
            if not item.only_edit:
                self._owner.warn(f"a message to {self._recipient} was not sent: {error}")
            self._remove(item, str(error))
        except Exception as error:
            self._faults.report(f"sending on {self._channel.name}", error)
            self._remove(item, "the engine met a fault; see its log")
        self._delay.reset()
        self.outage = ""
        self._owner.update_health()
        await asyncio.sleep(self._channel.service.send_interval)

    async def _send_or_edit(self, item: OutboxItem) -> None:
        message = item.message
        if item.id is None:
            item.id = await self._owner.send(self._recipient, message)
        else:
            try:
                await self._channel.edit(self._recipient, item.id, message)
            except ChannelUnavailable:
                raise
            except ChannelError:
                if item.only_edit:
                    raise
                item.id = item.shown = None  # the user may have deleted it, so it is sent anew
                return
        item.shown = message
        self._owner.record_sent(self._recipient, item)
        if item.message is message:  # else it has changed meanwhile, and stays for an edit
            self._remove(item)

    async def _wait_before_retry(self, error: ChannelUnavailable) -> None:
        seconds = self._delay.after(error)
        if error.retry_after:  # a rate limit is no outage
            await asyncio.sleep(seconds)
            return
        self.outage = str(error)
        self._owner.update_health()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._retry_now.wait()

    def _remove(self, item: OutboxItem, error: str = "") -> None:
        if item in self.waiting:
            self.waiting.remove(item)
            item.error = error
            if item.on_done:
                item.on_done(item)
        if not self.waiting:
            self.emptied.set()
            self.outage = ""
