"""Sends what the chosen panes print to the channels, in batches."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from agentwire_tui.base.rate_limit import RateLimit
from agentwire_tui.engine.panes.pane_output import PaneOutput
from agentwire_tui.features.chat.channels.client import ChatMessage, PaneRef
from agentwire_tui.features.chat.outbound.outbox import Letter, Rank
from agentwire_tui.features.chat.outbound.output_batch import OutputBatch
from agentwire_tui.features.chat.outbound.output_class import OutputClass, classify
from agentwire_tui.features.chat.sent_messages import Address

if TYPE_CHECKING:
    from agentwire_tui.features.chat.runtime import Hub

# How many batches a growing line waits. An agent's paragraph will end, but a progress bar may not.
_PATIENCE = {"working": 10, None: 1}


@dataclass
class _Stream:
    output: PaneOutput
    batch: OutputBatch = field(default_factory=OutputBatch)
    edited: dict[Address, Letter] = field(default_factory=dict)  # the message that CLI output replaces
    skipped: int = 0
    sent_at: float = 0.0


class Streams:
    def __init__(self, hub: "Hub") -> None:
        self._hub, self._topics = hub, hub.context.panes.topics
        self._streams: dict[str, _Stream] = {}
        self._per_minute, self._limit = 1, RateLimit(1, 60)
        self._timer: asyncio.TimerHandle | None = None

    def config_changed(self) -> None:
        if (per_minute := self._hub.settings.streaming.max_messages_per_minute) != self._per_minute:
            self._per_minute, self._limit = per_minute, RateLimit(per_minute, 60)
        self._follow(bool(self._hub.lines and self._hub.settings.streaming.panes))

    def follows(self, output: PaneOutput) -> bool:
        settings, listed = self._hub.settings.streaming, output.listed
        pane = self._hub.context.panes.by_id.get(listed.id)
        names = [
            listed.id,
            *(name for address in listed.addresses for name in (address.session, address.label)),
        ]
        names += [pane.wrap_name] if pane and pane.wrap_name else []
        is_chosen = any(name == glob or fnmatchcase(name, glob) for glob in settings.panes for name in names)
        return is_chosen and self._hub.is_time(settings.when) and not output.muted

    def interrupt(self, output: PaneOutput, drop: bool) -> None:
        """A prompt or plan ends the run of edits. A plan also takes the place of the text that held it."""
        if stream := self._streams.get(output.recording):
            stream.edited.clear()
            if drop:
                stream.batch.take(self._hub.settings.streaming.max_output_chars)

    def forget_messages(self) -> None:
        for stream in self._streams.values():
            stream.edited.clear()

    def forget(self, recordings: Sequence[str] | None) -> None:
        for recording in list(self._streams) if recordings is None else recordings:
            self._streams.pop(recording, None)

    def close(self) -> None:
        self._follow(False)

    def _follow(self, is_needed: bool) -> None:
        if is_needed and self._add not in self._topics.lines_printed:
            self._topics.lines_printed.subscribe(self._add)
            self._topics.line_revised.subscribe(self._revise)
        elif not is_needed and self._add in self._topics.lines_printed:
            self._topics.lines_printed.unsubscribe(self._add)
            self._topics.line_revised.unsubscribe(self._revise)
            self._flush(is_last=True)

    def _add(self, output: PaneOutput, first: int, block: str) -> None:
        if stream := self._stream_of(output):
            limit = self._hub.settings.streaming.max_output_chars
            stream.batch.add(first, block, limit, may_grow=self._agent_state(output) == "working")

    def _revise(self, output: PaneOutput, number: int, text: str) -> None:
        if stream := self._stream_of(output):
            stream.batch.revise(number, text, self._hub.settings.streaming.max_output_chars)

    def _stream_of(self, output: PaneOutput) -> _Stream | None:
        if output.catching_up or not self.follows(output):
            return None
        self._flush_later()
        if output.recording not in self._streams:
            self._streams[output.recording] = _Stream(output)
        return self._streams[output.recording]

    def _agent_state(self, output: PaneOutput) -> str | None:
        pane = self._hub.context.panes.by_id.get(output.listed.id)
        return pane.event["state"] if pane and pane.event and pane.event["agent"] else None

    def _flush_later(self) -> None:
        if self._timer is None:
            seconds = self._hub.settings.streaming.batch_interval_s
            self._timer = asyncio.get_running_loop().call_later(seconds, self._flush)

    def _flush(self, is_last: bool = False) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None
        # The pane that has waited longest is first to meet the rate limit.
        for stream in sorted(self._streams.values(), key=lambda stream: stream.sent_at):
            is_gone = self._hub.context.delivery.pane_of(stream.output.recording) is None
            if stream.batch:
                limit = self._hub.settings.streaming.max_output_chars
                patience = 0 if is_last or is_gone else _PATIENCE.get(self._agent_state(stream.output), 0)
                self._send(stream, stream.batch.take(limit, patience), is_last)
            if is_gone:
                del self._streams[stream.output.recording]
            elif stream.batch:
                self._flush_later()

    def _send(self, stream: _Stream, text: str, is_last: bool) -> None:
        settings, label = self._hub.settings.streaming, stream.output.listed.label
        kind = classify(text, settings.min_meaningful_chars)
        if kind is OutputClass.NOISE or not any(map(str.isalnum, text)):
            return
        if not (self._limit.allows() or is_last):
            stream.skipped += 1
            stream.output.warn("prints more than streaming.max_messages_per_minute allows; some is not sent")
            return
        is_cli = kind is OutputClass.CLI_OUTPUT
        post = ChatMessage(
            text,
            "code" if is_cli else "prose",
            title=label,
            footer=f"(earlier batches over the rate limit, not sent: {stream.skipped})"
            if stream.skipped
            else "",
            about=PaneRef(stream.output.recording, label),
            quiet=is_cli,
        )
        stream.skipped, stream.sent_at = 0, time.monotonic()
        self._put(stream, self._hub.redacted(post), is_cli and settings.edit_last_message)

    def _put(self, stream: _Stream, post: ChatMessage, replaces: bool) -> None:
        earlier, stream.edited = stream.edited if replaces else {}, {}
        for to in self._hub.addressed():
            letter = earlier.get(to) or Letter(post, Rank.OUTPUT)
            letter.post = post
            self._hub.put(to, letter)
            if replaces and self._hub.lines[to.channel].channel.has_edits:
                stream.edited[to] = letter
