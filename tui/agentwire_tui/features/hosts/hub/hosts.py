"""The configured hosts, and the calls by which the hub's other parts follow them."""

import asyncio
import contextlib
import socket
from collections.abc import Awaitable, Callable, Iterable, Iterator
from typing import Any, TypeVar, get_args

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.topic import Topic
from agentwire_tui.config.load import Config
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.engine.panes.targets import answers_to
from agentwire_tui.features.hosts.hub.connection import HostConnection
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.incoming import BadMessage, declared_fields
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.host_names import THIS_HOST, split_host
from agentwire_tui.protocol.hosts import HostsReply, ListHosts
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer
from agentwire_tui.protocol.wire import Json

T = TypeVar("T")

_FAREWELL_SECONDS = 0.7


class Hosts(Feature):
    """Keeps a link to each host of the config, from the moment that anyone wants one."""

    def __init__(self, context: EngineContext) -> None:
        super().__init__(context)
        self.by_name: dict[str, Host] = {}
        on_fault = context.faults.handler_for("following a host")
        self.came_up: Topic[[Host]] = Topic(on_fault)
        self.unlinked: Topic[[Host]] = Topic(on_fault)  # also for a link that never came up
        self.removed: Topic[[Host]] = Topic(on_fault)
        self.preparations: list[Callable[[Host], Awaitable[None]]] = []  # on each new link, before its events
        self.farewells: list[Callable[[Host], Awaitable[None]]] = []  # before a link is ended on purpose
        self._handlers: dict[str, tuple[type, Callable[[Host, Any], None]]] = {}
        self._connections: dict[Host, asyncio.Task[None]] = {}
        self._is_wanted = False

    def __iter__(self) -> Iterator[Host]:
        return iter(list(self.by_name.values()))

    def accept(self, kind: type[T], handler: Callable[[Host, T], None]) -> None:
        """Lets hosts send events of this type. The handler gets each, checked and in our terms."""
        (name,) = get_args(declared_fields(kind)["type"])
        self._handlers[name] = kind, handler

    def owner_of(self, id: str) -> tuple[Host | None, str]:
        """Returns the host of a pane's id, a recording or a message's id, and the id as that host has it."""
        there, name = split_host(id)
        return (self.by_name[name], there) if name in self.by_name else (None, id)

    def find(self, target: str) -> tuple[Host | None, str]:
        """Like `owner_of`, for what a person has typed. A near pane's name keeps its meaning, `@` and all."""
        there, name = split_host(target)
        near_panes = self.context.panes.by_id.values()
        if name is None or (not target.startswith("%") and any(answers_to(p, target) for p in near_panes)):
            return None, target
        if name.lower() == THIS_HOST:
            return None, there
        host = next((host for host in self if host.name.lower() == name.lower()), None)
        if host is None:
            return None, target
        self.connect()
        return host, there

    def connect(self) -> None:
        """Opens the links. An engine that only serves one near command, or another hub, opens none."""
        self._is_wanted = True
        hub = f"{socket.gethostname()}/{self.context.paths.state.name}"
        for host in self:
            if host not in self._connections:
                connection = HostConnection(
                    host, hub, list(self._handlers), self._prepare, self._on_message, self.unlinked.publish
                )
                self._connections[host] = self.context.tasks.spawn(connection.run())

    async def wait_until_tried(self, peer: Peer, seconds: float) -> None:
        """Gives the hosts' first attempts this long, for a command that has only just started the engine."""
        self.connect()
        peer.expect_slow_reply()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                for host in self:
                    await host.was_tried.wait()

    def add_requests(self, router: Router) -> None:
        router.add_with_peer(ListHosts, self._list_hosts)

    async def start(self) -> None:
        self._apply_settings()
        self.context.lifetime.work_changed.subscribe(self._connect_if_staying)
        self._connect_if_staying()

    def config_changed(self, before: Config) -> None:
        self._apply_settings()

    def initial_events(self) -> Iterable[Event]:
        return [host.event() for host in self]

    def client_left(self, peer: Peer) -> None:
        for host in self:
            if peer in host.clients:
                self.context.tasks.spawn(host.drop_client(peer))

    async def close(self) -> None:
        await asyncio.gather(*(self._end_link(*linked) for linked in self._connections.items()))

    async def _end_link(self, host: Host, connection: asyncio.Task[None]) -> None:
        """Says goodbye, but gives a hung host only a moment to hear it."""
        try:
            with contextlib.suppress(Refused, TimeoutError):
                async with asyncio.timeout(_FAREWELL_SECONDS):
                    for farewell in self.farewells if host.link else ():
                        await farewell(host)
        finally:
            connection.cancel()
        await asyncio.gather(connection, return_exceptions=True)

    async def _list_hosts(self, request: ListHosts, peer: Peer) -> HostsReply:
        await self.wait_until_tried(peer, 15)
        return {"hosts": [host.event() for host in self]}

    def _connect_if_staying(self) -> None:
        if self.context.lifetime.was_asked_to_stay:
            self.connect()

    def _apply_settings(self) -> None:
        wanted, events = self.config.settings.hosts, self.context.events
        for host in self:
            if wanted.get(host.name) != host.settings:
                del self.by_name[host.name]
                if connection := self._connections.pop(host, None):
                    self.context.tasks.spawn(self._end_link(host, connection))
                host.set_state("down", "it has left the config, or its settings have changed")
                host.is_removed = True
                self.removed.publish(host)
                events.emit(host.event(removed=True))
        for name in [name for name in wanted if name not in self.by_name]:
            self.by_name[name] = Host(name, wanted[name], events)
            events.emit(self.by_name[name].event())
        if self._is_wanted:
            self.connect()

    async def _prepare(self, host: Host) -> None:
        for prepare in self.preparations:
            await prepare(host)

    def _on_message(self, host: Host, message: Json) -> None:
        if host.is_removed:
            return
        if message["type"] not in self._handlers:
            host.refuse("an event of a type that a host may not send")
            return
        kind, handler = self._handlers[message["type"]]
        with self.context.faults.guard(f"handling an event of {host.name}"):
            try:
                handler(host, host.incoming.read(kind, message))
            except BadMessage as error:
                host.refuse(f"a `{message['type']}` event in which {error}")
