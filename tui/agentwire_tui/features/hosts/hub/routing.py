"""Passes each request that names a far pane to its host, and adds the far panes to the lists."""

from functools import partial
from typing import Any

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.targets import Next, by_target
from agentwire_tui.protocol import panes, review, scripting
from agentwire_tui.protocol.control import Subscribe
from agentwire_tui.protocol.events import Preview
from agentwire_tui.protocol.link import ForClient
from agentwire_tui.protocol.panes import ListPanes, ListPrompts, PanesReply, PromptsReply
from agentwire_tui.protocol.request import Request
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer

FIRST_ATTEMPT_SECONDS = 5.0
# These need nothing but the host's name taken off their `target`.
_BY_TARGET: tuple[type[Request[Any]], ...] = (
    panes.ExplainPane,
    panes.RevealOptions,
    panes.SwitchTab,
    panes.InterruptAgent,
    panes.RenamePane,
    panes.SetMute,
    review.GetLastReply,
    review.ListChanges,
    scripting.ReadPane,
)


class Routing(Feature):
    def __init__(self, context: EngineContext, hosts: Hosts) -> None:
        super().__init__(context)
        self._hosts = hosts
        self.client_events: dict[str, type] = {"preview": Preview}  # what a host may send to one client
        hosts.accept(ForClient, self._on_event_for_client)

    def add_requests(self, router: Router) -> None:
        for kind in _BY_TARGET:
            router.wrap(kind, by_target(self._hosts))
        router.wrap(panes.GetHitContext, partial(self.by_id, "recording"))
        router.wrap(Subscribe, self._subscribe)
        router.wrap(ListPanes, self._list_panes)
        router.wrap(ListPrompts, self._list_prompts)

    async def by_id(self, field: str, request: Any, peer: Peer, near: Next) -> Any:
        """Carries out a request on the host that owns the id in one of its fields."""
        host, id = self._hosts.owner_of(getattr(request, field) or "")
        return await (host.forward(request.replace(**{field: id}), peer) if host else near(request))

    async def _subscribe(self, request: Subscribe, peer: Peer, near: Next) -> None:
        self._hosts.connect()
        await near(request)

    async def _list_panes(self, request: ListPanes, peer: Peer, near: Next) -> PanesReply:
        await self._hosts.wait_until_tried(peer, FIRST_ATTEMPT_SECONDS)
        ours = (await near(request))["panes"]
        return {"panes": [*ours, *(pane for host in self._hosts for pane in host.panes.values())]}

    async def _list_prompts(self, request: ListPrompts, peer: Peer, near: Next) -> PromptsReply:
        await self._hosts.wait_until_tried(peer, FIRST_ATTEMPT_SECONDS)
        ours = (await near(request))["prompts"]
        theirs = [prompt for host in self._hosts for prompt in host.prompts.values()]
        return {"prompts": sorted([*ours, *theirs], key=lambda prompt: prompt["time"])}

    def _on_event_for_client(self, host: Host, message: ForClient) -> None:
        peer = next((peer for peer, number in host.clients.items() if number == message["client"]), None)
        if (kind := self.client_events.get(str(message["event"].get("type")))) is None:
            host.refuse("an event of a type that a host may not send")
        elif peer:
            peer.send(host.incoming.read(kind, message["event"]))
