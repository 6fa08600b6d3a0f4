"""Follows the plans that far agents offer, and passes each decision to its plan's host."""

import time
from collections.abc import Iterable
from functools import partial

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.routing import Routing
from agentwire_tui.protocol.events import Event
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.rules import DecidePlan, Decision, Plan, PlanClosed
from agentwire_tui.protocol.wire import encode

_MOST_PLANS, _MOST_BYTES = 200, 4 << 20  # of one host


class FarPlans(Feature):
    """A plan stays on offer while its host is down. On the next link, only what has changed is emitted."""

    def __init__(self, context: EngineContext, hosts: Hosts, routing: Routing) -> None:
        super().__init__(context)
        self._routing = routing
        self._offers: dict[Host, dict[str, Plan]] = {}  # by pane
        self._snapshots: dict[Host, dict[str, Plan]] = {}  # those of a new link, until its host is up
        hosts.accept(Plan, self._on_plan)
        hosts.accept(PlanClosed, self._on_plan_closed)
        hosts.unlinked.subscribe(self._drop_snapshot)
        hosts.came_up.subscribe(self._on_came_up)
        hosts.removed.subscribe(self._on_removed)

    def add_requests(self, router: Router) -> None:
        router.wrap(DecidePlan, partial(self._routing.by_id, "plan"))

    def initial_events(self) -> Iterable[Event]:
        return [plan for offers in self._offers.values() for plan in offers.values()]

    def _on_plan(self, host: Host, plan: Plan) -> None:
        pane, offers = plan["pane"], (self._offers if host.is_up else self._snapshots).setdefault(host, {})
        if pane not in offers and len(offers) >= _MOST_PLANS:
            host.refuse(f"more than {_MOST_PLANS} plans")
        elif sum(len(encode(each)) for each in {**offers, pane: plan}.values()) > _MOST_BYTES:
            host.refuse(f"more than {_MOST_BYTES >> 20} MiB of plans")
        elif not host.is_up:
            offers[pane] = plan
        elif pane in host.panes and (pane not in offers or offers[pane]["id"] != plan["id"]):
            self._close(host, pane)
            offers[pane] = plan
            self.context.events.emit(plan)

    def _on_plan_closed(self, host: Host, closed: PlanClosed) -> None:
        self._snapshots.get(host, {}).pop(closed["pane"], None)
        self._close(host, closed["pane"], closed["decision"])

    def _on_came_up(self, host: Host) -> None:
        snapshot = self._snapshots.pop(host, {})
        for pane in self._offers.get(host, {}).keys() - snapshot.keys():
            self._close(host, pane)
        for plan in snapshot.values():
            self._on_plan(host, plan)

    def _drop_snapshot(self, host: Host) -> None:
        self._snapshots.pop(host, None)

    def _on_removed(self, host: Host) -> None:
        self._drop_snapshot(host)
        self._on_came_up(host)
        self._offers.pop(host, None)

    def _close(self, host: Host, pane: str, decision: Decision | None = None) -> None:
        if plan := self._offers.get(host, {}).pop(pane, None):
            self.context.events.emit(
                PlanClosed(type="plan_closed", time=time.time(), id=plan["id"], pane=pane, decision=decision)
            )
