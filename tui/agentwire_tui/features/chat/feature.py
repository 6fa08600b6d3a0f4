"""Starts the channels that the config names, and is the other features' way to send to them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from agentwire_tui.base.errors import Refused
from agentwire_tui.config.load import Config
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.features.chat.channels import ChannelSettings, configured_channels
from agentwire_tui.features.chat.inbound.replies import ReplyQueue
from agentwire_tui.features.chat.message import ChatMessage, PaneRef
from agentwire_tui.features.rules.plans import PlansFeature
from agentwire_tui.features.turns.presence import UserPresence
from agentwire_tui.protocol.chat import (
    AwaitChannelTest,
    ChannelAnswerReply,
    ChannelHealth,
    ChannelsReply,
    ChannelTest,
    ListChannels,
    StartChannelTest,
)
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.router import Router

if TYPE_CHECKING:
    from agentwire_tui.features.chat.runtime import ChatRuntime

_UNREDACTED = (
    "streaming.redact_secrets is off, so prompts go to the channels with any secret that they show; "
    "pane output is still redacted"
)


class ChatFeature(Feature):
    """Prompts, plans and output on chat channels, and the user's replies. It is the `Messenger` of turns."""

    def __init__(self, context: EngineContext, presence: UserPresence, plans: PlansFeature) -> None:
        super().__init__(context)
        self._presence = presence
        self._plans = plans
        self._replies = ReplyQueue(context, self._post)
        self._runtime: ChatRuntime | None = None  # until the first channel is on

    @property
    def channel_names(self) -> list[str]:
        """The channels that are on."""
        return list(self._runtime.channels.connections) if self._runtime else []

    @property
    def keeps_engine(self) -> bool:
        return bool(self.channel_names) or self._replies.is_busy

    async def send_turn(self, text: str, recording: str | None, label: str, key: str) -> bool:
        # With no recording, a reply to the message is refused.
        is_sent = await self._post(ChatMessage(text, pane=PaneRef(recording or "", label), key=key))
        if is_sent:
            self._replies.history.note_turn_sent(recording, label)
        return is_sent

    def send_hit(self, text: str, channel: str | None, recording: str) -> None:
        """Sends a trigger's message to one channel, or to all for None. Warns if none can take it."""
        if self._runtime is None or not self._runtime.channels.addresses(channel):
            is_on = channel in self.channel_names if channel else bool(self.channel_names)
            why = "cannot send" if is_on else "is not on"
            self.context.events.warn(f"a trigger's message was dropped: {channel or 'chat'} {why}")
            return
        pane = self.context.panes.by_recording(recording)
        label = pane.listed.mention if pane else ""
        message = ChatMessage(text, title=label, pane=PaneRef(recording, label) if recording else None)
        self._runtime.channels.post_output(message, channel)

    def add_requests(self, router: Router) -> None:
        router.add(ListChannels, self._list_channels)
        router.add(StartChannelTest, self._start_channel_test)
        router.add(AwaitChannelTest, self._await_channel_test)

    async def start(self) -> None:
        await self._replies.start()
        self.context.events.emitted.subscribe(self._on_event)
        self._apply_settings({})

    def config_changed(self, before: Config) -> None:
        self._apply_settings(configured_channels(before.settings))

    def initial_events(self) -> Iterable[ChannelHealth]:
        connections = self._runtime.channels.connections.values() if self._runtime else ()
        return [connection.health for connection in connections]

    async def forget(self, recordings: Sequence[str] | None) -> None:
        if self._runtime:
            self._runtime.streamer.forget(recordings)
        await self._replies.forget()

    async def close(self) -> None:
        """Takes in nothing more, deals with the replies that it has, and then sends what is left."""
        if self._runtime:
            await self._runtime.stop_listening()
        await self._replies.close()
        if self._runtime:
            await self._runtime.close()

    async def _post(self, message: ChatMessage, channel: str | None = None, to: str | None = None) -> bool:
        """Returns True as soon as one recipient has the message. Cancelling withdraws the unsent copies."""
        return self._runtime is not None and await self._runtime.channels.post(message, channel, to)

    def _apply_settings(self, before: Mapping[str, ChannelSettings]) -> None:
        """Starts and stops the channels whose settings differ from `before`."""
        settings = self.config.settings
        wanted = configured_channels(settings)
        if wanted and self._runtime is None:
            from agentwire_tui.features.chat.runtime import ChatRuntime

            self._runtime = ChatRuntime(self.context, self._presence, self._plans, self._replies)
        if self._runtime:
            self._runtime.apply_settings(before, wanted)
        if wanted:
            self.context.lifetime.start_watching()
        self._presence.set_needed("chat", bool(wanted))
        for pane in self.context.panes.by_id.values():
            self._note_agent(pane)
        self.context.lifetime.recheck_idle_exit()
        if wanted and not settings.streaming.redact_secrets:
            self.context.events.warn(_UNREDACTED, sticky=True)
        else:
            self.context.events.withdraw(_UNREDACTED)

    def _on_event(self, event: Event) -> None:
        panes = self.context.panes.by_id
        if event["type"] == "prompt_closed" and event["pane"] in panes:
            self._replies.history.note_prompt_closed(panes[event["pane"]])
        elif event["type"] == "pane" and event["pane"] in panes:
            self._note_agent(panes[event["pane"]])

    def _note_agent(self, pane: WatchedPane) -> None:
        if self.channel_names and pane.status.agent:
            self._replies.history.note_agent(pane.output.recording, pane.listed.label)

    async def _list_channels(self, request: ListChannels) -> ChannelsReply:
        return {"channels": list(self.initial_events())}

    async def _start_channel_test(self, request: StartChannelTest) -> ChannelTest:
        runtime = self._runtime_with(request.channel)
        runtime.retry_channel(request.channel)
        return await runtime.tester.send_test(request.channel)

    async def _await_channel_test(self, request: AwaitChannelTest) -> ChannelAnswerReply:
        tester = self._runtime_with(request.channel).tester
        return {"answer": await tester.wait_for_answer(request.channel, request.seconds)}

    def _runtime_with(self, channel: str) -> "ChatRuntime":
        if self._runtime is None or channel not in self.channel_names:
            names = ", ".join(self.channel_names) or "none"
            raise Refused(f"no channel called {channel!r} is on (on: {names})")
        return self._runtime
