"""Routes the requests about messages and the composer, and builds the parts that carry them out."""

import asyncio
import contextlib
from collections.abc import Iterable, Sequence
from typing import Any

from agentwire_tui.base.errors import Refused
from agentwire_tui.delivery.message import FINISHED
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.messages.addressing import Addressing
from agentwire_tui.features.hosts.hub.messages.changes import OutboxChanges
from agentwire_tui.features.hosts.hub.messages.hand_over import HandOvers
from agentwire_tui.features.hosts.hub.messages.host_queues import HostQueues
from agentwire_tui.features.hosts.hub.messages.outbox import Outbox
from agentwire_tui.features.hosts.hub.messages.sending import Sender
from agentwire_tui.features.hosts.hub.routing import FIRST_ATTEMPT_SECONDS
from agentwire_tui.features.hosts.hub.targets import Next, by_target
from agentwire_tui.protocol.control import GetStatus, StatusReply
from agentwire_tui.protocol.events import Delivery, Event
from agentwire_tui.protocol.host_names import split_host
from agentwire_tui.protocol.queue import (
    CancelMessage,
    EditMessage,
    ForceMessage,
    HoldForEdit,
    ListQueue,
    MessageReply,
    MoveMessage,
    QueueReply,
    RetryMessage,
    SendMessage,
)
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer
from agentwire_tui.tmux.listing import PaneName

_CHANGES: tuple[Any, ...] = (CancelMessage, RetryMessage, ForceMessage, EditMessage, MoveMessage)


