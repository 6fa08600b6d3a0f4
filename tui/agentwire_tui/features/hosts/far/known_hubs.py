"""Remembers the hubs that this engine works for, also while their links are down and across a restart."""

import asyncio
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.topic import Topic
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.hosts.far.hubs import Hubs
from agentwire_tui.features.hosts.far.linked_hub import LinkedHub
from agentwire_tui.protocol.link_lead import LeadReply, SayGoodbye, TakeLead, Tenure
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer
from agentwire_tui.store.kept_rows import KeptRows
from agentwire_tui.text.controls import one_line

KEPT_SECONDS = 14 * 24 * 3600
MOST_HUBS = 16
_STORED = ("id", "name", "host_name", "tenure", "is_stopped", "last_linked", "data")
_CHECK_SECONDS = 3600.0
_LONGEST_NAME = 100


@dataclass(eq=False)
class KnownHub:
    """One user on one machine, whichever of their engines leads. The fields in `_STORED` are stored."""

    id: str
    name: str = ""  # user@machine
    host_name: str = ""  # what it calls this host
    tenure: Tenure = "link"
    is_stopped: bool = False  # it has said goodbye, and has not linked since
    last_linked: float = 0.0
    data: dict[str, Any] = field(default_factory=dict)  # JSON, under a key for each part; see `save`
    link: LinkedHub | None = None  # that of its leading engine
    lock: str = ""
    attends: bool = False  # that engine has more to do than one command, so it can call the user


class KnownHubs(Feature):
    """Keeps the engine running for its hubs, for as long as its tmux server runs."""

    works_for_hubs = True

    def __init__(self, context: EngineContext, hubs: Hubs) -> None:
        super().__init__(context)
        self._hubs = hubs
        self._rows = KeptRows(context.store, "known_hub/")
        self.by_id: dict[str, KnownHub] = {}
        on_fault = context.faults.handler_for("following a hub")
        self.changed: Topic[[KnownHub]] = Topic(on_fault)  # it has linked, unlinked or stopped
        self.forgotten: Topic[[KnownHub]] = Topic(on_fault)
        # Each gets a hub's id and an event as it is emitted, and returns what that hub is told, or None.
        self.report_filters: list[Callable[[str, Any], Any]] = []
        self._is_checking = False
        hubs.unlinked.subscribe(self._on_unlinked)

    def __iter__(self) -> Iterator[KnownHub]:
        return iter(list(self.by_id.values()))

    @property
    def keeps_engine(self) -> bool:
        panes = self.context.panes
        may_run = panes.listing.server is not None or not panes.first_listed.is_set()
        return may_run and any(hub.tenure != "link" for hub in self.by_id.values())

    def led_by(self, peer: Peer) -> KnownHub:
        """Returns the hub for which this link leads, or raises `Refused`."""
        for hub in self:
            if hub.link and hub.link.peer is peer:
                return hub
        raise Refused("this link does not lead")

    def save(self, hub: KnownHub) -> None:
        """Stores the hub with the next commit. Call it after replacing a value in its `data`."""
        if hub.tenure != "link" and self.by_id.get(hub.id) is hub:
            fields = {name: getattr(hub, name) for name in _STORED} | {"data": dict(hub.data)}
            self._rows.save_soon(hub.id, fields)

    def add_requests(self, router: Router) -> None:
        router.add_with_peer(TakeLead, self._take_lead)
        router.add_with_peer(SayGoodbye, self._say_goodbye)

    async def start(self) -> None:
        """Loads the hubs. Parts that start later find them here."""
        for stored in (await self._rows.load()).values():
            self.by_id[stored["id"]] = KnownHub(**{name: stored[name] for name in _STORED})
        if self.by_id:
            self._check_ages()

    async def close(self) -> None:
        for hub in self:
            if hub.link:
                hub.last_linked = time.time()
                self.save(hub)

    async def _take_lead(self, request: TakeLead, peer: Peer) -> LeadReply:
        link = self._hubs.hub_of(peer)
        if not (request.hub.isascii() and request.hub.isalnum() and len(request.hub) <= _LONGEST_NAME):
            raise Refused(f"`hub` must be up to {_LONGEST_NAME} letters and digits")
        hub = self.by_id.get(request.hub) or self._add(request.hub)
        if hub.link not in (None, link) and hub.lock != request.lock:
            return {"leads": False}  # another engine there has another address for this server
        hub.link, hub.lock, hub.is_stopped, hub.last_linked = link, request.lock, False, time.time()
        hub.name, hub.host_name = one_line(request.name, _LONGEST_NAME), link.host_name
        hub.attends = request.tenure != "link"
        if hub.tenure != "lasting" and request.tenure != "link":
            hub.tenure = request.tenure
        self.save(hub)
        self.changed.publish(hub)
        self.context.lifetime.recheck_idle_exit()
        if not self._is_checking:
            self._check_ages()
        return {"leads": True}

    async def _say_goodbye(self, request: SayGoodbye, peer: Peer) -> None:
        hub = self.led_by(peer)
        if request.reason == "removed" or hub.tenure != "lasting":
            self._forget(hub)
        else:
            hub.is_stopped = True
            self._unlink(hub)

    def _add(self, id: str) -> KnownHub:
        if len(self.by_id) >= MOST_HUBS:
            if not (absent := [hub for hub in self if not hub.link]):
                raise Refused(f"{MOST_HUBS} hubs are linked to it already")
            self._forget(min(absent, key=lambda hub: hub.last_linked))
        return self.by_id.setdefault(id, KnownHub(id))

    def _on_unlinked(self, link: LinkedHub) -> None:
        for hub in self:
            if hub.link is link and hub.tenure == "link":
                self._forget(hub)
            elif hub.link is link:
                self._unlink(hub)

    def _unlink(self, hub: KnownHub) -> None:
        hub.link, hub.last_linked = None, time.time()
        self.save(hub)
        self.changed.publish(hub)

    def _forget(self, hub: KnownHub) -> None:
        del self.by_id[hub.id]
        hub.link = None
        self._rows.save_soon(hub.id, None)
        self.forgotten.publish(hub)
        self.context.lifetime.work_changed.publish()

    def _check_ages(self) -> None:
        for hub in self:
            if hub.link:
                hub.last_linked = time.time()  # or a crash after two linked weeks would forget it
                self.save(hub)
            elif time.time() - hub.last_linked > KEPT_SECONDS:
                self._forget(hub)
        self._is_checking = bool(self.by_id)
        if self._is_checking:
            asyncio.get_running_loop().call_later(_CHECK_SECONDS, self._check_ages)
