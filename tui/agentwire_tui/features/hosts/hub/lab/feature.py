"""Passes the lab's requests to the machines that their source is on."""

import asyncio
import contextlib
import itertools
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any, cast

from agentwire_tui.base.errors import Refused
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.lab.far_draft import draft_for_host
from agentwire_tui.features.hosts.hub.lab.merged_search import MergedSearch
from agentwire_tui.features.hosts.hub.lab.search_parts import (
    PATIENCE_SECONDS,
    FarPart,
    HostChannel,
    ResultsPeer,
    SearchPart,
)
from agentwire_tui.features.hosts.hub.lab.sources import LocatedSource, locate_source, with_far_sources
from agentwire_tui.features.hosts.hub.routing import Routing
from agentwire_tui.features.hosts.hub.targets import Next
from agentwire_tui.features.lab.drafts import read_draft
from agentwire_tui.protocol.automation import ListVariables
from agentwire_tui.protocol.lab import (
    CloseSearch,
    CountMatches,
    GetLines,
    GetMatches,
    LabResults,
    ListSources,
    SearchSource,
    SearchStarted,
    SelectionReply,
    SelectSource,
    SourcesReply,
    StartSearch,
)
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer

_NO_LINES = SearchSource(kind="recording", name="no recording")


class _LabClient:
    """One client of a hub's lab, and its current search."""

    def __init__(self, context: EngineContext, peer: Peer) -> None:
        self._context, self._peer = context, peer
        self.in_order = asyncio.Lock()  # never held while a host is awaited
        self.search: MergedSearch | None = None
        self.near_peer = ResultsPeer(self._on_near_results)
        self._near: SearchPart | None = None
        self._channels: dict[Host, HostChannel] = {}
        self._far: tuple[LocatedSource, StartSearch] | None = None

    def replace_search(
        self, request: StartSearch, number: int, where: LocatedSource, variables: Mapping[str, str]
    ) -> MergedSearch:
        self.end_search()
        trigger = read_draft(request.name or "new", request.fields).trigger
        name, fields = draft_for_host(trigger)
        there = StartSearch(search=number, source=where.source, name=name, fields=fields, count=request.count)
        self._far, self._near = (where, there), SearchPart(self._context, self.near_peer, number)
        self.search = MergedSearch(self._peer, request, trigger, variables, self._near, bool(where.host))
        return self.search

    def search_on(self, host: Host) -> FarPart | None:
        """Starts the search on a host, if its source is there."""
        if not (self.search and self._far):
            return None
        where, request = self._far
        if not (where.is_everywhere or (where.host and where.host.name == host.name)):
            return None
        if host not in self._channels:
            self._channels[host] = HostChannel(self._context, host)
        self.search.add(part := self._channels[host].start(request))
        return part

    def remove(self, host: Host) -> None:
        if self.search:
            self.search.remove(host.name)
        if channel := self._channels.pop(host, None):
            channel.stop()

    def end_search(self) -> None:
        """Ends it on the hosts, but for those that get another in this turn of the loop."""
        if self.search:
            self.search.end()
        self.search = self._near = self._far = None
        for channel in self._channels.values():
            channel.stop()

    def _on_near_results(self, results: LabResults) -> None:
        if self._near:
            self._near.take_results(results)


