"""The requests that add to a queue, change it or ask about it."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import cast, get_args

from agentwire_tui.base.errors import Refused
from agentwire_tui.delivery.message import HIDDEN, DeliveryVerdict, Message, MessageRejected, checked_text
from agentwire_tui.engine.fields import field, optional_text
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.panes.registry import PaneRegistry
from agentwire_tui.engine.queues.message_table import QueuedMessage
from agentwire_tui.engine.queues.service import DeliveryService
from agentwire_tui.protocol.events import Forecast, When
from agentwire_tui.protocol.server import Peer
from agentwire_tui.protocol.wire import LARGEST_PRIORITY, Json, encode
from agentwire_tui.store.store import Store
from agentwire_tui.text.controls import without_controls

_LONGEST_DRAFT = 256 << 10
_LONGEST_SOURCE = 100
_MOST_FORECASTS = 200


class QueueRequests:
    def __init__(
        self,
        delivery: DeliveryService,
        panes: PaneRegistry,
        store: Store,
        target: Callable[[Json], Awaitable[WatchedPane]],
    ) -> None:
        self._delivery, self._panes, self._store, self._target = delivery, panes, store, target
        self._in_order = asyncio.Lock()  # requests run side by side, and messages must keep their order

    async def _on_send(self, peer: Peer, request: Json) -> Json:
        message = Message(
            checked_text(field(request, "text", str)),
            _priority(request, 0),
            _when(request, "idle"),
            source=without_controls(field(request, "source", str, "user"))[:_LONGEST_SOURCE],
            forced=field(request, "force", bool, False),
        )
        remember = field(request, "remember", bool, False)
        async with self._in_order:
            pane = await self._target(request)
            if optional_text(request, "server") not in (None, pane.server):
                raise Refused(f"tmux has restarted, and {pane.id} is another pane now")
            await self._delivery.address(message, pane)
            queued = await self._delivery.accept(message, pane)
        if remember and not message.secret:
            await self._store.remember(message.shown_text, queued.recording)
        return {"delivery": queued.event()}

    async def _on_queue(self, peer: Peer, request: Json) -> Json:
        messages = self._delivery.messages
        return {"deliveries": [queued.event() for queued in (*messages.finished, *messages.unfinished)]}

    async def _on_cancel(self, peer: Peer, request: Json) -> Json:
        queued = self._waiting(request, may_be_typed=True)
        reason = "its text is still in the input box" if queued.message.typed else "cancelled by the user"
        queued.message.verdict = DeliveryVerdict("cancelled", reason)
        return await self._saved(queued)

    async def _on_retry(self, peer: Peer, request: Json) -> Json:
        await self._panes.refresh()
        queued = self._parcel(request)
        if (status := queued.message.verdict.status) not in ("unconfirmed", "failed", "cancelled"):
            raise Refused(f"message {queued.message.id} is {status}, so there is nothing to retry")
        await self._delivery.retry(queued)
        return {"delivery": queued.event()}

    async def _on_force(self, peer: Peer, request: Json) -> Json:
        queued = self._waiting(request)
        message = queued.message
        if not message.verdict.forceable:
            raise Refused(
                f"message {message.id} cannot be forced: {message.verdict.reason or 'it is not held'}"
            )
        message.forced, message.verdict = True, DeliveryVerdict("queued", "forced")
        return await self._saved(queued)

    async def _on_edit(self, peer: Peer, request: Json) -> Json:
        queued, text = self._waiting(request), optional_text(request, "text")
        message = queued.message
        text = message.text if text in (None, message.shown_text) else checked_text(text or "")
        if text != message.text and message.text != message.shown_text and HIDDEN in text:
            raise Refused(f"{HIDDEN} stands for a secret that is not shown; write it again, or take that out")
        priority, when = _priority(request, message.priority), _when(request, message.when)
        self._delivery.check_room(len(text) - len(message.text))
        if text != message.text:
            message.forced, message.stage = False, "new"
        message.text, message.priority, message.when = text, priority, when
        return await self._saved(queued)

    async def _on_hold_for_edit(self, peer: Peer, request: Json) -> None:
        self._delivery.hold_for_edit(peer, None if request.get("id") is None else self._waiting(request))

    async def _on_move(self, peer: Peer, request: Json) -> Json:
        queued = self._waiting(request)
        if (step := field(request, "step", int)) not in (1, -1):
            raise Refused("`step` must be 1 or -1")
        await self._delivery.move(queued, step)
        return {"delivery": queued.event()}

    async def _on_forecast(self, peer: Peer, request: Json) -> Json:
        targets, when = field(request, "targets", list), _when(request, "idle")
        if len(targets) > _MOST_FORECASTS or not all(isinstance(target, str) for target in targets):
            raise Refused(f"`targets` must be a list of at most {_MOST_FORECASTS} names")
        text = without_controls(field(request, "text", str, "")).rstrip() or "text"
        priority = _priority(request, 0)
        return {"forecasts": [await self._forecast(t, Message(text, priority, when)) for t in targets]}

    async def _on_composer(self, peer: Peer, request: Json) -> Json:
        draft, history = await self._store.composer()
        return {"draft": draft, "history": history}

    async def _on_save_draft(self, peer: Peer, request: Json) -> None:
        draft = None if request.get("draft") is None else field(request, "draft", dict)
        if draft and len(encode(draft)) > _LONGEST_DRAFT:
            raise Refused(f"a draft may be at most {_LONGEST_DRAFT >> 10} KiB")
        is_secret = draft is not None and await self._is_for_password(draft)
        if not await self._store.save_draft(None if is_secret else draft):
            raise Refused("the store cannot be written, so the draft was not kept")

    async def _is_for_password(self, draft: Json) -> bool:
        targets = draft.get("targets")
        ids = [t.get("pane") for t in targets if isinstance(t, dict)] if isinstance(targets, list) else []
        for pane in list(self._panes.by_id.values()):
            if pane.id in ids and await self._delivery.asks_for_password(pane):
                return True
        return False

    async def _forecast(self, target: str, message: Message) -> Forecast:
        try:
            verdict = await self._delivery.forecast(message, self._panes.addressed_by(target))
        except (Refused, MessageRejected) as error:
            return Forecast(target=target, waits=True, reason=str(error))
        return Forecast(target=target, waits=verdict is not None, reason=verdict.reason if verdict else "")

    async def _saved(self, queued: QueuedMessage) -> Json:
        if not await self._delivery.save(queued):
            raise Refused("the store cannot be written, so the change is lost if the engine stops")
        return {"delivery": queued.event()}

    def _parcel(self, request: Json) -> QueuedMessage:
        id = field(request, "id", str)
        if id not in self._delivery.messages.by_id:
            raise Refused(f"there is no message {id[:40]!r}; `agentwire-tui queue` lists them")
        return self._delivery.messages.by_id[id]

    def _waiting(self, request: Json, may_be_typed: bool = False) -> QueuedMessage:
        queued = self._parcel(request)
        message = queued.message
        if message.finished:
            raise Refused(f"message {message.id} is {message.verdict.status} already")
        if message.verdict.status == "injecting" or (message.typed and not may_be_typed):
            raise Refused(f"message {message.id} is being typed already")
        return queued


def _priority(request: Json, default: int) -> int:
    priority = field(request, "priority", int, default)
    if abs(priority) > LARGEST_PRIORITY:
        raise Refused(f"`priority` must be between -{LARGEST_PRIORITY} and {LARGEST_PRIORITY}")
    return priority


def _when(request: Json, default: When) -> When:
    when = field(request, "when", str, default)
    if when not in get_args(When):
        raise Refused(f"`when` must be one of {', '.join(get_args(When))}")
    return cast(When, when)
