"""Sends a hub the output of the panes that its chat streams, in batches, so that a flood stays here."""

from collections.abc import Sequence

from agentwire_tui.base.errors import Refused
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.chat.outbound.output_batcher import BatchedOutput, OutputBatcher
from agentwire_tui.features.hosts.far.hubs import Hubs
from agentwire_tui.features.hosts.far.linked_hub import LinkedHub
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.link_chat import OutputBatches, PaneBatch, StreamOutput
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer

_SHORTEST_BATCH_SECONDS, _LONGEST_BATCH_SECONDS = 0.5, 30
_MOST_CHARACTERS = 100_000
_MOST_BATCHES_IN_EVENT = 10


class _Stream:
    """What one hub has asked for."""

    def __init__(self, context: EngineContext, hub: LinkedHub) -> None:
        self._hub = hub
        self.panes: frozenset[str] = frozenset()
        self.skips_plans = False
        self.batcher = OutputBatcher(
            context, lambda out: out.listed.id in self.panes and not out.muted, self._send
        )

    def _send(self, batches: list[BatchedOutput], is_last: bool) -> None:
        wanted = [
            PaneBatch(pane=batch.pane, text=batch.text) for batch in batches if batch.pane in self.panes
        ]
        for first in range(0, len(wanted), _MOST_BATCHES_IN_EVENT):
            some = wanted[first : first + _MOST_BATCHES_IN_EVENT]
            self._hub.send(OutputBatches(type="output_batches", batches=some))


class StreamedOutput(Feature):
    def __init__(self, context: EngineContext, hubs: Hubs) -> None:
        super().__init__(context)
        self._hubs = hubs
        self._streams: dict[LinkedHub, _Stream] = {}
        hubs.unlinked.subscribe(self._end)

    def add_requests(self, router: Router) -> None:
        router.add_with_peer(StreamOutput, self._stream_output)

    async def forget(self, recordings: Sequence[str] | None) -> None:
        for stream in self._streams.values():
            stream.batcher.forget(recordings)

    async def _stream_output(self, request: StreamOutput, peer: Peer) -> None:
        hub = self._hubs.hub_of(peer)
        if not _SHORTEST_BATCH_SECONDS <= request.seconds <= _LONGEST_BATCH_SECONDS:
            raise Refused(f"`seconds` must be between {_SHORTEST_BATCH_SECONDS} and {_LONGEST_BATCH_SECONDS}")
        if not request.panes:
            self._end(hub)
            return
        stream = self._streams.setdefault(hub, _Stream(self.context, hub))
        stream.panes, stream.skips_plans = frozenset(map(str, request.panes)), request.skip_plans
        stream.batcher.start(request.seconds, min(max(1, request.characters), _MOST_CHARACTERS))
        self.context.events.emitted.subscribe(self._on_event)

    def _end(self, hub: LinkedHub) -> None:
        if stream := self._streams.pop(hub, None):
            stream.panes = frozenset()
            stream.batcher.stop()

    def _on_event(self, event: Event) -> None:
        if event["type"] == "plan" and (pane := self.context.panes.by_id.get(event["pane"])):
            for stream in self._streams.values():
                if stream.skips_plans:
                    stream.batcher.skip(pane.output.recording)
