"""One host as the hub sees it: its health, and the requests that can be made of it."""

import asyncio
import contextlib
import itertools
import time
from math import inf
from typing import Any, cast, get_args

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.rate_limit import RateLimit
from agentwire_tui.config.hosts import HostSettings
from agentwire_tui.engine.event_bus import EventBus
from agentwire_tui.features.hosts.hub.link.backoff import Backoff
from agentwire_tui.features.hosts.hub.link.clock import HostClock
from agentwire_tui.features.hosts.hub.link.incoming import BadMessage, IncomingReader
from agentwire_tui.features.hosts.hub.link.requests import Link, NotSent, ReplyLost
from agentwire_tui.protocol.events import Pane, Prompt
from agentwire_tui.protocol.hosts import HostHealth, HostState
from agentwire_tui.protocol.link import ClientLeft, Forward, Forwarded
from agentwire_tui.protocol.request import ReplyT, Request
from agentwire_tui.protocol.server import Peer


class Lacking(Refused):
    """The host's release has no such request."""


class Host:
    """Holds what a host has last said. All ids and times in it are ours already."""

    def __init__(self, name: str, settings: HostSettings, events: EventBus) -> None:
        self.name, self.settings, self._events = name, settings, events
        self.clock = HostClock()
        self.incoming = IncomingReader(name, self.clock)
        self.link: Link | None = None
        self.state: HostState = "connecting"
        self.reason = ""
        self.leads = False  # this engine, and no other of this machine, acts for the host; see leading.py
        self.is_removed = False  # its link may last a moment longer, for a goodbye
        self.last_heard: float | None = None
        self.up_since = 0.0  # by the monotonic clock
        self.backoff = Backoff()
        self.was_tried = asyncio.Event()  # its first attempt has ended, one way or the other
        self.was_retried = asyncio.Event()  # as has the attempt that `retry_soon` has started
        self.version: str | None = None
        self.capabilities: frozenset[str] = frozenset()
        self._lacks: set[str] = set()
        self.tmux_server: str | None = None
        self.panes: dict[str, Pane] = {}
        self.prompts: dict[str, Prompt] = {}  # by pane
        self.clients: dict[Peer, int] = {}  # the numbers of those that have sent a request over this link
        self._client_numbers = itertools.count(1)
        self._refusal_warnings = RateLimit(3, 60)

    @property
    def is_up(self) -> bool:
        return self.state == "up"

    def event(self, removed: bool = False) -> HostHealth:
        return HostHealth(
            type="host",
            time=time.time(),
            host=self.name,
            state=self.state,
            reason=self.reason,
            last_heard=None if self.is_up else self.last_heard,
            ssh=list(self.settings.ssh),
            version=self.version,
            tmux_server=self.tmux_server,
            removed=removed,
        )

    def set_state(self, state: HostState, reason: str = "") -> None:
        if (state, reason) != (self.state, self.reason) and not self.is_removed:
            self.state, self.reason, self.up_since = state, reason, time.monotonic()
            self._events.emit(self.event())
        if state != "connecting":
            self.was_tried.set()
            self.was_retried.set()

    def start_afresh(self) -> None:
        """Makes it a host that has yet to be tried, so that requests wait for its next link."""
        self.was_tried.clear()
        self.set_state("connecting")

    def retry_soon(self, is_asked_by_user: bool = False) -> None:
        """Cuts short the wait for the next attempt, unless that was done a moment ago."""
        if self.backoff.cut_short(is_asked_by_user):
            self.was_retried.clear()

    def warn(self, message: str, sticky: bool = False, key: str = "") -> None:
        """Gives a warning about this host, which is not passed on to this engine's own hubs."""
        self._events.warn(message, sticky=sticky, key=key, host=self.name)

    def set_lacks(self, messages: set[str]) -> None:
        """Keeps a lasting warning for each thing that the hub cannot set up on this release of the host."""
        for message in self._lacks - messages:
            self._events.withdraw(message)
        for message in sorted(messages - self._lacks):
            self.warn(message, sticky=True)
        self._lacks = messages

    def refuse(self, what: str) -> None:
        """Warns that something from the host has been dropped."""
        if self._refusal_warnings.allows():
            self.warn(f"{self.name} has sent {what}, which was refused")

    async def forward(
        self, request: Request[ReplyT], peer: Peer | None = None, within: float = inf
    ) -> ReplyT:
        """Has the host carry out a client's request, or with no `peer` our own, and returns the reply.

        The request's ids and times must be the host's. If it takes longer to get there than `within` or the
        host's `timeout`, it is not carried out. Raises `NotSent`, `ReplyLost` or `Refused`.
        """
        if peer:
            peer.expect_slow_reply()
        if not self.was_tried.is_set():
            await self.was_tried.wait()
        if not self.is_up:
            self.retry_soon()
            raise NotSent(f"{self.name} cannot be reached: {self.reason}")
        self._check_capability(request)
        if peer and peer not in self.clients:
            self.clients[peer] = next(self._client_numbers)
        deadline = self.clock.to_theirs(time.time()) + min(within, self.settings.timeout)
        forward = Forward(client=self.clients[peer] if peer else 0, sent=request.to_wire(), deadline=deadline)
        forwarded: Forwarded = await self.call(forward)
        return self.read_reply(request, forwarded["reply"])

    async def forward_if_possible(self, request: Request[Any], peer: Peer) -> None:
        """Forwards a request whose refusal is of no interest, as the end of a link has the same effect."""
        with contextlib.suppress(Refused):
            await self.forward(request, peer)

    async def call(self, request: Request[ReplyT]) -> ReplyT:
        """Sends one of the link's own requests, which may come before the host is up."""
        if self.link is None:
            raise NotSent(f"{self.name} cannot be reached: {self.reason}")
        if self.capabilities:
            self._check_capability(request)
        return self.read_reply(request, await self.link.exchange(request.to_wire()))

    async def drop_client(self, peer: Peer) -> None:
        """Has the host drop what it has kept for a client, such as a preview or a search."""
        if (number := self.clients.pop(peer, None)) is not None:
            with contextlib.suppress(Refused):  # the end of the link drops all its clients
                await self.call(ClientLeft(client=number))

    def _check_capability(self, request: Request[Any]) -> None:
        if request.wire_name not in self.capabilities:
            raise Lacking(
                f"{self.name} has agentwire-tui {self.version}, which lacks `{request.wire_name}`; "
                "install a newer one there"
            )

    def read_reply(self, request: Request[ReplyT], reply: object) -> ReplyT:
        try:
            return cast(ReplyT, self.incoming.read(_reply_type(type(request)), reply))
        except BadMessage as error:
            self.refuse(f"a reply in which {error}")
            raise ReplyLost(
                f"{self.name}'s reply could not be read, so this may or may not have been done"
            ) from None


def _reply_type(kind: type) -> Any:
    return get_args(vars(kind)["__orig_bases__"][0])[0] or type(None)
