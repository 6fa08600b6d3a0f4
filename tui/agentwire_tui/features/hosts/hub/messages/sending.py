"""Carries out `send` for a far pane: fixes the addressee, stores the message, and gives the host a moment."""

import asyncio
from collections import defaultdict

from agentwire_tui.base.errors import OutcomeUnknown, Refused
from agentwire_tui.delivery.message import HIDDEN, AutomaticTypingOff, Message
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.queues.message_table import QueuedMessage
from agentwire_tui.engine.queues.request_fields import name_sender, new_message
from agentwire_tui.features.hosts.addressees import is_asking, tie
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.link.requests import ReplyLost
from agentwire_tui.features.hosts.hub.messages.addressing import Addressing
from agentwire_tui.features.hosts.hub.messages.hand_over import HandOvers, hand_over_request
from agentwire_tui.features.hosts.hub.messages.host_queues import HostQueues
from agentwire_tui.features.hosts.hub.messages.outbox import Outbox, Progress
from agentwire_tui.protocol.events import Delivery
from agentwire_tui.protocol.host_names import on_host
from agentwire_tui.protocol.link_messages import Recipient
from agentwire_tui.protocol.queue import SendMessage
from agentwire_tui.tmux.listing import PaneName


class Sender:
    """Every message goes through the outbox, except a text for a program's prompt, which is not stored."""

    def __init__(
        self,
        context: EngineContext,
        addressing: Addressing,
        outbox: Outbox,
        queues: HostQueues,
        hand_overs: HandOvers,
    ) -> None:
        self._context, self._addressing = context, addressing
        self._outbox, self._queues, self._hand_overs = outbox, queues, hand_overs
        self._in_order: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # by host

    async def send(self, host: Host, request: SendMessage) -> Delivery:
        """The request's target lacks the host's name."""
        context, message = self._context, new_message(request)
        message.id = on_host(message.id, host.name)
        name_sender(message, request, context.panes.by_id)
        if message.is_automatic and context.delivery.typing.reason:
            raise AutomaticTypingOff(context.delivery.typing.reason)
        async with self._in_order[host.name]:
            if known := self.event_of(message.id):
                return known
            recipient, is_current = await self._addressing.address(host, request.target)
            queued = _addressed(message, recipient, request)
            if is_asking(recipient["addressee"]):
                delivery = await self._answer_at_once(host, queued)
            else:
                await self._outbox.add(queued)
                delivery = await self._first_try(host, queued, is_current)
        if request.remember and not message.secret and delivery["text"] != HIDDEN:
            await context.store.remember(message.shown_text, queued.recording)
        return delivery

    def event_of(self, id: str) -> Delivery | None:
        queued = self._outbox.table.by_id.get(id)
        return queued.event() if queued else self._queues.get(id)

    async def _first_try(self, host: Host, queued: QueuedMessage, is_current: bool) -> Delivery:
        outbox, message = self._outbox, queued.message
        is_welcome = await self._hand_overs.first_try(host, queued, is_current)
        if taken := self._queues.get(message.id):
            return taken
        if not is_welcome or message.verdict.status in ("failed", "cancelled"):
            await outbox.drop(queued)
            raise Refused(f"{host.name}: {message.verdict.reason}")
        if not (message.finished or message.verdict.reason):
            message.verdict = self._hand_overs.verdict_for(host, queued)
        outbox.unannounced.discard(queued)
        outbox.announce(queued)
        return queued.event()

    async def _answer_at_once(self, host: Host, queued: QueuedMessage) -> Delivery:
        try:
            reply = await host.forward(hand_over_request(host, queued, Progress(), is_late=False))
        except ReplyLost:
            raise OutcomeUnknown(
                f"the link to {host.name} has ended, so it is unknown whether the prompt in {queued.mention} "
                "got the text; it is not sent again"
            ) from None
        if reply["delivery"] is None:
            raise Refused(f"{host.name}: {reply['fate']['reason'] if reply['fate'] else 'it was not queued'}")
        self._queues.take_reply(host, reply["delivery"])
        return reply["delivery"]


def _addressed(message: Message, recipient: Recipient, request: SendMessage) -> QueuedMessage:
    name = recipient["name"]
    if request.server is not None and not recipient["recording"].startswith(f"{request.server}/"):
        raise Refused(f"tmux has restarted, and {recipient['pane']} is another pane now")
    tie(message, recipient["addressee"])
    if request.for_reply and not message.agent:
        raise Refused(f"{name} runs no agent, so no reply would come; use `send`")
    if request.for_password and not message.secret:
        raise Refused(f"the password prompt in {name} has just gone")
    place = (recipient["recording"], recipient["pane"], recipient["session"], recipient["label"])
    return QueuedMessage(message, *place, naming=PaneName(name, (name,)))
