"""Cancels, edits, moves and retries a message that is in the outbox."""

from typing import Any

from agentwire_tui.base.errors import Refused
from agentwire_tui.delivery.message import AutomaticTypingOff, DeliveryVerdict
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.queues.message_table import QueuedMessage
from agentwire_tui.engine.queues.request_fields import apply_edit, checked_step
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.messages.outbox import Outbox, Progress
from agentwire_tui.protocol.host_names import split_host
from agentwire_tui.protocol.queue import CancelMessage, EditMessage, MoveMessage, RetryMessage


class OutboxChanges:
    """A message can be changed here only while it surely has not left."""

    def __init__(self, context: EngineContext, hosts: Hosts, outbox: Outbox) -> None:
        self._context, self._hosts, self._outbox = context, hosts, outbox

    async def apply(self, request: Any, queued: QueuedMessage) -> None:
        message, outbox = queued.message, self._outbox
        if isinstance(request, RetryMessage):
            self._queue_again(queued)
        else:
            self.check_is_here(queued)
        if isinstance(request, MoveMessage):
            await outbox.move(queued, checked_step(request.step))
            return
        if isinstance(request, CancelMessage):
            message.verdict = DeliveryVerdict("cancelled", "cancelled by the user")
        elif isinstance(request, EditMessage):
            apply_edit(message, request, outbox.check_room)
        elif not isinstance(request, RetryMessage):
            raise Refused(
                f"message {message.id} cannot be forced: {message.verdict.reason or 'it is not held'}"
            )
        if not await outbox.save(queued):
            raise Refused("the store cannot be written, so the change is lost if the engine stops")

    def check_is_here(self, queued: QueuedMessage) -> None:
        message, host = queued.message, split_host(queued.pane)[1]
        if message.finished:
            raise Refused(f"message {message.id} is {message.verdict.status} already")
        if self._outbox.may_have_left(queued):
            raise Refused(f"message {message.id} may have reached {host}; try again once {host} answers")

    def _queue_again(self, queued: QueuedMessage) -> None:
        message, host = queued.message, self._hosts.owner_of(queued.pane)[0]
        if (status := message.verdict.status) not in ("unconfirmed", "failed", "cancelled"):
            raise Refused(f"message {message.id} is {status}, so there is nothing to retry")
        pane = host.panes.get(queued.pane) if host else None
        if pane is None or pane.get("recording") != queued.recording:
            raise Refused(f"{queued.mention} has gone; send the text to another pane")
        if message.masked:
            raise Refused("it had a secret in it, which was not kept; send the text again")
        if message.is_automatic and (paused := self._context.delivery.typing.reason):
            raise AutomaticTypingOff(f"{paused}; `agentwire-tui typing resume` ends that")
        self._outbox.check_room(len(message.text), queued.recording)
        self._outbox.progress[message.id] = Progress(self._outbox.progress[message.id].attempt + 1)
        message.verdict, message.forced = DeliveryVerdict("queued"), False
        message.job = None  # a retry may be for a new run of the same agent, program or shell
        self._hosts.connect()
