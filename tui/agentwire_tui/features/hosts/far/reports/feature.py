"""Puts each hit, turn, feed entry and keystroke of this engine into the queue of each hub."""

import asyncio
import math
import os
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.features.hosts.far.hubs import Hubs
from agentwire_tui.features.hosts.far.known_hubs import KnownHub, KnownHubs
from agentwire_tui.features.hosts.far.linked_hub import LinkedHub
from agentwire_tui.features.hosts.far.reports.attention import AttentionLeftToHubs
from agentwire_tui.features.hosts.far.reports.report_queue import KeptReport, ReportQueue
from agentwire_tui.features.hosts.far.reports.stored_queue import StoredQueue
from agentwire_tui.protocol.events import Event, Hit, Warned
from agentwire_tui.protocol.host_names import split_host
from agentwire_tui.protocol.link import LONGEST_LINK_MESSAGE
from agentwire_tui.protocol.link_reports import (
    AcknowledgeReports,
    FollowReply,
    FollowReports,
    is_reported_warning,
)
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer
from agentwire_tui.store.hits import clipped

_KILLED = "hits and turns from the last moment before its engine was killed may be missing here"
_ENDLESS_FLOOD_SECONDS = 60.0  # drops are told of when the hub has caught up, or else after this long
_PANE_EVENTS = frozenset({"turn", "feed_entry", "keystroke", "warning"})


class _Follower(NamedTuple):
    """A link that does not lead. What it misses while it is down is not kept."""

    hub: str
    queue: ReportQueue


