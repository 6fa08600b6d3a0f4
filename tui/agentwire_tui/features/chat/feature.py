"""Prompts, plans and output on chat channels. While none is on, nothing of it is even imported."""

import asyncio
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from agentwire_tui.base.errors import Refused
from agentwire_tui.config.chat import BotSettings
from agentwire_tui.config.load import Config
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.chat.channels.client import Channel, ChatMessage, PaneRef
from agentwire_tui.protocol.chat import (
    AwaitChannelTest,
    ChannelAnswerReply,
    ChannelHealth,
    ChannelsReply,
    ChannelTest,
    ListChannels,
    StartChannelTest,
)
from agentwire_tui.protocol.router import Router

if TYPE_CHECKING:
    from agentwire_tui.features.chat.runtime import Hub

_UNREDACTED = (
    "streaming.redact_secrets is off, so prompts go to the channels with any secret that they show; "
    "pane output is still redacted"
)


class Chat(Feature):
    _hub: "Hub | None" = None

    @property
    def channels(self) -> list[str]:
        """The names of those that are on."""
        return list(self._hub.lines) if self._hub else []

    @property
    def keeps_engine(self) -> bool:
        return bool(self.channels)

    def add(self, channel: Channel) -> None:
        """In place of the channel with the same name."""
        if self._hub is None:
            from agentwire_tui.features.chat.runtime import Hub

            self._hub = Hub(self.context)
        self._hub.add(channel)

    def remove(self, name: str) -> None:
        if self._hub:
            self._hub.remove(name)

    def post(
        self, post: ChatMessage, channel: str | None = None, to: str | None = None
    ) -> asyncio.Future[bool]:
        """To every channel and recipient unless named. True as soon as one has it; cancel to withdraw it."""
        if self._hub:
            return self._hub.post(post, channel, to)
        unsent: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        unsent.set_result(False)
        return unsent

    def post_hit(self, text: str, channel: str | None, recording: str) -> None:
        """Warns if there is no such channel."""
        lines = self._hub.addressed(channel) if self._hub else []
        if self._hub is None or not lines:
            why = "cannot send" if (channel in self.channels if channel else self.channels) else "is not on"
            self.context.events.warn(f"a trigger's message was dropped: {channel or 'chat'} {why}")
            return
        pane = self.context.delivery.pane_of(recording)
        label = pane.listed.label if pane else ""
        self._hub.post_output(
            ChatMessage(text, title=label, about=PaneRef(recording, label) if recording else None), channel
        )

    async def stop_listening(self) -> None:
        if self._hub:
            await self._hub.stop_listening()

    def add_requests(self, router: Router) -> None:
        router.add(ListChannels, self._list_channels)
        router.add(StartChannelTest, self._start_channel_test)
        router.add(AwaitChannelTest, self._await_channel_test)

    async def start(self) -> None:
        self._follow_config(())

    def config_changed(self, before: Config) -> None:
        self._follow_config(before.settings.bots)

    def initial_events(self) -> Iterable[ChannelHealth]:
        return [line.health for line in self._hub.lines.values()] if self._hub else ()

    async def forget(self, recordings: Sequence[str] | None) -> None:
        if self._hub:
            self._hub.streams.forget(recordings)

    async def close(self) -> None:
        if self._hub:
            await self._hub.close()

    def _follow_config(self, before: Sequence[BotSettings]) -> None:
        settings = self.config.settings
        for name in {bot.name for bot in before} - {bot.name for bot in settings.bots}:
            self.remove(name)
        for bot in settings.bots:
            if bot not in before:
                from agentwire_tui.features.chat.channels.channel import Bot

                self.add(Bot(bot))
        if self._hub:
            self._hub.config_changed()
        if self.channels and not settings.streaming.redact_secrets:
            self.context.events.warn(_UNREDACTED, sticky=True)
        else:
            self.context.events.withdraw(_UNREDACTED)

    async def _list_channels(self, request: ListChannels) -> ChannelsReply:
        return {"channels": list(self.initial_events())}

    async def _start_channel_test(self, request: StartChannelTest) -> ChannelTest:
        return await self._hub_with(request.channel).trials.begin(request.channel)

    async def _await_channel_test(self, request: AwaitChannelTest) -> ChannelAnswerReply:
        return {
            "answer": await self._hub_with(request.channel).trials.answer(request.channel, request.seconds)
        }

    def _hub_with(self, name: str) -> "Hub":
        if name not in self.channels or self._hub is None:
            raise Refused(f"no channel called {name!r} is on (on: {', '.join(self.channels) or 'none'})")
        return self._hub
