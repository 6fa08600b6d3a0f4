"""Holds the connections of the channels that are on, and puts outgoing messages into their outboxes."""

import asyncio
import time
from dataclasses import replace

from agentwire_tui.base.tasks import TaskSet
from agentwire_tui.base.topic import Topic
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.features.chat.channels.channel import Channel
from agentwire_tui.features.chat.connection import ChannelConnection, IncomingHandler
from agentwire_tui.features.chat.message import ChatAddress, ChatMessage
from agentwire_tui.features.chat.outbox import OutboxItem, SendPriority
from agentwire_tui.features.chat.sent_messages import SentMessages
from agentwire_tui.features.sharing import Sharing
from agentwire_tui.protocol.chat import ChannelHealth
from agentwire_tui.text.redact.lines import redact


class ChannelSet:
    """The way out to every chat. Each method that takes a message redacts it, except `put`."""

    def __init__(self, context: EngineContext, sharing: Sharing, sent: SentMessages, tasks: TaskSet) -> None:
        self._context = context
        self._sharing = sharing
        self._sent = sent
        self._tasks = tasks
        self.connections: dict[str, ChannelConnection] = {}  # by name
        self.health_changed: Topic[[ChannelHealth]] = Topic()
        self._closing: dict[str, asyncio.Task[None]] = {}  # by name

    def connect(self, channel: Channel, handler: IncomingHandler) -> None:
        """Starts the channel, in place of any that has the same name."""
        old = self._start_closing(channel.name)
        connection = ChannelConnection(
            self._context,
            self._sharing,
            channel,
            handler,
            self._sent,
            on_health_change=self.health_changed.publish,
            previous_closing=self._closing.get(channel.name),
        )
        self.connections[channel.name] = connection
        if old:
            connection.take_over_waiting(old)
        self.health_changed.publish(connection.health)

    def disconnect(self, name: str) -> None:
        if old := self._start_closing(name):
            self.health_changed.publish(
                {**old.health, "time": time.time(), "state": "off", "detail": "", "waiting": 0}
            )

    def can_edit(self, channel: str) -> bool:
        return channel in self.connections and self.connections[channel].channel.service.has_edits

    def addresses(self, channel: str | None = None, recipient: str | None = None) -> list[ChatAddress]:
        """Returns the users who can be sent to, on all channels unless one is named."""
        return [
            ChatAddress(connection.name, user)
            for connection in self.connections.values()
            if connection.can_send and channel in (None, connection.name)
            for user in connection.outboxes
            if recipient in (None, user)
        ]

    def put(self, to: ChatAddress, item: OutboxItem) -> None:
        """Queues the item, unless its channel or its recipient has left the config."""
        connection = self.connections.get(to.channel)
        if connection and to.recipient in connection.outboxes:
            connection.put(to.recipient, item)

    def post(
        self, message: ChatMessage, channel: str | None = None, recipient: str | None = None
    ) -> asyncio.Future[bool]:
        """Queues the message for these `addresses`. Cancelling the result withdraws the unsent copies.

        The result is True as soon as one recipient has the message, and False once all have failed.
        """
        result: asyncio.Future[bool] = asyncio.get_running_loop().create_future()

        def on_done(item: OutboxItem) -> None:
            pending.discard(item)
            if (item.shown or not pending) and not result.done():
                result.set_result(item.shown is not None)

        def withdraw_if_cancelled(_: object) -> None:
            for item in pending:
                item.only_edit = result.cancelled()

        message = self.redacted(message)
        items = {to: OutboxItem(message, on_done=on_done) for to in self.addresses(channel, recipient)}
        pending = set(items.values())
        result.add_done_callback(withdraw_if_cancelled)
        for to, item in items.items():
            self.put(to, item)
        if not items:
            result.set_result(False)
        return result

    def post_output(self, message: ChatMessage, channel: str | None) -> None:
        """Queues a message that is sent last and dropped first."""
        message = self.redacted(message)
        for to in self.addresses(channel):
            self.put(to, OutboxItem(message, SendPriority.OUTPUT))

    def respond(self, to: ChatAddress, text: str) -> None:
        """Queues our response to what a user has just written or pressed."""
        self.put(to, OutboxItem(self.redacted(ChatMessage(text)), SendPriority.INTERACTIVE))

    def redacted(self, message: ChatMessage) -> ChatMessage:
        """Masks the secrets in every part of the message, unless `streaming.redact_secrets` is off."""
        if not self._context.active_config.settings.streaming.redact_secrets:
            return message
        return replace(
            message,
            title=redact(message.title),
            text=redact(message.text),
            detail=redact(message.detail),
            footer=redact(message.footer),
            buttons=[
                [button._replace(label=redact(button.label)) for button in row] for row in message.buttons
            ],
        )

    def _start_closing(self, name: str) -> ChannelConnection | None:
        if connection := self.connections.pop(name, None):
            self._closing[name] = self._tasks.spawn(connection.close(flush_seconds=0))
        return connection
