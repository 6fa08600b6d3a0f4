"""Decides which engine of this machine acts for a host, and tells the host when that one leaves."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.topic import Topic
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.hosts.hub.host import Host, Lacking
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.lead_lock import LeadClaim, LeadLock
from agentwire_tui.features.hosts.identity import hub_id, hub_name, server_key
from agentwire_tui.protocol.control import Subscribe
from agentwire_tui.protocol.link_lead import Farewell, SayGoodbye, TakeLead, Tenure
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer

_RETRY_SECONDS = 1.0


class Leading(Feature):
    """Sets `Host.leads`. An engine keeps the lead while its link is down, so the lead does not wander.

    But one that the config names as a host gives way to one that it does not, which is the user's hub. The
    leader's server is what `local` means, and its mutes and variables are those that the host gets.
    """

    def __init__(self, context: EngineContext, hosts: Hosts) -> None:
        super().__init__(context)
        self._hosts = hosts
        self.changed: Topic[[Host]] = Topic(context.faults.handler_for("leading on a host"))
        # Run on each new link of an engine that leads, before its events, and when it takes over.
        self.preparations: list[Callable[[Host], Awaitable[None]]] = []
        self.is_lasting = False  # it stays unasked, as for a chat, and wants what happens while it is away
        self.locks: dict[Host, LeadLock] = {}
        self._told: dict[Host, Tenure] = {}  # over the present link
        self._minding: dict[Host, asyncio.Task[None]] = {}
        hosts.preparations.append(self._prepare)
        hosts.farewells.append(self._say_goodbye)
        hosts.unlinked.subscribe(self._on_unlinked)
        hosts.removed.subscribe(self._on_removed)
        hosts.disconnected.subscribe(self._give_up_lead)
        context.lifetime.work_changed.subscribe(self._tell_tenure)

    def add_requests(self, router: Router) -> None:
        router.wrap(Subscribe, self._subscribe)

    @property
    def _tenure(self) -> Tenure:
        if self.context.lifetime.was_asked_to_stay or self.is_lasting:
            return "lasting"
        return "run" if any(not peer.is_relayed for peer in self.context.events.subscribers) else "link"

    async def _subscribe(
        self, request: Subscribe, peer: Peer, near: Callable[[Subscribe], Awaitable[None]]
    ) -> None:
        await near(request)
        self._tell_tenure()

    async def _prepare(self, host: Host) -> None:
        leads = await self._try_to_lead(host)
        self._minding[host] = self.context.tasks.spawn(self._mind_lead(host, leads))

    async def _mind_lead(self, host: Host, leads: bool) -> None:
        """Takes the lead over when it is free, and hands it on when it is claimed."""
        if not leads:
            claim = LeadClaim(host.settings)
            try:
                await self._take_over(host, claim)
            finally:
                if claim.descriptor is not None:
                    claim.delete()
        while not (host.leads and self._must_give_way(host)):
            await asyncio.sleep(_RETRY_SECONDS)
        # The lock is held until the link has closed. No goodbye is said, so the host goes on typing.
        host.leads = False
        self._told.pop(host, None)
        self.changed.publish(host)
        self._hosts.relink(host)

    def _must_give_way(self, host: Host) -> bool:
        return self._hosts.is_named_as_host and LeadClaim(host.settings).is_held()

    async def _take_over(self, host: Host, claim: LeadClaim) -> None:
        """Tries until it leads and has prepared the host. The end of the link cancels it."""
        while True:
            if self._tenure != "link" and not self._hosts.is_named_as_host:
                with contextlib.suppress(OSError):  # `_try_to_lead` warns of that
                    claim.take()
            await asyncio.sleep(_RETRY_SECONDS)
            try:
                if await self._try_to_lead(host):
                    return
            except Lacking as lacking:
                host.warn(str(lacking))
                return
            except Refused:
                pass  # the link may only be busy

    async def _try_to_lead(self, host: Host) -> bool:
        lock = self.locks.setdefault(host, LeadLock(host.settings))
        try:
            leads = not self._must_give_way(host) and lock.take() and await self._ask_for_lead(host)
        except Lacking:
            lock.release()
            raise
        except OSError as error:
            host.warn(f"nothing is done here for {host.name}'s panes: {error}")
            leads = False
        if not leads:
            lock.release()
        if leads != host.leads:
            host.leads = leads
            self.changed.publish(host)
        if leads:
            for prepare in self.preparations:
                await prepare(host)
        self._tell_tenure()
        return leads

    async def _ask_for_lead(self, host: Host) -> bool:
        tenure = self._tenure
        request = TakeLead(hub=hub_id(), name=hub_name(), lock=self.locks[host].key, tenure=tenure)
        if leads := (await host.call(request))["leads"]:
            self._told[host] = tenure
        return leads

    def _tell_tenure(self) -> None:
        for host, told in self._told.items():
            if self._tenure not in (told, "link"):
                self._told[host] = self._tenure
                self.context.tasks.spawn(self._ask_again(host))

    async def _ask_again(self, host: Host) -> None:
        with contextlib.suppress(Refused, OSError):  # the next link says it
            if host in self._told:
                await self._ask_for_lead(host)

    async def _say_goodbye(self, host: Host) -> None:
        if host.leads and (reason := self._farewell(host)):
            await host.call(SayGoodbye(reason=reason))

    def _farewell(self, host: Host) -> Farewell | None:
        """Says nothing for a host that is linked again at once, under another name or with other limits."""
        if self.context.lifetime.stopping.is_set() or not host.is_removed:
            return "stopped"
        wanted = self.config.settings.hosts
        if server_key(host.settings) in map(server_key, wanted.values()):
            return None
        return "stopped" if host.name in wanted else "removed"

    def _on_unlinked(self, host: Host) -> None:
        self._told.pop(host, None)
        if minding := self._minding.pop(host, None):
            minding.cancel()

    def _give_up_lead(self, host: Host) -> None:
        if lock := self.locks.pop(host, None):
            lock.release()
        if host.leads:
            host.leads = False
            self.changed.publish(host)

    def _on_removed(self, host: Host) -> None:
        self._on_unlinked(host)
        lock = self.locks.pop(host, None) or LeadLock(host.settings)
        if self._farewell(host):
            lock.delete()
        lock.release()
