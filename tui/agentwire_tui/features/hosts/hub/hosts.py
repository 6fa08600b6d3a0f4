"""The configured hosts, and the calls by which the hub's other parts follow them."""

import asyncio
import contextlib
import secrets
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator
from typing import Any, TypeVar, get_args

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.paths import find_tmux_socket
from agentwire_tui.base.topic import Topic
from agentwire_tui.config.hosts import HostSettings
from agentwire_tui.config.load import Config
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.engine.panes.targets import answers_to
from agentwire_tui.features.hosts.hub.connection import HostConnection, HubSide
from agentwire_tui.features.hosts.hub.host import Host, Lacking
from agentwire_tui.features.hosts.hub.link.incoming import BadMessage, declared_fields
from agentwire_tui.features.hosts.identity import server_key
from agentwire_tui.features.hosts.ssh.command import with_our_home
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.host_names import THIS_HOST, split_host
from agentwire_tui.protocol.hosts import HostsReply, ListHosts
from agentwire_tui.protocol.link import ClockWasSet, LinkOpened, OpenLink
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer
from agentwire_tui.protocol.wire import Json

T = TypeVar("T")

_CANCEL_AGAIN_SECONDS = 1.0
_FAREWELL_SECONDS = 0.7
_LAST_FAREWELL_SECONDS = 10.0  # for a host that has left the config, unless the engine is stopped meanwhile
_FIRST_ATTEMPT_SECONDS, _RETRY_SECONDS = 15.0, 5.0  # for which `hosts` waits


