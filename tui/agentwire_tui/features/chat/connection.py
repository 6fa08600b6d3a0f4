"""Runs one channel: takes its lock, listens, sends from its outboxes, and reports its health."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Mapping
from typing import Any, Protocol

from agentwire_tui.base.tasks import TaskSet
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.features.chat.channel_lock import ChannelLock
from agentwire_tui.features.chat.channels.channel import Channel
from agentwire_tui.features.chat.channels.client import (
    ChannelBroken,
    ChannelContended,
    ChannelError,
    ChannelUnavailable,
)
from agentwire_tui.features.chat.message import ButtonPress, ChatAddress, ChatMessage, IncomingText
from agentwire_tui.features.chat.outbox import ChatOutbox, OutboxItem, RetryDelay
from agentwire_tui.features.chat.send_once import OnceSender
from agentwire_tui.features.chat.sent_messages import SentMessage, SentMessages
from agentwire_tui.features.sharing import Sharing, bot_digest
from agentwire_tui.protocol.chat import ChannelHealth, ChannelState
from agentwire_tui.store.stored_log import StoredLog

_LOCK_RETRY_SECONDS = 2.0
_CLOSE_SECONDS = 0.5
_HAND_OVER_SECONDS = 3.0
_STEADY_SECONDS = 30.0  # after listening this long, retries start from the shortest delay again
_MOST_UNKNOWN_USERS = 20
_LONGEST_USER_NAME = 60
_NEEDS_THE_USER = ("send_only", "failed", "standby")


class IncomingHandler(Protocol):
    """Takes what a connection receives. `ChatInbox` implements it."""

    async def handle_text(self, incoming: IncomingText) -> None: ...

    async def handle_press(self, press: ButtonPress) -> None: ...


class ChannelConnection:
    """A channel that is on. It is the `ChannelInbox` of its client, and the `OutboxOwner` of its outboxes."""

    def __init__(
        self,
        context: EngineContext,
        sharing: Sharing,
        channel: Channel,
        handler: IncomingHandler,
        sent: SentMessages,
        on_health_change: Callable[[ChannelHealth], None],
        previous_closing: asyncio.Task[None] | None,
    ) -> None:
        """Starts at once, or after `previous_closing` has closed the connection that this one replaces."""
        self._context = context
        self._sharing = sharing
        self._handler = handler
        self._sent = sent
        self._on_health_change = on_health_change
        self.channel = channel
        self.name = channel.name
        self.digest = bot_digest(channel.identity)
        self.lock = ChannelLock(context.paths.state.parent, channel.identity, context.paths.tmux_socket)
        self.outboxes = {
            recipient: ChatOutbox(channel, recipient, self, context.faults)
            for recipient in channel.recipients
        }
        self.unknown_users: dict[str, str] = {}  # how to name each, by id
        self.changed = asyncio.Event()  # set on any news, and cleared by whoever waits for some
        self._state: ChannelState = "connecting"
        self._detail = ""
        self.health = self._current_health()
        self._stored = StoredLog(context.store)
        self._cursor_list_key = f"chat.cursors.{self.name}"
        self._cursor_keys: set[str] = set()
        self._once = OnceSender(channel, self._stored)
        self._senders = TaskSet()
        self._listening: asyncio.Task[None] | None = None
        self._listener = asyncio.create_task(self._run(previous_closing))

    @property
    def can_send(self) -> bool:
        """Whether messages are accepted. While the service is down, they are, and wait."""
        return self._state not in ("standby", "failed", "off")

    @property
    def is_sending(self) -> bool:
        """Whether messages get through just now."""
        return self.health["state"] in ("up", "send_only")

    @property
    def has_given_up(self) -> bool:
        """Whether it has stopped listening because of an error."""
        return bool(self._listening and self._listening.done()) or self._state == "send_only"

    def put(self, recipient: str, item: OutboxItem) -> None:
        self.outboxes[recipient].put(item)
        self.update_health()

    def take_over_waiting(self, old: "ChannelConnection") -> None:
        """Takes the waiting turns and receipts from a connection that ends, as nothing reposts them."""
        for recipient in old.outboxes.keys() & self.outboxes.keys():
            waiting = old.outboxes[recipient].waiting
            for item in [item for item in waiting if item.message.key]:
                waiting.remove(item)
                self.put(recipient, item)

    async def stop_sending(self) -> None:
        """Stands by for a hub, and waits for the sends under way, so that their messages are known."""
        self._stand_by_for_hub()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_HAND_OVER_SECONDS):
                for outbox in self.outboxes.values():
                    async with outbox.in_flight:
                        pass

    async def stop_listening(self) -> None:
        self._listener.cancel()
        await asyncio.wait([self._listener], timeout=2 * _CLOSE_SECONDS)

    async def close(self, flush_seconds: float) -> None:
        """Gives the waiting messages this long, warns of those that are left, and releases the lock."""
        await self.stop_listening()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(flush_seconds if self.is_sending else 0):
                for outbox in self.outboxes.values():
                    await outbox.emptied.wait()
        unsent = [item for outbox in self.outboxes.values() for item in outbox.waiting if not item.only_edit]
        if unsent:
            self.warn(
                f"{len(unsent)} waiting {'messages were' if len(unsent) > 1 else 'message was'} not sent"
            )
        self._senders.cancel()
        self._set_state("off", "the channel was closed")
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_CLOSE_SECONDS):
                await self.channel.close()
        self.lock.release()

    # `ChannelInbox`

    async def handle_text(self, incoming: IncomingText) -> None:
        await self._handler.handle_text(incoming)

    async def handle_press(self, press: ButtonPress) -> None:
        await self._handler.handle_press(press)

    async def load_cursor(self, key: str) -> Any:
        if key not in self._cursor_keys:  # listed, so that `_take_lock` can erase it
            self._cursor_keys.add(key)
            await self._stored.keep({self._cursor_list_key: sorted(self._cursor_keys)})
        return await self._stored.kept(key)

    async def save_cursor(self, cursor: Mapping[str, object]) -> None:
        await self._stored.keep(cursor)

    def report_connected(self, detail: str = "") -> None:
        if self._state != "up":
            for outbox in self.outboxes.values():
                outbox.retry_now()
        self._set_state("up", detail)

    def report_unknown_user(self, id: str, name: str) -> None:
        if id not in self.unknown_users and len(self.unknown_users) < _MOST_UNKNOWN_USERS:
            name = "".join(filter(str.isprintable, name))[:_LONGEST_USER_NAME]
            self.unknown_users[id] = f"user {id} ({name})" if name else f"user {id}"
            self.warn(f"{self.unknown_users[id]} wrote to the bot, and is ignored: not in allowed_users")
            self.changed.set()

    # `OutboxOwner`

    async def send(self, recipient: str, message: ChatMessage) -> str | None:
        return await self._once.send(recipient, message)

    def record_sent(self, recipient: str, item: OutboxItem) -> None:
        # Where the service gives no id, the subject stands in, so that an open prompt is not sent twice.
        if id := item.id or item.subject_key:
            sent = SentMessage(item.message.pane, item.subject_key, item.awaits_answer)
            self._sent.record(ChatAddress(self.name, recipient), id, sent)

    def warn(self, text: str) -> None:
        self._context.events.warn(f"{self.name}: {text}")

    def update_health(self) -> None:
        if not self.can_send:
            for outbox in self.outboxes.values():
                outbox.drop_all(self._detail)
        health = self._current_health()
        if {**health, "time": 0} != {**self.health, "time": 0}:
            self.health = health
            self.changed.set()
            if self._state != "off":
                self._on_health_change(health)

    def _current_health(self) -> ChannelHealth:
        """Returns the listener's state, or `down` if that is good but an outbox cannot send."""
        state, detail = self._state, self._detail
        outage = next((outbox.outage for outbox in self.outboxes.values() if outbox.outage), "")
        if outage and state in ("up", "send_only"):
            state, detail = "down", outage
        waiting = sum(len(outbox.waiting) for outbox in self.outboxes.values()) if state == "down" else 0
        return ChannelHealth(
            type="channel", time=time.time(), channel=self.name, state=state, detail=detail, waiting=waiting
        )

    def _set_state(self, state: ChannelState, detail: str) -> None:
        if (state, detail) == (self._state, self._detail):
            return
        warning_key = f"channel:{self.name}"
        if self._state in _NEEDS_THE_USER:
            self._context.events.withdraw(warning_key)
        if state in _NEEDS_THE_USER and self._sharing.is_ours(self.digest):
            self._context.events.warn(f"{self.name}: {detail}", sticky=True, key=warning_key)
        self._state, self._detail = state, detail
        self.update_health()

    async def _run(self, previous_closing: asyncio.Task[None] | None) -> None:
        if previous_closing:
            await asyncio.wait([previous_closing])
        while True:
            while not self._sharing.is_ours(self.digest):
                self._stand_by_for_hub()
                await self._sharing.next_change()
            self._listening = listening = asyncio.create_task(self._serve())
            try:
                await self._sharing.until_left(self.digest)
            finally:
                listening.cancel()
                await asyncio.wait([listening], timeout=2 * _CLOSE_SECONDS)
            await self._leave_to_hub()

    def _stand_by_for_hub(self) -> None:
        if hub := self._sharing.left_to(self.digest):
            self._set_state("standby", f"the hub {hub} has this channel, and posts for these panes too")

    async def _leave_to_hub(self) -> None:
        self._listening = None
        await self.stop_sending()
        self._senders.cancel()
        self._senders = TaskSet()
        self.lock.release()
        # On another machine the hub has a lock of its own, so ours would not show that it has read on.
        await self._stored.keep(dict.fromkeys(self._cursor_keys))

    async def _serve(self) -> None:
        try:
            await self._take_lock()
            await self._once.load()
            for outbox in self.outboxes.values():
                self._senders.spawn(outbox.run())
            await self._listen_with_retries()
        except (ChannelBroken, OSError) as error:
            self._set_state("failed", str(error))
        except ChannelError as error:
            self._set_state("send_only", str(error))
        except Exception as error:
            self._context.faults.report(f"listening on {self.name}", error)
            self._set_state("send_only", "the engine met a fault, so replies are not read; see its log")

    async def _take_lock(self) -> None:
        """Stands by until no other engine has the channel."""
        while not self.lock.take():
            self._set_state("standby", f"the engine of the tmux server {self.lock.holder} has this channel")
            await asyncio.sleep(_LOCK_RETRY_SECONDS)
        self._set_state("connecting", "")
        self._cursor_keys = set(await self._stored.kept(self._cursor_list_key) or ())
        if not self.lock.was_ours:
            # Erase our cursors: the other engine has delivered what came after them.
            await self._stored.keep(dict.fromkeys(self._cursor_keys))
        self.lock.write_holder()

    async def _listen_with_retries(self) -> None:
        delay = RetryDelay()
        while True:
            began = time.monotonic()
            try:
                return await self.channel.listen(self)
            except ChannelUnavailable as error:
                if self._state == "up" and time.monotonic() - began > _STEADY_SECONDS:
                    delay.reset()
                self._set_state("send_only" if isinstance(error, ChannelContended) else "down", str(error))
                await asyncio.sleep(delay.after(error))