class ReportSender(Feature):
    """Numbers the reports, and answers the hubs' requests for them."""

    def __init__(
        self, context: EngineContext, hubs: Hubs, known_hubs: KnownHubs, attention: AttentionLeftToHubs
    ) -> None:
        super().__init__(context)
        self._hubs, self._known_hubs, self._attention = hubs, known_hubs, attention
        self._queues: dict[str, StoredQueue] = {}  # by hub
        self._leaders: dict[str, LinkedHub | None] = {}
        self._followers: dict[Peer, _Follower] = {}
        self._dropping_since: dict[ReportQueue, float] = {}
        self._run, self._last_number = os.urandom(6).hex(), 0
        known_hubs.changed.subscribe(self._on_hub_changed)
        known_hubs.forgotten.subscribe(self._on_hub_forgotten)
        hubs.unlinked.subscribe(lambda link: self._detach(link.peer))
        # Before any feature's `start`, so that an event is numbered before those that it causes.
        context.events.emitted.subscribe(self._on_event)
        context.hits.firing.subscribe(self._on_hit)

    def add_requests(self, router: Router) -> None:
        router.add_with_peer(FollowReports, self._follow_reports)
        router.add_with_peer(AcknowledgeReports, self._acknowledge)

    async def start(self) -> None:
        for hub in self._known_hubs:
            await self._queue_of(hub).load()
        self._last_number = max((kept.number for queue in self._queues.values() for kept in queue), default=0)
        for hub in self._known_hubs:
            if self._queues[hub.id].was_killed:
                self._warn(self._queues[hub.id], _KILLED)
            self._on_hub_changed(hub)

    async def forget(self, recordings: Sequence[str] | None) -> None:
        for follower in self._followers.values():
            follower.queue.erase(recordings)
        await asyncio.gather(*(queue.erase_stored(recordings) for queue in self._queues.values()))

    async def close(self) -> None:
        await asyncio.gather(*(queue.close() for queue in self._queues.values()))

    async def _follow_reports(self, request: FollowReports, peer: Peer) -> FollowReply:
        link = self._hubs.hub_of(peer)
        self._detach(link.peer)
        queue: ReportQueue
        if self._leaders.get(request.hub) is link:
            queue = self._queues[request.hub]
        else:
            queue = ReportQueue()
            self._followers[link.peer] = _Follower(request.hub, queue)
        self._warn_of_drops(queue, is_due=True)
        waiting = len(queue.waiting)
        queue.attach(link.peer, request.stream)
        return {"waiting": waiting}

    async def _acknowledge(self, request: AcknowledgeReports, peer: Peer) -> None:
        for _, queue in self._all():
            if queue.peer is self._hubs.hub_of(peer).peer:
                queue.acknowledge(request)
                self._warn_of_drops(queue, is_due=not queue.waiting)

    def _all(self) -> list[tuple[str, ReportQueue]]:
        return [*self._queues.items(), *self._followers.values()]

    def _queue_of(self, hub: KnownHub) -> StoredQueue:
        if hub.id not in self._queues:
            self._queues[hub.id] = StoredQueue(hub.id, self.context.store, self.context.tasks)
        return self._queues[hub.id]

    def _on_hub_changed(self, hub: KnownHub) -> None:
        queue = self._queue_of(hub)
        if hub.tenure != "link":
            queue.start_storing()
        if hub.link is None:
            queue.late_until = math.inf
        elif hub.link is not self._leaders.get(hub.id):
            queue.detach()
            queue.late_until = self._last_number
        self._leaders[hub.id] = hub.link

    def _on_hub_forgotten(self, hub: KnownHub) -> None:
        self._leaders.pop(hub.id, None)
        if queue := self._queues.pop(hub.id, None):
            self._dropping_since.pop(queue, None)
            self.context.tasks.spawn(queue.delete())

    def _detach(self, peer: Peer) -> None:
        if follower := self._followers.pop(peer, None):
            self._dropping_since.pop(follower.queue, None)
        for queue in self._queues.values():
            if queue.peer is peer:
                queue.detach()

    def _on_hit(self, hit: Hit, may_store: bool) -> None:
        if self._queues or self._followers:
            pane = self.context.panes.by_id.get(hit["pane"])
            extra = {"found_at_start": True} if pane and pane.output.catching_up else {}
            self._report(hit, hit["recording"], may_store, extra)

    def _on_event(self, event: Event) -> None:
        if not (self._queues or self._followers):
            return
        if event["type"] == "forgot":
            ours = event["recordings"] and [name for name in event["recordings"] if "@" not in name]
            if ours != []:
                self._report({**event, "recordings": ours}, "", may_store=True, extra={})
        elif event["type"] in _PANE_EVENTS:
            self._on_pane_event(event)

    def _on_pane_event(self, event: Mapping[str, Any]) -> None:
        if self._is_of_further_host(event) or (event["type"] == "warning" and not is_reported_warning(event)):
            return
        pane = self.context.panes.by_id.get(event["pane"]) if event.get("watched", True) else None
        recording = pane.output.recording if pane else event.get("recording", "")
        call = self._attention.take_turn(pane) if pane and event["type"] == "turn" else None
        self._report(event, recording, self._records(pane), {"call": call} if call else {})

    def _is_of_further_host(self, event: Mapping[str, Any]) -> bool:
        if event["pane"]:
            return "@" in event["pane"]
        return split_host(event.get("label", ""))[1] in self.config.settings.hosts

    def _records(self, pane: WatchedPane | None) -> bool:
        config = self.context.active_config
        return config.records(pane.listed) if pane else config.settings.recording.enabled

    def _report(self, event: Any, recording: str, may_store: bool, extra: Mapping[str, object]) -> None:
        fields = {**self._new_fields(recording, may_store), **extra}
        for hub, queue in self._all():
            shown = event
            for adapt in self._known_hubs.report_filters if event["type"] != "forgot" else ():
                shown = shown and adapt(hub, shown)
            if shown:
                report = KeptReport.of({**fields, "event": shown})
                if len(report.line) > LONGEST_LINK_MESSAGE // 2 and report.kind == "hit":
                    report = KeptReport.of({**fields, "event": clipped(shown)})
                queue.add(report)

    def _new_fields(self, recording: str, may_store: bool) -> dict[str, object]:
        self._last_number += 1
        return {
            "run": self._run,
            "number": self._last_number,
            "time": time.time(),
            "recording": recording,
            "may_store": may_store,
        }

    def _warn_of_drops(self, queue: ReportQueue, is_due: bool) -> None:
        if not queue.dropped:
            return
        since = self._dropping_since.setdefault(queue, time.monotonic())
        if is_due or time.monotonic() - since > _ENDLESS_FLOOD_SECONDS:
            count, queue.dropped = queue.dropped, 0
            del self._dropping_since[queue]
            self._warn(
                queue, f"{count} of its hits and other reports could not be kept, and are missing here"
            )

    def _warn(self, queue: ReportQueue, message: str) -> None:
        warning = Warned(type="warning", time=time.time(), message=message, pane=None, trigger=None)
        queue.add(KeptReport.of({**self._new_fields("", may_store=True), "event": warning}))
