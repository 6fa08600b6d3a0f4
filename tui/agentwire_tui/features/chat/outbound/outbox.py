"""What waits to be sent to one recipient: paced, retried and bounded."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Protocol

from agentwire_tui.features.chat.channels.client import Channel, ChannelError, ChannelUnavailable, ChatMessage

MOST_WAITING = 100
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 1.0, 60.0

log = logging.getLogger(__name__)


class Rank(IntEnum):
    """The lower is sent first, and dropped last."""

    QUESTION = 0
    NEWS = 1
    OUTPUT = 2


@dataclass(eq=False)
class Letter:
    """One message to one recipient. Put it in again with another `post`, and the message is edited."""

    post: ChatMessage
    rank: Rank = Rank.NEWS
    asks: str = ""  # the prompt or plan that it is about
    offers: bool = False  # its buttons are live
    id: str | None = None
    shown: ChatMessage | None = None
    only_edit: bool = False  # not worth a new message
    error: str = ""  # why the last try was given up
    on_done: Callable[["Letter"], None] = lambda _: None


class Sender(Protocol):
    async def send(self, recipient: str, post: ChatMessage) -> str | None: ...
    def sent(self, recipient: str, letter: Letter) -> None: ...
    def warn(self, message: str) -> None: ...
    def review(self) -> None: ...


class Backoff:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._seconds = _FIRST_RETRY_SECONDS

    def after(self, error: ChannelUnavailable) -> float:
        seconds, self._seconds = self._seconds, min(2 * self._seconds, _LONGEST_RETRY_SECONDS)
        return error.retry_after or seconds


class Outbox:
    def __init__(self, channel: Channel, recipient: str, sender: Sender) -> None:
        self._channel, self._recipient, self._sender = channel, recipient, sender
        self.waiting: list[Letter] = []
        self.trouble = ""  # why nothing gets through just now
        self.emptied = asyncio.Event()
        self.emptied.set()
        self.in_flight = asyncio.Lock()
        self._filled, self._hurry, self._backoff = asyncio.Event(), asyncio.Event(), Backoff()

    def put(self, letter: Letter) -> None:
        letter.error = ""
        if letter not in self.waiting:
            self.waiting.append(letter)
        self.emptied.clear()
        self._filled.set()
        if len(self.waiting) > MOST_WAITING:
            self._sender.warn(f"more than {MOST_WAITING} messages wait, so the oldest are dropped")
            self._finish(max(self.waiting, key=lambda letter: letter.rank), "too many messages were waiting")

    def drop_all(self, reason: str) -> None:
        for letter in list(self.waiting):
            self._finish(letter, reason)

    def hurry(self) -> None:
        """The service is back, so the backoff need not run out."""
        self._hurry.set()

    async def run(self) -> None:
        while True:
            await self._filled.wait()
            if not self.waiting:
                self._filled.clear()
                continue
            letter = min(self.waiting, key=lambda letter: letter.rank)
            if self._is_due(letter):
                await self._try(letter)
            else:
                self._finish(letter)

    def _is_due(self, letter: Letter) -> bool:
        if letter.shown or letter.id:
            return letter.post != letter.shown and self._channel.has_edits
        return not letter.only_edit

    async def _try(self, letter: Letter) -> None:
        self._hurry.clear()
        try:
            async with self.in_flight:
                await self._deliver(letter)
        except ChannelUnavailable as error:
            await self._wait_out(error)
            return
        except ChannelError as error:
            if not letter.only_edit:
                self._sender.warn(f"a message to {self._recipient} was not sent: {error}")
            self._finish(letter, str(error))
        except Exception:
            log.exception("sending on %s failed", self._channel.name)
            self._finish(letter, "the engine met a fault; see its log")
        self._backoff.reset()
        self.trouble = ""
        self._sender.review()
        await asyncio.sleep(self._channel.pause)

    async def _deliver(self, letter: Letter) -> None:
        post = letter.post
        if letter.id is None:
            letter.id = await self._sender.send(self._recipient, post)
        else:
            try:
                await self._channel.edit(self._recipient, letter.id, post)
            except ChannelUnavailable:
                raise
            except ChannelError:
                if letter.only_edit:
                    raise
                letter.id = letter.shown = None  # the user may have deleted it, so it is sent anew
                return
        letter.shown = post
        self._sender.sent(self._recipient, letter)
        if letter.post is post:
            self._finish(letter)

    async def _wait_out(self, error: ChannelUnavailable) -> None:
        seconds = self._backoff.after(error)
        if error.retry_after:
            await asyncio.sleep(seconds)
            return
        self.trouble = str(error)
        self._sender.review()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._hurry.wait()

    def _finish(self, letter: Letter, error: str = "") -> None:
        if letter in self.waiting:
            self.waiting.remove(letter)
            letter.error = error
            letter.on_done(letter)
        if not self.waiting:
            self.emptied.set()
            self.trouble = ""
