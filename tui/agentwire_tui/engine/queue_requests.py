"""Answers the requests that add to a queue, change it or ask about it."""

import asyncio

from agentwire_tui.base.errors import Refused
from agentwire_tui.delivery.message import DeliveryVerdict, Message, MessageRejected
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.queues.message_table import QueuedMessage
from agentwire_tui.engine.queues.request_fields import (
    apply_edit,
    checked_priority,
    checked_step,
    name_sender,
    new_message,
    panes_of_draft,
)
from agentwire_tui.protocol.queue import (
    CancelMessage,
    ComposerReply,
    EditMessage,
    ForceMessage,
    Forecast,
    ForecastDelivery,
    ForecastReply,
    GetComposer,
    HoldForEdit,
    ListQueue,
    MessageReply,
    MoveMessage,
    QueueReply,
    RetryMessage,
    SaveDraft,
    SendMessage,
)
from agentwire_tui.protocol.router import Router
from agentwire_tui.protocol.server import Peer
from agentwire_tui.protocol.wire import Json, encode
from agentwire_tui.text.controls import without_controls

_LONGEST_DRAFT = 256 << 10
_MOST_FORECASTS = 200


class QueueRequests:
    def __init__(self, context: EngineContext) -> None:
        self._context = context
        self._delivery, self._panes, self._store = context.delivery, context.panes, context.store
        self._in_order = asyncio.Lock()  # requests run side by side, and messages must keep their order

    def add_requests(self, router: Router) -> None:
        router.add(SendMessage, self._send_message)
        router.add(ListQueue, self._list_queue)
        router.add(CancelMessage, self._cancel_message)
        router.add(RetryMessage, self._retry_message)
        router.add(ForceMessage, self._force_message)
        router.add(EditMessage, self._edit_message)
        router.add_with_peer(HoldForEdit, self._hold_for_edit)
        router.add(MoveMessage, self._move_message)
        router.add(ForecastDelivery, self._forecast_delivery)
        router.add(GetComposer, self._get_composer)
        router.add(SaveDraft, self._save_draft)

    async def _send_message(self, request: SendMessage) -> MessageReply:
        message = new_message(request)
        async with self._in_order:
            if known := self._delivery.messages.by_id.get(message.id):
                return {"delivery": known.event()}
            pane = await self._context.find_pane(request.target)
            if request.server not in (None, pane.server):
                raise Refused(f"tmux has restarted, and {pane.id} is another pane now")
            await self._delivery.address(message, pane)
            sender = name_sender(message, request, self._panes.by_id)
            if request.for_reply and not message.agent:
                raise Refused(f"{pane.listed.mention} runs no agent, so no reply would come; use `send`")
            if request.for_password and not message.secret:
                raise Refused(f"the password prompt in {pane.listed.mention} has just gone")
            if request.for_reply and sender is pane:
                raise Refused(
                    f"{pane.listed.mention} is this command's own pane, so it would wait for itself"
                )
            queued = await self._delivery.accept(message, pane)
        if request.remember and not message.secret:
            await self._store.remember(message.shown_text, queued.recording)
        return {"delivery": queued.event()}

    async def _list_queue(self, request: ListQueue) -> QueueReply:
        messages = self._delivery.messages
        return {"deliveries": [queued.event() for queued in (*messages.finished, *messages.unfinished)]}

    async def _cancel_message(self, request: CancelMessage) -> MessageReply:
        queued = self._waiting(request.id, may_be_typed=True)
        reason = "its text is still in the input box" if queued.message.typed else "cancelled by the user"
        queued.message.verdict = DeliveryVerdict("cancelled", reason)
        return await self._saved(queued)

    async def _retry_message(self, request: RetryMessage) -> MessageReply:
        await self._panes.refresh()
        queued = self._message(request.id)
        if (status := queued.message.verdict.status) not in ("unconfirmed", "failed", "cancelled"):
            raise Refused(f"message {queued.message.id} is {status}, so there is nothing to retry")
        await self._delivery.retry(queued)
        return {"delivery": queued.event()}

    async def _force_message(self, request: ForceMessage) -> MessageReply:
        queued = self._waiting(request.id)
        message = queued.message
        if not message.verdict.forceable:
            raise Refused(
                f"message {message.id} cannot be forced: {message.verdict.reason or 'it is not held'}"
            )
        message.forced, message.verdict = True, DeliveryVerdict("queued", "forced")
        return await self._saved(queued)

    async def _edit_message(self, request: EditMessage) -> MessageReply:
        queued = self._waiting(request.id)
        apply_edit(queued.message, request, self._delivery.check_room)
        return await self._saved(queued)

    async def _hold_for_edit(self, request: HoldForEdit, peer: Peer) -> None:
        self._delivery.hold_for_edit(peer, None if request.id is None else self._waiting(request.id))

    async def _move_message(self, request: MoveMessage) -> MessageReply:
        queued = self._waiting(request.id)
        await self._delivery.move(queued, checked_step(request.step))
        return {"delivery": queued.event()}

    async def _forecast_delivery(self, request: ForecastDelivery) -> ForecastReply:
        targets, when = request.targets, request.when
        if len(targets) > _MOST_FORECASTS or not all(isinstance(target, str) for target in targets):
            raise Refused(f"`targets` must be a list of at most {_MOST_FORECASTS} names")
        text = without_controls(request.text).rstrip() or "text"
        priority = checked_priority(request.priority)
        return {
            "forecasts": [
                await self._forecast(t, Message(text, priority, when, by_hand=request.by_hand))
                for t in targets
            ]
        }

    async def _get_composer(self, request: GetComposer) -> ComposerReply:
        draft, history = await self._store.composer()
        return {"draft": draft, "history": history}

    async def _save_draft(self, request: SaveDraft) -> None:
        draft = request.draft
        if draft and len(encode(draft)) > _LONGEST_DRAFT:
            raise Refused(f"a draft may be at most {_LONGEST_DRAFT >> 10} KiB")
        is_secret = draft is not None and await self._is_for_password(draft)
        if not await self._store.save_draft(None if is_secret else draft):
            raise Refused("the store cannot be written, so the draft was not kept")

    async def _is_for_password(self, draft: Json) -> bool:
        ids = panes_of_draft(draft)
        for pane in list(self._panes.by_id.values()):
            if pane.id in ids and await self._delivery.asks_for_password(pane):
                return True
        return False

    async def _forecast(self, target: str, message: Message) -> Forecast:
        try:
            verdict = await self._delivery.forecast(message, self._panes.addressed_by(target))
        except (Refused, MessageRejected) as error:
            return Forecast(target=target, waits=True, reason=str(error))
        forecast = Forecast(
            target=target, waits=verdict is not None, reason=verdict.reason if verdict else ""
        )
        return {**forecast, "secret": True} if message.secret else forecast

    async def _saved(self, queued: QueuedMessage) -> MessageReply:
        if not await self._delivery.save(queued):
            raise Refused("the store cannot be written, so the change is lost if the engine stops")
        return {"delivery": queued.event()}

    def _message(self, id: str) -> QueuedMessage:
        if id not in self._delivery.messages.by_id:
            raise Refused(f"there is no message {id[:40]!r}; `agentwire-tui queue` lists them")
        return self._delivery.messages.by_id[id]

    def _waiting(self, id: str, may_be_typed: bool = False) -> QueuedMessage:
        queued = self._message(id)
        message = queued.message
        if message.finished:
            raise Refused(f"message {message.id} is {message.verdict.status} already")
        if message.verdict.status == "injecting" or (message.typed and not may_be_typed):
            raise Refused(f"message {message.id} is being typed already")
        return queued
