"""Queues each message that a hub hands over: once, and only for the addressee that the hub has fixed."""

import asyncio
import time
from typing import get_type_hints

from agentwire_tui.base.errors import Refused
from agentwire_tui.delivery import addressee
from agentwire_tui.delivery.message import AutomaticTypingOff, Message, MessageRejected
from agentwire_tui.delivery.snapshot import TerminalSnapshot
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.feature import Feature
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.queues.request_fields import new_message
from agentwire_tui.features.hosts.addressees import is_asking, tie
from agentwire_tui.features.hosts.far.hubs import Hubs
from agentwire_tui.features.hosts.far.linked_hub import LinkedHub
from agentwire_tui.features.hosts.far.messages.receipts import HandOverReceipts
from agentwire_tui.protocol.events import DeliveryStatus, Event
from agentwire_tui.protocol.link_messages import (
    Addressee,
    Fate,
    HandedOver,
    HandOver,
    QueueReview,
    ReviewQueue,
)
from agentwire_tui.protocol.queue import SendMessage
from agentwire_tui.protocol.router import Router

_ADDRESSEE_FIELDS = get_type_hints(Addressee)


class MessageIntake(Feature):
    def __init__(self, context: EngineContext, hubs: Hubs) -> None:
        super().__init__(context)
        self._messages = context.delivery.messages
        self._receipts = HandOverReceipts(context.store)
        self._one_at_a_time = asyncio.Lock()  # a repeat may come while an ended link's request is under way
        hubs.linked.subscribe(self._on_linked)

    def add_requests(self, router: Router) -> None:
        router.add(HandOver, self._hand_over)
        router.add(ReviewQueue, self._review_queue)

    async def start(self) -> None:
        await self._receipts.load()
        for queued in self._messages.by_id.values():
            self._receipts.follow(queued.event())
        self.context.events.emitted.subscribe(self._on_event)

    def _on_linked(self, hub: LinkedHub) -> None:
        self._receipts.begin()

    def _on_event(self, event: Event) -> None:
        if event["type"] == "delivery":
            self._receipts.follow(event)

    async def _review_queue(self, request: ReviewQueue) -> QueueReview:
        missing = [id for id in map(str, request.ids) if id not in self._messages.by_id]
        return QueueReview(
            deliveries=[queued.event() for queued in (*self._messages.finished, *self._messages.unfinished)],
            fates=[(id, fate) for id in missing if (fate := self._receipts.fate_of(id))],
            clock=time.time(),
        )

    async def _hand_over(self, request: HandOver) -> HandedOver:
        message = _message_in(request)
        async with self._one_at_a_time:
            if queued := self._messages.by_id.get(request.id):
                return HandedOver(delivery=queued.event(), fate=None)
            if fate := self._receipts.fate_of(request.id, request.attempt, request.sent_after):
                return HandedOver(delivery=None, fate=fate)
            try:
                return await self._queue(message, request)
            except AutomaticTypingOff as error:
                return _not_queued("cancelled", str(error))
            except MessageRejected as error:
                return _not_queued("held", str(error))

    async def _queue(self, message: Message, request: HandOver) -> HandedOver:
        panes, delivery = self.context.panes, self.context.delivery
        if request.is_late:
            await panes.refresh()
        if (pane := panes.by_recording(request.recording)) is None:
            has_restarted = not request.recording.startswith(f"{panes.listing.server}/")
            return _not_queued(
                "failed", "the pane has gone" + (" with its tmux server" if has_restarted else "")
            )
        if pane.listed.dead:
            return _not_queued("failed", f"the program in {pane.listed.mention} has gone")
        if request.is_late and not is_asking(request.addressee):
            now = Message("")
            if change := _what_has_changed(message, now, await delivery.address(now, pane), pane):
                return _not_queued("failed", f"{change}; nothing was sent")
        self._receipts.expect(message.id, request.attempt)
        return HandedOver(delivery=(await delivery.accept(message, pane)).event(), fate=None)


def _message_in(request: HandOver) -> Message:
    fields = {name: getattr(request, name) for name in ("id", "text", "priority", "when", "force", "by_hand")}
    message = new_message(SendMessage(source=request.source, **fields))
    message.created = min(request.created, time.time())
    for name, kind in _ADDRESSEE_FIELDS.items():
        if name not in request.addressee or not isinstance(request.addressee.get(name), kind):
            raise Refused(f"in `addressee`, `{name}` is missing or of the wrong kind")
    tie(message, request.addressee)
    return message


def _what_has_changed(message: Message, now: Message, snapshot: TerminalSnapshot, pane: WatchedPane) -> str:
    """Says why a message that has waited would not reach its addressee. `now` is addressed to what is there.

    The queue has watched none of that time, so it cannot count on a suspended program to come back.
    """
    name = pane.listed.mention
    is_same_job = addressee.is_same_job(message, snapshot)
    if message.agent:
        if now.agent == message.agent and is_same_job:
            return ""
        again = ", and has been started again" if now.agent == message.agent else ""
        return f"{message.agent} has gone from {name} since the message was queued{again}"
    if addressee.has_left(message, snapshot) and not addressee.is_off_its_prompt(message, snapshot):
        return f"{message.program} has gone from {name} since the message was queued"
    if addressee.shell_is_replaced(message, snapshot):
        return f"it was for the shell in {name}, where {now.agent or snapshot.command} is running now"
    if not (message.program or message.shell or is_same_job):
        return f"{name} runs another program now"
    addressee.update_addressee(message, snapshot)
    if message.question is not None or message.secret:
        return f"{name} has asked a question since the message was queued, and would take it for the answer"
    return ""


def _not_queued(status: DeliveryStatus, reason: str) -> HandedOver:
    return HandedOver(delivery=None, fate=Fate(status=status, reason=reason))
