"""Builds and closes the parts of chat that need a channel. It is imported when the first one is on."""

import asyncio
from collections.abc import Mapping

from agentwire_tui.base.tasks import TaskSet
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.features.chat.channel_set import ChannelSet
from agentwire_tui.features.chat.channel_tester import ChannelTester
from agentwire_tui.features.chat.channels import ChannelSettings
from agentwire_tui.features.chat.channels.channel import Channel
from agentwire_tui.features.chat.inbound.answers import PromptAnswers
from agentwire_tui.features.chat.inbound.inbox import ChatInbox
from agentwire_tui.features.chat.inbound.replies import ReplyQueue
from agentwire_tui.features.chat.message import ChatAddress
from agentwire_tui.features.chat.outbound.posted_prompts import PostedPrompts
from agentwire_tui.features.chat.outbound.streaming import OutputStreamer
from agentwire_tui.features.chat.sent_messages import SentMessage, SentMessages
from agentwire_tui.features.pane_directory import PaneDirectory
from agentwire_tui.features.sharing import Sharing
from agentwire_tui.features.turns.presence import UserPresence
from agentwire_tui.protocol.chat import ChannelHealth

_FLUSH_SECONDS = 2.0
_FINISH_SECONDS = 3.0


class ChatRuntime:
    """The channels that are on, with the inbox that they feed and the two senders that feed them."""

    def __init__(
        self,
        context: EngineContext,
        presence: UserPresence,
        panes: PaneDirectory,
        sharing: Sharing,
        replies: ReplyQueue,
    ) -> None:
        self._context = context
        self._tasks = tasks = TaskSet()  # a shutdown waits for these
        self._sent = sent = SentMessages(context.store, tasks)
        self.channels = channels = ChannelSet(context, sharing, sent, tasks)
        self.streamer = OutputStreamer(context, panes, channels, presence)
        self.tester = ChannelTester(channels)
        self._prompts = prompts = PostedPrompts(
            context,
            channels,
            sent,
            self.streamer,
            presence,
            panes,
            on_posted=replies.history.note_prompt_posted,
        )
        answers = PromptAnswers(context, channels, prompts, panes, tasks)
        self._inbox = ChatInbox(context, panes, channels, sent, prompts, answers, replies, self.tester, tasks)
        self._identities: dict[str, str] = {}  # the last that each channel had
        self._is_closing = False
        channels.health_changed.subscribe(self._on_health_changed)
        context.tasks.spawn(self._start())

    def retry_channel(self, name: str) -> None:
        """Starts a channel again if it has given up, because the user may have mended the cause."""
        connection = self.channels.connections[name]
        if connection.has_given_up:
            self._connect(connection.channel)

    def apply_settings(
        self, before: Mapping[str, ChannelSettings], now: Mapping[str, ChannelSettings]
    ) -> None:
        """Stops the channels that have left the config, and starts those that are new or changed."""
        for name in before.keys() - now.keys():
            self.channels.disconnect(name)
        for name, settings in now.items():
            if settings != before.get(name):
                self._connect(Channel(name, settings))
        for name in list(self.channels.connections):
            self.retry_channel(name)
        self.streamer.config_changed()
        self._prompts.sync_soon()

    async def messages_on(self, channel: str) -> dict[tuple[ChatAddress, str], SentMessage]:
        """Returns what this engine has sent on a channel, oldest first, for a hub that takes it over."""
        await self._sent.is_loaded.wait()
        return {key: sent for key, sent in self._sent.by_id.items() if key[0].channel == channel}

    async def take_over(self, messages: Mapping[tuple[ChatAddress, str], SentMessage]) -> None:
        """Takes the messages that a host has sent with our bot, so that its prompts are not sent again."""
        await self._sent.is_loaded.wait()
        new = {key: sent for key, sent in messages.items() if key not in self._sent.by_id}
        for (to, id), sent in new.items():
            self._sent.record(to, id, sent)
        self._prompts.recover(new)

    async def stop_listening(self) -> None:
        """Takes in nothing more, and finishes the texts and presses that are being handled."""
        self._is_closing = True
        await asyncio.gather(
            *(connection.stop_listening() for connection in self.channels.connections.values())
        )
        await self._tasks.wait(_FINISH_SECONDS)

    async def close(self) -> None:
        """Sends what still waits, and closes the channels. Call `stop_listening` first."""
        self._prompts.close()
        self.streamer.close()
        connections = self.channels.connections.values()
        await asyncio.gather(*(connection.close(_FLUSH_SECONDS) for connection in connections))
        await self._tasks.wait(_FINISH_SECONDS)

    async def _start(self) -> None:
        """Opens the inbox once the sent messages and the panes are known, which a reply needs."""
        await self._sent.load()
        await self._context.panes.first_listed.wait()
        await self._context.panes.settle()
        self._prompts.start()
        self._inbox.open()

    def _connect(self, channel: Channel) -> None:
        if self._is_closing:
            return
        if self._identities.get(channel.name, channel.identity) != channel.identity:
            # To another bot, the ids of our messages mean other messages.
            self._prompts.forget_messages(channel.name)
            self.streamer.forget_messages()
        self._identities[channel.name] = channel.identity
        self.channels.connect(channel, self._inbox)

    def _on_health_changed(self, health: ChannelHealth) -> None:
        if not self._is_closing:
            self._context.events.emit(health)
            if health["state"] == "standby":
                self._prompts.forget_messages(health["channel"])
            self._prompts.sync_soon()