class FarMessages(Feature):
    """A far pane's message is first in the outbox here, and then in its host's queue, under one id."""

    def __init__(self, context: EngineContext, hosts: Hosts, addressing: Addressing) -> None:
        super().__init__(context)
        self._hosts = hosts
        self.outbox = outbox = Outbox(context)
        self.queues = queues = HostQueues(context, hosts, outbox)
        self.hand_overs = HandOvers(context, hosts, addressing, outbox, queues)
        self._sender = Sender(context, addressing, outbox, queues, self.hand_overs)
        self._changes = OutboxChanges(context, hosts, outbox)
        self._editing_on: dict[Peer, Host] = {}
        self._reviewed = asyncio.Event()
        queues.review_ended.subscribe(lambda host: self._reviewed.set())

    @property
    def keeps_engine(self) -> bool:
        return bool(self.outbox.unfinished)

    def add_requests(self, router: Router) -> None:
        router.wrap(SendMessage, by_target(self._hosts, self._send))
        router.wrap(ListQueue, self._list_queue)
        for kind in _CHANGES:
            router.wrap(kind, self._change)
        router.wrap(HoldForEdit, self._hold_for_edit)
        router.wrap(GetStatus, self._get_status)

    async def start(self) -> None:
        await asyncio.gather(self.outbox.table.load(), self.queues.load())
        for queued in list(self.outbox.table.by_id.values()):
            host = self._hosts.owner_of(queued.pane)[0]
            if self.queues.get(queued.message.id):  # the engine was killed just after the host had taken it
                self.outbox.take_out(queued)
            elif host and (pane := host.panes.get(queued.pane)) and pane.get("recording") == queued.recording:
                queued.naming = PaneName(pane["name"], (pane["name"],))
        self._give_up_on_removed()
        self.context.events.emitted.subscribe(self._on_event)
        self.hand_overs.start()
        if self.outbox.table.by_id or self.outbox.table.needs_saving:
            await self.outbox.save()
        if self.keeps_engine:
            self._hosts.connect()

    def initial_events(self) -> Iterable[Event]:
        return self._unfinished()

    def awaited_message(self, id: str) -> Delivery | None:
        known = self._sender.event_of(id)
        if known is None and self._hosts.owner_of(id)[0]:
            self.queues.expect(id)
        return known if known and known["status"] in FINISHED else None

    def client_left(self, peer: Peer) -> None:
        self._editing_on.pop(peer, None)
        if self.outbox.being_edited.pop(peer, None):
            self.hand_overs.wake()

    async def forget(self, recordings: Sequence[str] | None) -> None:
        def is_meant(delivery: Delivery) -> bool:
            return recordings is None or any(each.endswith(f"/{delivery['pane']}") for each in recordings)

        here = [q for q in self.outbox.table.finished if recordings is None or q.recording in recordings]
        texts = [each["text"] for each in (*self.queues.forget(is_meant), *(q.event() for q in here))]
        if here:
            await self.outbox.drop(*here)
        if far := [each for each in recordings or () if "@" in each]:
            await self.context.store.forget_history(far, texts)

    async def look_up(self, id: str, peer: Peer) -> Delivery | None:
        if self._sender.event_of(id) is None:
            await self._wait_for_reviews(peer)
        return self._sender.event_of(id)

    def _on_event(self, event: Event) -> None:
        if event["type"] == "host" and event["removed"]:
            self._give_up_on_removed()

    def _give_up_on_removed(self) -> None:
        """A host whose settings have only changed keeps its messages, which name its tmux server."""
        for name in set(self.queues.host_names) - set(self.config.settings.hosts):
            self.queues.give_up(name, f"{name} has left the config, and may still deliver it")

    def _unfinished(self) -> list[Delivery]:
        waiting = [*self.queues.unfinished(), *self.outbox.events(finished=False)]
        return sorted(waiting, key=lambda each: each["pane"])

    async def _wait_for_reviews(self, peer: Peer) -> None:
        """Gives the hosts a moment to list their queues, for a command that has just opened the links."""
        await self._hosts.wait_until_tried(peer, FIRST_ATTEMPT_SECONDS)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(FIRST_ATTEMPT_SECONDS):
                while any(host.is_up and host not in self.queues.reviewed for host in self._hosts):
                    self._reviewed.clear()
                    await self._reviewed.wait()

    async def _get_status(self, request: GetStatus, peer: Peer, near: Next) -> StatusReply:
        status: StatusReply = await near(request)
        status["queued"] += len(self._unfinished())
        return status

    async def _send(self, host: Host, request: SendMessage, peer: Peer) -> MessageReply:
        return {"delivery": await self._sender.send(host, request)}

    async def _list_queue(self, request: ListQueue, peer: Peer, near: Next) -> QueueReply:
        await self._wait_for_reviews(peer)
        ours: list[Delivery] = (await near(request))["deliveries"]
        finished = [each for each in ours if each["status"] in FINISHED]
        waiting = ours[len(finished) :] + self._unfinished()
        finished += [*self.queues.finished(), *self.outbox.events(finished=True)]
        return {"deliveries": sorted(finished, key=lambda each: each["time"]) + waiting}

    async def _change(self, request: Any, peer: Peer, near: Next) -> MessageReply:
        if queued := self.outbox.table.by_id.get(request.id):
            await self._changes.apply(request, queued)
            self.hand_overs.wake()
            return {"delivery": queued.event()}
        host, id = self._hosts.owner_of(request.id)
        if host is None:
            if self.queues.get(request.id):
                raise Refused(f"{split_host(request.id)[1]} has left the config")
            return await near(request)  # type: ignore[no-any-return]
        self._hosts.connect()
        return await host.forward(request.replace(id=id), peer)  # type: ignore[no-any-return]

    async def _hold_for_edit(self, request: HoldForEdit, peer: Peer, near: Next) -> None:
        host, id = self._hosts.owner_of(request.id or "")
        if queued := self.outbox.table.by_id.get(request.id or ""):
            self._changes.check_is_here(queued)
        if (before := self._editing_on.get(peer)) and (queued or before is not host):
            self.context.tasks.spawn(before.forward_if_possible(HoldForEdit(), peer))
        self.client_left(peer)
        if queued:
            self.outbox.being_edited[peer] = queued
        await near(HoldForEdit() if host else request)
        if host and not queued:
            self._editing_on[peer] = host
            await host.forward(HoldForEdit(id=id), peer)