class Hosts(Feature):
    """Keeps a link to each host of the config, from the moment that anyone wants one."""

    def __init__(self, context: EngineContext) -> None:
        super().__init__(context)
        self.by_name: dict[str, Host] = {}
        on_fault = context.faults.handler_for("following a host")
        self.came_up: Topic[[Host]] = Topic(on_fault)
        self.unlinked: Topic[[Host]] = Topic(on_fault)  # also for a link that never came up
        self.removed: Topic[[Host]] = Topic(on_fault)
        self.disconnected: Topic[[Host]] = Topic(on_fault)  # nobody wants its link for now
        self.preparations: list[Callable[[Host], Awaitable[None]]] = []  # on each new link, before its events
        self.farewells: list[Callable[[Host], Awaitable[None]]] = []  # before a link is ended on purpose
        self._handlers: dict[str, tuple[type, Callable[[Host, Any], None]]] = {}
        self._connections: dict[Host, asyncio.Task[None]] = {}
        self._first_attempts: dict[Host, float] = {}  # when each began, by the monotonic clock
        self._closing: dict[Host, asyncio.Task[None]] = {}
        self._farewell_limits: set[asyncio.Timeout] = set()
        self._id = secrets.token_hex(8)
        self._own_servers: set[str] = set()  # the `server_key` of each host that has led back to this engine
        self.is_wanted = False
        self.is_named_as_host = False  # the config lists this engine's own tmux server
        self.accept(ClockWasSet, lambda host, event: host.clock.theirs_was_set(event["seconds"]))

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
        own_names = (one.lower() for one, host in self.config.settings.hosts.items() if self._is_own(host))
        if name.lower() in (THIS_HOST, *own_names):
            return None, there
        host = next((host for host in self if host.name.lower() == name.lower()), None)
        if host is None:
            return None, target
        self.connect()
        return host, there

    def connect(self) -> None:
        """Opens the links. An engine that only serves one near command, or another hub, opens none."""
        if self.context.lifetime.stopping.is_set():
            return
        self.is_wanted = True
        for host in self:
            if host not in self._connections and host not in self._closing:
                hub = HubSide(
                    id=self._id,
                    event_types=list(self._handlers),
                    prepare=self._prepare,
                    on_message=self._on_message,
                    on_unlinked=self.unlinked.publish,
                    on_fault=self.context.faults.handler_for(f"linking to {host.name}"),
                    unread_by_clients=self._unread_by_clients,
                    tmux=self.context.tmux,
                )
                self._first_attempts[host] = time.monotonic()
                self._connections[host] = self.context.tasks.spawn(HostConnection(host, hub).run())

    def disconnect(self) -> None:
        """Closes the links until they are wanted again."""
        self.is_wanted = False
        for host in self:
            self._close_link(host)

    def relink(self, host: Host) -> None:
        """Closes the host's link, and opens another."""
        self._close_link(host)

    async def wait_until_tried(self, peer: Peer, seconds: float) -> None:
        """Gives the hosts' first attempts this long from their start, for a command that starts the links."""
        self.connect()
        peer.expect_slow_reply()
        for host in self:
            began = self._first_attempts.get(host, time.monotonic())
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(began + seconds - time.monotonic()):
                    await host.was_tried.wait()

    def add_requests(self, router: Router) -> None:
        router.add_with_peer(ListHosts, self._list_hosts)
        router.wrap(OpenLink, self._refuse_own_link)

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
        self.disconnect()
        latest = asyncio.get_running_loop().time() + _FAREWELL_SECONDS
        for limit in self._farewell_limits:
            if not limit.expired():
                limit.reschedule(min(limit.when() or latest, latest))
        await asyncio.gather(*self._closing.values())

    def _close_link(self, host: Host) -> None:
        self._first_attempts.pop(host, None)
        if connection := self._connections.pop(host, None):
            self._closing[host] = self.context.tasks.spawn(self._end_link(host, connection))

    async def _end_link(self, host: Host, connection: asyncio.Task[None]) -> None:
        """Says goodbye, but gives a hung host only a moment to hear it."""
        may_wait = host.is_removed and not self.context.lifetime.stopping.is_set()
        limit = asyncio.timeout(_LAST_FAREWELL_SECONDS if may_wait else _FAREWELL_SECONDS)
        try:
            with (
                self.context.faults.guard(f"leaving {host.name}"),
                contextlib.suppress(Refused, TimeoutError),
            ):
                async with limit:
                    self._farewell_limits.add(limit)
                    for farewell in self.farewells if host.link else ():
                        await farewell(host)
        finally:
            self._farewell_limits.discard(limit)
            connection.cancel()
        while (await asyncio.wait([connection], timeout=_CANCEL_AGAIN_SECONDS))[1]:
            connection.cancel()  # `asyncio.wait_for` can lose a cancellation
        del self._closing[host]
        if not (host.is_removed or self.context.lifetime.stopping.is_set()):
            self.disconnected.publish(host)
            host.start_afresh()
            if self.is_wanted:
                self.connect()

    async def _list_hosts(self, request: ListHosts, peer: Peer) -> HostsReply:
        for host in self:
            host.retry_soon(is_asked_by_user=True)
        retried = [host for host in self if host.was_tried.is_set()]
        await self.wait_until_tried(peer, _FIRST_ATTEMPT_SECONDS)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_RETRY_SECONDS):
                for host in retried:
                    await host.was_retried.wait()
        return {"hosts": [host.event() for host in self]}

    async def _refuse_own_link(
        self, request: OpenLink, peer: Peer, open_link: Callable[[OpenLink], Awaitable[LinkOpened]]
    ) -> LinkOpened:
        """Drops a host that is this engine itself, as it is where a config is synced to each of its hosts."""
        if request.hub != self._id:
            return await open_link(request)
        if host := self.by_name.get(request.host):
            self._own_servers.add(server_key(host.settings))
            self._apply_settings()
        raise Refused("it is this engine's own tmux server")

    def _is_own(self, host: HostSettings) -> bool:
        if not host.ssh:
            socket = find_tmux_socket(host.socket_name, host.socket and with_our_home(host.socket))
            with contextlib.suppress(OSError, RuntimeError, ValueError):
                if socket.resolve() == self.context.paths.tmux_socket:
                    return True
        return server_key(host) in self._own_servers

    def _unread_by_clients(self, waited: float) -> int:
        return max((peer.unread_while_reading(waited) for peer in self.context.events.subscribers), default=0)

    def _connect_if_staying(self) -> None:
        if self.context.lifetime.was_asked_to_stay:
            self.connect()

    def _apply_settings(self) -> None:
        wanted = {name: host for name, host in self.config.settings.hosts.items() if not self._is_own(host)}
        self.is_named_as_host = any(
            not host.ssh and self._is_own(host) for host in self.config.settings.hosts.values()
        )
        events = self.context.events
        for host in self:
            if host.name not in wanted or server_key(wanted[host.name]) != server_key(host.settings):
                del self.by_name[host.name]
                self._close_link(host)
                is_own = self._is_own(host.settings)
                host.is_removed, host.state = True, "down"
                host.reason = (
                    "it is this tmux server" if is_own else "it has left the config, or is another server"
                )
                host.set_state(host.state, host.reason)  # ends the waits for it
                host.set_lacks(set())
                self.removed.publish(host)
                events.emit(host.event(removed=True))
            elif wanted[host.name] != host.settings:
                host.settings = wanted[host.name]  # its connection notices, and opens a new link
                host.backoff.reset()
        for name in [name for name in wanted if name not in self.by_name]:
            self.by_name[name] = Host(name, wanted[name], events)
            events.emit(self.by_name[name].event())
        if self.is_wanted:
            self.connect()

    async def _prepare(self, host: Host) -> None:
        lacks = set()
        for prepare in self.preparations:
            try:
                await prepare(host)
            except Lacking as lacking:
                lacks.add(str(lacking))
        host.set_lacks(lacks)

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
