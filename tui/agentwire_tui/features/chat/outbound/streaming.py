"""Sends what the chosen panes print to the channels, in batches."""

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
from agentwire_tui.features.chat.outbound.output_batcher import BatchedOutput, OutputBatcher
from agentwire_tui.features.chat.outbound.output_class import OutputClass, classify
from agentwire_tui.features.chat.outbox import OutboxItem, SendPriority
from agentwire_tui.features.pane_directory import KnownPane, PaneDirectory
from agentwire_tui.features.turns.presence import UserPresence
from agentwire_tui.protocol.host_names import on_host


@dataclass
class _PaneStream:
    """What has been sent of one streamed pane."""

    # The messages that its next CLI output edits.
    replaceable: dict[ChatAddress, OutboxItem] = field(default_factory=dict)
    skipped: int = 0  # batches over the rate limit, since the last that was sent
    sent_at: float = 0.0


class OutputStreamer:
    """Chooses the panes that `streaming.panes` names, and sends their batches, from whichever host."""

    def __init__(
        self, context: EngineContext, panes: PaneDirectory, channels: ChannelSet, presence: UserPresence
    ) -> None:
        self._context = context
        self._panes = panes
        self._channels = channels
        self._presence = presence
        self._batcher = OutputBatcher(context, self._is_streaming_output, self.send)
        self._streams: dict[str, _PaneStream] = {}  # by recording
        self._per_minute = 1
        self._limit = RateLimit(self._per_minute, 60)

    @property
    def _settings(self) -> StreamingSettings:
        return self._context.active_config.settings.streaming

    def config_changed(self) -> None:
        """Applies the rate limit, and follows the panes only while one is chosen and a channel is on."""
        settings = self._settings
        if settings.max_messages_per_minute != self._per_minute:
            self._per_minute = settings.max_messages_per_minute
            self._limit = RateLimit(self._per_minute, 60)
        if self._channels.connections and settings.panes:
            self._batcher.start(settings.batch_interval_s, settings.max_output_chars)
        else:
            self._batcher.stop()

    def is_streaming(self, pane: KnownPane) -> bool:
        """Whether what this pane prints now is sent."""
        names = [pane.id, pane.event["session"], pane.label]
        if wrap_name := pane.event.get("wrap"):
            names.append(on_host(wrap_name, pane.host) if pane.host else wrap_name)
        if watched := self._context.panes.by_id.get(pane.id):  # only we know our linked windows
            names += (
                name for address in watched.listed.addresses for name in (address.session, address.label)
            )
        settings = self._settings
        is_chosen = any(name == glob or fnmatchcase(name, glob) for glob in settings.panes for name in names)
        return is_chosen and self._presence.satisfies(settings.when) and not pane.event["muted"]

    def interrupt(self, recording: str, drop_batch: bool) -> None:
        """Makes the pane's next output a new message, because a prompt or plan now stands below the last.

        A plan also drops the waiting batch, which holds the same text.
        """
        if stream := self._streams.get(recording):
            stream.replaceable.clear()
        if drop_batch:
            self._batcher.skip(recording)

    def forget_messages(self) -> None:
        """Makes every pane's next output a new message."""
        for stream in self._streams.values():
            stream.replaceable.clear()

    def forget(self, recordings: Sequence[str] | None) -> None:
        """Drops the unsent output of these recordings, or of all for None."""
        self._batcher.forget(recordings)
        for recording in list(self._streams) if recordings is None else recordings:
            self._streams.pop(recording, None)

    def close(self) -> None:
        """Queues the last batches, and stops following the panes."""
        self._batcher.stop()

    def send(self, batches: Sequence[BatchedOutput], is_last: bool = False) -> None:
        streams = [(self._streams.setdefault(batch.recording, _PaneStream()), batch) for batch in batches]
        # The pane that has waited longest is first to meet the rate limit.
        for stream, batch in sorted(streams, key=lambda pair: pair[0].sent_at):
            self._send(stream, batch, is_last)
        self._streams = {
            key: stream for key, stream in self._streams.items() if self._panes.by_recording(key)
        }

    def _is_streaming_output(self, output: PaneOutput) -> bool:
        pane = self._panes.by_id.get(output.listed.id)
        return pane is not None and self.is_streaming(pane)

    def _send(self, stream: _PaneStream, batch: BatchedOutput, is_last: bool) -> None:
        """Sends one batch, unless it is noise or over the rate limit."""
        kind = classify(batch.text, self._settings.min_meaningful_chars)
        if kind is OutputClass.NOISE or not any(map(str.isalnum, batch.text)):
            return
        if not (self._limit.allows() or is_last):
            stream.skipped += 1
            self._context.events.warn(
                f"{batch.label} prints more than streaming.max_messages_per_minute allows; some is not sent",
                pane=batch.pane,
            )
            return
        is_cli = kind is OutputClass.CLI_OUTPUT
        message = ChatMessage(
            batch.text,
            "code" if is_cli else "prose",
            title=batch.label,
            footer=f"(earlier batches over the rate limit, not sent: {stream.skipped})"
            if stream.skipped
            else "",
            pane=PaneRef(batch.recording, batch.label),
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
