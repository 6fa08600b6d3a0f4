"""Asks each host for the output of the panes that chat streams, for as long as it does."""

import asyncio
import contextlib

from agentwire_tui.base.errors import Refused
from agentwire_tui.config.load import Config
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.chat.feature import ChatFeature
from agentwire_tui.features.chat.outbound.output_batcher import BatchedOutput
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.pane_directory import KnownPane, PaneDirectory
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.host_names import split_host
from agentwire_tui.protocol.link_chat import OutputBatches, StreamOutput

_ROOM_FOR_NOTE = 50  # a batch that was cut says so


class ChatOutput(Feature):
    def __init__(self, context: EngineContext, hosts: Hosts, panes: PaneDirectory, chat: ChatFeature) -> None:
        super().__init__(context)
        self._hosts, self._panes, self._chat = hosts, panes, chat
        self._asked: dict[Host, StreamOutput] = {}  # over the present link
        self._due: set[str] = set()  # the hosts whose panes must be chosen anew
        hosts.accept(OutputBatches, self._on_batches)
        hosts.unlinked.subscribe(self._on_unlinked)
        hosts.removed.subscribe(self._on_unlinked)

    async def start(self) -> None:
        self.context.events.emitted.subscribe(self._on_event)

    def config_changed(self, before: Config) -> None:
        self._choose_soon(*self._hosts.by_name)

    def _on_event(self, event: Event) -> None:
        if not self.config.settings.streaming.panes:
            return
        if (event["type"] == "pane" or event["type"] == "host") and (host := event.get("host")):
            self._choose_soon(host)
        elif event["type"] in ("presence", "channel"):
            self._choose_soon(*self._hosts.by_name)

    def _on_unlinked(self, host: Host) -> None:
        self._asked.pop(host, None)

    def _choose_soon(self, *hosts: str) -> None:
        if hosts and not self._due:
            asyncio.get_running_loop().call_soon(self._choose)
        self._due.update(hosts)

    def _choose(self) -> None:
        due, self._due = self._due, set()
        settings = self.config.settings
        for host in [host for host in self._hosts if host.name in due and host.is_up]:
            request = StreamOutput(
                panes=[split_host(id)[0] for id in host.panes if self._streamed(id)],
                seconds=settings.streaming.batch_interval_s,
                characters=settings.streaming.max_output_chars,
                skip_plans=settings.chat.plans != "never",
            )
            asked = self._asked.get(host)
            if (vars(asked) != vars(request)) if asked else request.panes:
                self._asked[host] = request
                self.context.tasks.spawn(self._ask(host, request))

    async def _ask(self, host: Host, request: StreamOutput) -> None:
        if StreamOutput.wire_name not in host.capabilities:
            host.warn(f"{host.name}'s output cannot be streamed to chat; install a newer agentwire-tui there")
            return
        with contextlib.suppress(Refused):  # the next link asks again
            await host.call(request)

    def _streamed(self, id: str) -> KnownPane | None:
        pane, runtime = self._panes.by_id.get(id), self._chat.runtime
        if pane and runtime and runtime.channels.addresses() and runtime.streamer.is_streaming(pane):
            return pane
        return None

    def _on_batches(self, host: Host, event: OutputBatches) -> None:
        """Takes only what we want now, which a host is not trusted to know."""
        most = self.config.settings.streaming.max_output_chars + _ROOM_FOR_NOTE
        batches = [
            BatchedOutput(pane.id, pane.recording, pane.mention, batch["text"][:most])
            for batch in event["batches"]
            if (pane := self._streamed(batch["pane"]))
        ]
        if self._chat.runtime:
            self._chat.runtime.streamer.send(batches)