class FarLab(Feature):
    """Stands before the near lab once there are hosts. Without any, every request goes straight through."""

    def __init__(self, context: EngineContext, hosts: Hosts, routing: Routing) -> None:
        super().__init__(context)
        self._hosts = hosts
        self._clients: dict[Peer, _LabClient] = {}
        self._numbers = itertools.count(1)
        routing.client_events["lab_results"] = LabResults
        hosts.came_up.subscribe(self._on_came_up)
        hosts.unlinked.subscribe(self._on_unlinked)
        hosts.removed.subscribe(self._on_removed)

    def add_requests(self, router: Router) -> None:
        router.wrap(ListSources, self._list_sources)
        router.wrap(SelectSource, self._select_source)
        router.wrap(StartSearch, self._start_search)
        router.wrap(GetMatches, partial(self._ask, MergedSearch.page))
        router.wrap(CountMatches, partial(self._ask, MergedSearch.counts))
        router.wrap(GetLines, partial(self._ask, MergedSearch.lines))
        router.wrap(CloseSearch, self._close_search)

    def client_left(self, peer: Peer) -> None:
        if client := self._clients.pop(peer, None):
            client.end_search()
            self.context.clients.left.publish(client.near_peer)

    async def _list_sources(self, request: ListSources, peer: Peer, near: Next) -> SourcesReply:
        reply: SourcesReply = await near(request)
        if not self._hosts.by_name:
            return reply
        self._hosts.connect()
        peer.expect_slow_reply()
        return await with_far_sources(self._hosts, reply["sources"], asks_hosts=not request.near_only)

    async def _select_source(self, request: SelectSource, peer: Peer, near: Next) -> SelectionReply:
        where = await locate_source(self._hosts, request.source)
        if where.host:
            raise Refused(
                f"that is recorded on {where.host.name}, not in this store; `lab_search` reaches it"
            )
        reply: SelectionReply = await near(request.replace(source=where.source))
        return {**reply, "hosts": list(self._hosts.by_name) if where.is_everywhere else []}

    async def _start_search(self, request: StartSearch, peer: Peer, near: Next) -> SearchStarted:
        if not (self._hosts.by_name or peer in self._clients):
            return cast(SearchStarted, await near(request))
        if peer not in self._clients:  # it may have a search from before there were hosts
            await self.context.clients.handle(peer, CloseSearch().to_wire())
        client = self._clients.setdefault(peer, _LabClient(self.context, peer))
        async with client.in_order:
            where, number = await locate_source(self._hosts, request.source), next(self._numbers)
            variables = (await self.context.clients.call(ListVariables()))["values"]
            ours = request.replace(search=number, source=_NO_LINES if where.host else where.source)
            reply = cast(SearchStarted, await self.context.clients.handle(client.near_peer, ours.to_wire()))
            if reply["error"]:
                return reply
            search = client.replace_search(request, number, where, variables)
            parts = [part for host in self._hosts if (part := client.search_on(host))]
        if parts:
            self._hosts.connect()
        if where.host and parts:
            peer.expect_slow_reply()
            with contextlib.suppress(TimeoutError):  # the results then say how it goes on
                await asyncio.wait_for(parts[0].was_started.wait(), PATIENCE_SECONDS)
            if parts[0].was_refused and client.search is search:
                client.end_search()
                raise Refused(parts[0].trouble)
        return reply

    async def _ask(
        self, answer: Callable[[MergedSearch, Any], Awaitable[Any]], request: Any, peer: Peer, near: Next
    ) -> Any:
        if (client := self._clients.get(peer)) is None:
            return await near(request)
        async with client.in_order:
            search = client.search
        if search is None or search.number != request.search:
            raise Refused(f"search {request.search} is not the current one")
        peer.expect_slow_reply()
        return await answer(search, request)

    async def _close_search(self, request: CloseSearch, peer: Peer, near: Next) -> None:
        await near(request)
        if client := self._clients.get(peer):
            async with client.in_order:
                client.end_search()
                await self.context.clients.handle(client.near_peer, request.to_wire())

    def _on_came_up(self, host: Host) -> None:
        for client in self._clients.values():
            client.search_on(host)

    def _on_unlinked(self, host: Host) -> None:
        trouble = f"{host.name} cannot be reached: {host.reason or 'its link has ended'}"
        for client in self._clients.values():
            if client.search:
                client.search.lose(host.name, trouble)

    def _on_removed(self, host: Host) -> None:
        for client in self._clients.values():
            client.remove(host)
