"""Sends what the chosen panes print to the channels, in batches."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from agentwire_tui.base.rate_limit import RateLimit
from agentwire_tui.config.chat import StreamingSettings
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.panes.pane_output import PaneOutput
from agentwire_tui.features.chat.channel_set import ChannelSet
from agentwire_tui.features.chat.message import ChatAddress, ChatMessage, PaneRef
from agentwire_tui.features.chat.outbound.output_batch import OutputBatch
from agentwire_tui.features.chat.outbound.output_class import OutputClass, classify
from agentwire_tui.features.chat.outbox import OutboxItem, SendPriority
from agentwire_tui.features.turns.presence import UserPresence

# For how many batches a growing last line is held back, by the agent's state (None: there is no agent).
# An agent's paragraph will end, but a progress bar may not.
_MOST_HOLDS = {"working": 10, None: 1}


@dataclass
class _PaneStream:
    """The state of one streamed pane."""

    output: PaneOutput
    batch: OutputBatch = field(default_factory=OutputBatch)
    replaceable: dict[ChatAddress, OutboxItem] = field(
        default_factory=dict
    )  # the next CLI output edits these
    skipped: int = 0  # batches over the rate limit, since the last that was sent
    sent_at: float = 0.0


class OutputStreamer:
    """Gathers the lines of the panes that `streaming.panes` names, and sends them on a timer."""

    def __init__(self, context: EngineContext, channels: ChannelSet, presence: UserPresence) -> None:
        self._context = context
        self._channels = channels
        self._presence = presence
        self._streams: dict[str, _PaneStream] = {}  # by recording
        self._per_minute = 1
        self._limit = RateLimit(self._per_minute, 60)
        self._timer: asyncio.TimerHandle | None = None
        self._is_subscribed = False

    @property
    def _settings(self) -> StreamingSettings:
        return self._context.active_config.settings.streaming

    def config_changed(self) -> None:
        """Applies the rate limit, and follows the panes only while one is chosen and a channel is on."""
        if self._settings.max_messages_per_minute != self._per_minute:
            self._per_minute = self._settings.max_messages_per_minute
            self._limit = RateLimit(self._per_minute, 60)
        self._set_subscribed(bool(self._channels.connections and self._settings.panes))

    def is_streaming(self, output: PaneOutput) -> bool:
        """Whether what this pane prints now is sent."""
        settings, listed = self._settings, output.listed
        names = [listed.id]
        for address in listed.addresses:
            names += (address.session, address.label)
        pane = self._context.panes.by_id.get(listed.id)
        if pane and pane.wrap_name:
            names.append(pane.wrap_name)
        is_chosen = any(name == glob or fnmatchcase(name, glob) for glob in settings.panes for name in names)
        return is_chosen and self._presence.satisfies(settings.when) and not output.muted

    def interrupt(self, output: PaneOutput, drop_batch: bool) -> None:
        """Makes the pane's next output a new message, because a prompt or plan now stands below the last.

        A plan also drops the waiting batch, which holds the same text.
        """
        if stream := self._streams.get(output.recording):
            stream.replaceable.clear()
            if drop_batch:
                stream.batch.take(self._settings.max_output_chars)

    def forget_messages(self) -> None:
        """Makes every pane's next output a new message."""
        for stream in self._streams.values():
            stream.replaceable.clear()

    def forget(self, recordings: Sequence[str] | None) -> None:
        """Drops the unsent output of these recordings, or of all for None."""
        for recording in list(self._streams) if recordings is None else recordings:
            self._streams.pop(recording, None)

    def close(self) -> None:
        """Queues the last batches, and stops following the panes."""
        self._set_subscribed(False)

    def _set_subscribed(self, is_needed: bool) -> None:
        topics = self._context.panes.topics
        was_subscribed, self._is_subscribed = self._is_subscribed, is_needed
        if is_needed:
            topics.lines_printed.subscribe(self._on_lines_printed)
            topics.line_revised.subscribe(self._on_line_revised)
        elif was_subscribed:
            topics.lines_printed.unsubscribe(self._on_lines_printed)
            topics.line_revised.unsubscribe(self._on_line_revised)
            self._flush(is_last=True)

    def _on_lines_printed(self, output: PaneOutput, first_number: int, block: str) -> None:
        if stream := self._stream_for(output):
            may_grow = self._agent_state(output) == "working"
            stream.batch.add(first_number, block, self._settings.max_output_chars, may_grow)

    def _on_line_revised(self, output: PaneOutput, number: int, text: str) -> None:
        if stream := self._stream_for(output):
            stream.batch.revise(number, text, self._settings.max_output_chars)

    def _stream_for(self, output: PaneOutput) -> _PaneStream | None:
        """Returns the stream that takes the pane's new lines, if any, and starts the timer for them."""
        if output.catching_up or not self.is_streaming(output):
            return None
        self._flush_later()
        if output.recording not in self._streams:
            self._streams[output.recording] = _PaneStream(output)
        return self._streams[output.recording]

    def _agent_state(self, output: PaneOutput) -> str | None:
        pane = self._context.panes.by_id.get(output.listed.id)
        return pane.event["state"] if pane and pane.event and pane.event["agent"] else None

    def _flush_later(self) -> None:
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(self._settings.batch_interval_s, self._flush)

    def _flush(self, is_last: bool = False) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None
        # The pane that has waited longest is first to meet the rate limit.
        for stream in sorted(self._streams.values(), key=lambda stream: stream.sent_at):
            is_gone = self._context.panes.by_recording(stream.output.recording) is None
            if stream.batch:
                most_holds = 0 if is_last or is_gone else _MOST_HOLDS.get(self._agent_state(stream.output), 0)
                self._send(stream, stream.batch.take(self._settings.max_output_chars, most_holds), is_last)
            if is_gone:
                del self._streams[stream.output.recording]
            elif stream.batch:
                self._flush_later()

    def _send(self, stream: _PaneStream, text: str, is_last: bool) -> None:
        """Sends one batch, unless it is noise or over the rate limit."""
        kind = classify(text, self._settings.min_meaningful_chars)
        if kind is OutputClass.NOISE or not any(map(str.isalnum, text)):
            return
        if not (self._limit.allows() or is_last):
            stream.skipped += 1
            stream.output.warn("prints more than streaming.max_messages_per_minute allows; some is not sent")
            return
        is_cli = kind is OutputClass.CLI_OUTPUT
        label = stream.output.listed.mention
        message = ChatMessage(
            text,
            "code" if is_cli else "prose",
            title=label,
            footer=f"(earlier batches over the rate limit, not sent: {stream.skipped})"
            if stream.skipped
            else "",
            pane=PaneRef(stream.output.recording, label),
            quiet=is_cli,
        )
        stream.skipped = 0
        stream.sent_at = time.monotonic()
        self._queue(stream, self._channels.redacted(message), is_cli and self._settings.edit_last_message)

    def _queue(self, stream: _PaneStream, message: ChatMessage, replaces_last: bool) -> None:
        earlier = stream.replaceable if replaces_last else {}
        stream.replaceable = {}
        for to in self._channels.addresses():
            item = earlier.get(to) or OutboxItem(message, SendPriority.OUTPUT)
            item.message = message
            self._channels.put(to, item)
            if replaces_last and self._channels.can_edit(to.channel):
                stream.replaceable[to] = item
