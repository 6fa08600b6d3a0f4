"""Starts the channels that the config names, and is the other features' way to send to them."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.config.load import Config
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.chat.channels import ChannelSettings, configured_channels
from agentwire_tui.features.chat.inbound.replies import ReplyQueue
from agentwire_tui.features.chat.message import ChatMessage, PaneRef
from agentwire_tui.features.pane_directory import KnownPane, PaneDirectory
from agentwire_tui.features.sharing import Sharing
from agentwire_tui.features.turns.presence import UserPresence
from agentwire_tui.protocol.chat import (
    AwaitChannelTest,
    ChannelAnswerReply,
    ChannelHealth,
    ChannelsReply,
    ChannelTest,
    ListChannels,
    PostedReply,
    PostForHost,
    StartChannelTest,
)
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.host_names import split_host
from agentwire_tui.protocol.other_engine import ask_other_engine
from agentwire_tui.protocol.router import Router

if TYPE_CHECKING:
    from agentwire_tui.features.chat.runtime import ChatRuntime

_LATE = "(Late: this happened while the link to its host was down.)"
_UNREDACTED = (
    "streaming.redact_secrets is off, so prompts go to the channels with any secret that they show; "
    "pane output is still redacted"
)


class ChatFeature(Feature):
    """Prompts, plans and output on chat channels, and the user's replies. It is the `Messenger` of turns."""

    def __init__(
        self, context: EngineContext, presence: UserPresence, panes: PaneDirectory, sharing: Sharing
    ) -> None:
        super().__init__(context)
        self._presence = presence
        self._panes = panes
        self._sharing = sharing
        self._replies = ReplyQueue(context, panes, self._post)
        self.runtime: ChatRuntime | None = None  # until the first channel is on

    @property
    def channel_names(self) -> list[str]:
        """The channels that are on."""
        return list(self.runtime.channels.connections) if self.runtime else []

    @property
    def is_left_to_hub(self) -> bool:
        return bool(self.channel_names) and not self._sharing.uses_any_for("chat")

    @property
    def keeps_engine(self) -> bool:
        return bool(self.channel_names) or self._replies.is_busy

    async def send_turn(self, text: str, recording: str | None, label: str, key: str) -> bool:
        # With no recording, a reply to the message is refused.
        turn = PostForHost(kind="turn", text=text, recording=recording or "", label=label, key=key)
        sending = [self._post_turn(turn), *(_ask_holder(holder, turn) for holder in self._holders(turn))]
        return any(await asyncio.gather(*sending))

    async def _post_turn(self, turn: PostForHost) -> bool:
        is_sent = await self._post(
            ChatMessage(turn.text, pane=PaneRef(turn.recording, turn.label), key=turn.key)
        )
        if is_sent:
            self._replies.history.note_turn_sent(turn.recording or None, turn.label)
        return is_sent

    def send_hit(self, text: str, channel: str | None, recording: str, late: bool = False) -> None:
        """Sends a trigger's message to one channel, or to all for None. Warns if none can take it."""
        hit = PostForHost(kind="hit", text=text, recording=recording, channel=channel, late=late)
        self.context.tasks.spawn(self._send_hit(hit, self._post_hit(hit)))

    async def _send_hit(self, hit: PostForHost, is_posted: bool) -> None:
        asking = (_ask_holder(holder, hit) for holder in self._holders(hit))
        if not (any(await asyncio.gather(*asking)) or is_posted):
            channel = hit.channel
            is_on = channel in self.channel_names if channel else bool(self.channel_names)
            why = "cannot send" if is_on else "is not on"
            self.context.events.warn(f"a trigger's message was dropped: {channel or 'chat'} {why}")

    def _post_hit(self, hit: PostForHost) -> bool:
        if self.runtime is None or not self.runtime.channels.addresses(hit.channel):
            return False
        recording = hit.recording
        pane = self._panes.by_recording(recording)
        label = pane.mention if pane else self._panes.host_in(recording) or ""
        about = PaneRef(recording, label) if recording else None
        message = ChatMessage(hit.text, title=label, footer=_LATE if hit.late else "", pane=about)
        self.runtime.channels.post_output(message, hit.channel)
        return True

    def _holders(self, post: PostForHost) -> set[str]:
        """Returns the tmux sockets of the engines that must post a far pane's message in our place.

        The engine of this machine that acts for a host may not be the one that holds a channel.
        """
        if self.runtime is None or not self._panes.host_in(post.recording):
            return set()
        return {
            holder
            for name, connection in self.runtime.channels.connections.items()
            if connection.health["state"] == "standby" and post.channel in (None, name)
            if (holder := connection.lock.other_holder())
        }

    async def _post_for_host(self, request: PostForHost) -> PostedReply:
        """Posts for another engine. Its host may be this engine, which has left the turn or hit to it."""
        if own := self._panes.by_recording(split_host(request.recording)[0]):
            request = request.replace(recording=own.recording, label=own.mention)
        return {
            "posted": await self._post_turn(request) if request.kind == "turn" else self._post_hit(request)
        }

    def add_requests(self, router: Router) -> None:
        router.add(PostForHost, self._post_for_host)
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
        connections = self.runtime.channels.connections.values() if self.runtime else ()
        return [connection.health for connection in connections]

    async def forget(self, recordings: Sequence[str] | None) -> None:
        if self.runtime:
            self.runtime.streamer.forget(recordings)
        await self._replies.forget()

    async def close(self) -> None:
        """Takes in nothing more, deals with the replies that it has, and then sends what is left."""
        if self.runtime:
            await self.runtime.stop_listening()
        await self._replies.close()
        if self.runtime:
            await self.runtime.close()

    async def _post(self, message: ChatMessage, channel: str | None = None, to: str | None = None) -> bool:
        """Returns True as soon as one recipient has the message. Cancelling withdraws the unsent copies."""
        return self.runtime is not None and await self.runtime.channels.post(message, channel, to)

    def _apply_settings(self, before: Mapping[str, ChannelSettings]) -> None:
        """Starts and stops the channels whose settings differ from `before`."""
        settings = self.config.settings
        wanted = configured_channels(settings)
        if wanted and self.runtime is None:
            from agentwire_tui.features.chat.runtime import ChatRuntime

            self.runtime = ChatRuntime(
                self.context, self._presence, self._panes, self._sharing, self._replies
            )
        if self.runtime:
            self.runtime.apply_settings(before, wanted)
            connections = self.runtime.channels.connections.values()
            self._sharing.want("chat", [connection.digest for connection in connections])
        if wanted:
            self.context.lifetime.start_watching()
        self._presence.set_needed("chat", bool(wanted))
        for pane in self._panes:
            self._note_agent(pane)
        self.context.lifetime.recheck_idle_exit()
        if wanted and not settings.streaming.redact_secrets:
            self.context.events.warn(_UNREDACTED, sticky=True)
        else:
            self.context.events.withdraw(_UNREDACTED)

    def _on_event(self, event: Event) -> None:
        panes = self._panes.by_id
        if event["type"] == "prompt_closed" and event["pane"] in panes:
            self._replies.history.note_prompt_closed(panes[event["pane"]])
        elif event["type"] == "pane" and event["pane"] in panes:
            self._note_agent(panes[event["pane"]])

    def _note_agent(self, pane: KnownPane) -> None:
        if self.channel_names and pane.agent:
            self._replies.history.note_agent(pane.recording, pane.label)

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
        if self.runtime is None or channel not in self.channel_names:
            names = ", ".join(self.channel_names) or "none"
            raise Refused(f"no channel called {channel!r} is on (on: {names})")
        return self.runtime


async def _ask_holder(tmux_socket: str, post: PostForHost) -> bool:
    """Returns whether the engine that holds the channel has posted it. A turn waits while that is down."""
    return (await ask_other_engine(EnginePaths(Path(tmux_socket)), post.to_wire())).get("posted") is True
