"""One channel at work: its claim, its listener, its outboxes and its health."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Mapping
from typing import Any, Protocol

from agentwire_tui.features.chat.channel_lock import Claim
from agentwire_tui.features.chat.channels.client import (
    ButtonPress,
    Channel,
    ChannelBroken,
    ChannelContended,
    ChannelError,
    ChannelUnavailable,
    ChatMessage,
    IncomingText,
)
from agentwire_tui.features.chat.outbound.outbox import Backoff, Letter, Outbox
from agentwire_tui.features.chat.outbound.send_once import Once
from agentwire_tui.features.chat.sent_messages import Address, Book, Sent
from agentwire_tui.protocol.chat import ChannelHealth, ChannelState

_CLAIM_SECONDS = 2.0
_CLOSE_SECONDS = 0.5
_STEADY_SECONDS = 30.0
_MOST_STRANGERS = 20
_NEEDS_THE_USER = ("send_only", "failed", "standby")

log = logging.getLogger(__name__)


class Office(Protocol):
    """What a line reports to."""

    book: Book

    async def text(self, incoming: IncomingText) -> None: ...
    async def press(self, press: ButtonPress) -> None: ...
    def health_changed(self, health: ChannelHealth) -> None: ...
    def warn(self, message: str, *, sticky: bool = False) -> None: ...
    def withdraw(self, message: str) -> None: ...


class Line:
    def __init__(self, channel: Channel, claim: Claim, office: Office, before: asyncio.Task[None] | None):
        """`before` closes the line that this one replaces."""
        self.channel, self.name, self.claim, self._office = channel, channel.name, claim, office
        self.outboxes = {recipient: Outbox(channel, recipient, self) for recipient in channel.recipients}
        self.strangers: dict[str, str] = {}
        self.changed = asyncio.Event()  # set on any news, and cleared by whoever waits for some
        self._state: ChannelState = "connecting"
        self._detail = ""
        self.health = self._health()
        self._cursors = f"chat.cursors.{self.name}"
        self._known_cursors: set[str] = set()
        self._once = Once(channel, office.book.shelf)
        self._senders: list[asyncio.Task[None]] = []
        self._listener = asyncio.create_task(self._run(before))

    @property
    def can_send(self) -> bool:
        return self._state not in ("standby", "failed", "off")

    @property
    def has_given_up(self) -> bool:
        return self._listener.done() or self._state == "send_only"

    def put(self, recipient: str, letter: Letter) -> None:
        self.outboxes[recipient].put(letter)
        self.review()

    def inherit(self, old: "Line") -> None:
        """Turns and outcomes, which nothing would post again."""
        for recipient in old.outboxes.keys() & self.outboxes.keys():
            for letter in [letter for letter in old.outboxes[recipient].waiting if letter.post.key]:
                old.outboxes[recipient].waiting.remove(letter)
                self.put(recipient, letter)

    async def stop_listening(self) -> None:
        self._listener.cancel()
        await asyncio.wait([self._listener], timeout=2 * _CLOSE_SECONDS)

    async def close(self, flush_seconds: float) -> None:
        await self.stop_listening()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(flush_seconds if self.health["state"] in ("up", "send_only") else 0):
                for outbox in self.outboxes.values():
                    await outbox.emptied.wait()
        if unsent := sum(not letter.only_edit for box in self.outboxes.values() for letter in box.waiting):
            self.warn(f"{unsent} waiting message{'s were' if unsent > 1 else ' was'} not sent")
        for task in self._senders:
            task.cancel()
        self._set("off", "the channel was closed")
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_CLOSE_SECONDS):
                await self.channel.close()
        self.claim.release()

    # The channel's inbox.

    async def text(self, incoming: IncomingText) -> None:
        await self._office.text(incoming)

    async def press(self, press: ButtonPress) -> None:
        await self._office.press(press)

    async def kept(self, key: str) -> Any:
        if key not in self._known_cursors:
            self._known_cursors.add(key)
            await self._office.book.shelf.keep({self._cursors: sorted(self._known_cursors)})
        return await self._office.book.shelf.kept(key)

    async def keep(self, cursor: Mapping[str, object]) -> None:
        await self._office.book.shelf.keep(cursor)

    def connected(self, detail: str = "") -> None:
        if self._state != "up":
            for outbox in self.outboxes.values():
                outbox.hurry()
        self._set("up", detail)

    def stranger(self, id: str, name: str) -> None:
        if id not in self.strangers and len(self.strangers) < _MOST_STRANGERS:
            name = "".join(filter(str.isprintable, name))[:60]
            self.strangers[id] = f"user {id} ({name})" if name else f"user {id}"
            self.warn(f"{self.strangers[id]} wrote to the bot, and is ignored: not in allowed_users")
            self.changed.set()

    # The outboxes' sender.

    async def send(self, recipient: str, post: ChatMessage) -> str | None:
        return await self._once.send(recipient, post)

    def sent(self, recipient: str, letter: Letter) -> None:
        # A channel without ids must still not be sent an open prompt twice.
        if id := letter.id or letter.asks:
            sent = Sent(letter.post.about, letter.asks, letter.offers)
            self._office.book.note(Address(self.name, recipient), id, sent)

    def warn(self, message: str) -> None:
        self._office.warn(f"{self.name}: {message}")

    def review(self) -> None:
        if not self.can_send:
            for outbox in self.outboxes.values():
                outbox.drop_all(self._detail)
        health = self._health()
        if {**health, "time": 0} != {**self.health, "time": 0}:
            self.health = health
            self.changed.set()
            if self._state != "off":
                self._office.health_changed(health)

    def _health(self) -> ChannelHealth:
        state, detail = self._state, self._detail
        trouble = next((outbox.trouble for outbox in self.outboxes.values() if outbox.trouble), "")
        if trouble and state in ("up", "send_only"):
            state, detail = "down", trouble
        waiting = sum(len(outbox.waiting) for outbox in self.outboxes.values()) if state == "down" else 0
        return ChannelHealth(
            type="channel", time=time.time(), channel=self.name, state=state, detail=detail, waiting=waiting
        )

    def _set(self, state: ChannelState, detail: str) -> None:
        if (state, detail) == (self._state, self._detail):
            return
        if self._state in _NEEDS_THE_USER:
            self._office.withdraw(f"{self.name}: {self._detail}")
        if state in _NEEDS_THE_USER:
            self._office.warn(f"{self.name}: {detail}", sticky=True)
        self._state, self._detail = state, detail
        self.review()

    async def _run(self, before: asyncio.Task[None] | None) -> None:
        if before:
            await asyncio.wait([before])
        try:
            await self._take_claim()
            await self._once.load()
            self._senders = [asyncio.create_task(outbox.run()) for outbox in self.outboxes.values()]
            await self._listen()
        except (ChannelBroken, OSError) as error:
            self._set("failed", str(error))
        except ChannelError as error:
            self._set("send_only", str(error))
        except Exception:
            log.exception("listening on %s failed", self.name)
            self._set("send_only", "the engine met a fault, so replies are not read; see its log")

    async def _take_claim(self) -> None:
        while not self.claim.take():
            self._set("standby", f"the engine of the tmux server {self.claim.holder} has this channel")
            await asyncio.sleep(_CLAIM_SECONDS)
        self._set("connecting", "")
        shelf = self._office.book.shelf
        self._known_cursors = set(await shelf.kept(self._cursors) or ())
        # What came after our cursors has been delivered by the other engine.
        if not self.claim.was_ours:
            await shelf.keep(dict.fromkeys(self._known_cursors))
        self.claim.sign()

    async def _listen(self) -> None:
        backoff = Backoff()
        while True:
            began = time.monotonic()
            try:
                return await self.channel.listen(self)
            except ChannelUnavailable as error:
                if self._state == "up" and time.monotonic() - began > _STEADY_SECONDS:
                    backoff.reset()
                self._set("send_only" if isinstance(error, ChannelContended) else "down", str(error))
                await asyncio.sleep(backoff.after(error))
