"""Tracks where each message stands. No key is pressed until the status before it is on the disk."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from weakref import WeakSet

from agentwire_tui.base.topic import Topic
from agentwire_tui.delivery.loop_breaker import LoopBreaker
from agentwire_tui.delivery.message import DeliveryVerdict, Message
from agentwire_tui.delivery.queue import MessageQueue
from agentwire_tui.engine.panes.registry import PaneRegistry
from agentwire_tui.engine.panes.services import PaneServices
from agentwire_tui.engine.queues.message_table import MessageTable, QueuedMessage

_EDITED = DeliveryVerdict("queued", "waits until it has been edited")
_BEHIND_EDITED = DeliveryVerdict("queued", "waits behind a message that is being edited")
_POSSIBLE_LOOP = DeliveryVerdict("queued", "waits a moment, to see whether its trigger feeds itself")


class MessageTracker:
    """The state that `DeliveryService` shares with the `PaneQueue` of each pane."""

    def __init__(self, services: PaneServices, panes: PaneRegistry) -> None:
        self._events, self._panes = services.events, panes
        self.messages = MessageTable(services.store)
        self.queues: defaultdict[str, MessageQueue] = defaultdict(MessageQueue)  # by recording
        self.typing_in: set[str] = set()  # the recordings of the panes in which a message is being typed
        self.being_edited: dict[object, QueuedMessage] = {}  # by the client that edits it
        self.withdrawn: WeakSet[Message] = WeakSet()  # automatic messages that a pause has cancelled
        self.loops = LoopBreaker()
        self.closing = False
        self.busy_changed: Topic[[]] = Topic()  # the first message has come, or the last has gone
        self._was_busy = False

    @property
    def waiting(self) -> int:
        return sum(map(len, self.queues.values()))

    def reason_to_wait(self, message: Message) -> DeliveryVerdict | None:
        """Returns why a message must wait whatever its pane shows: an edit, or a trigger that may loop."""
        if message.typed:
            return None
        queued = self.messages.by_id[message.id]
        for edited in self.being_edited.values():
            is_in_this_queue = edited.recording == queued.recording and not edited.message.finished
            if is_in_this_queue and edited.position <= queued.position:
                return _EDITED if edited is queued else _BEHIND_EDITED
        return _POSSIBLE_LOOP if self.loops.is_paused((message.source, queued.origin)) else None

    async def report(self, verdicts: Mapping[Message, DeliveryVerdict], by_typer: bool = False) -> bool:
        """Gives unfinished messages their new statuses, and returns whether those are on the disk.

        A message that is being typed keeps its status, unless it is the typer that reports.
        """
        changed = []
        for message, verdict in verdicts.items():
            may_change = not message.finished and (by_typer or not self._is_being_typed(message))
            if may_change and verdict != message.verdict:
                message.verdict = verdict
                changed.append(self.messages.by_id[message.id])
        return await self.record(changed) if changed else True

    async def record(self, changed: Sequence[QueuedMessage], emit_if_unsaved: bool = True) -> bool:
        """Saves changed messages and emits their events. Returns whether they are on the disk."""
        for queued in changed:
            if pane := self._panes.by_recording(queued.recording):
                queued.session, queued.label = pane.listed.session, pane.listed.label
                queued.naming = pane.listed.naming
            if queued.message.finished:
                self.queues[queued.recording].remove(queued.message)
            self.messages.mark_changed(queued)
        shifted = [
            other.event()
            for recording in {queued.recording for queued in changed}
            for other in self.renumber(recording)
            if other not in changed
        ]
        events = [queued.event() for queued in changed]
        saved = await self.messages.save()
        for event in events:
            if saved or (emit_if_unsaved and event["status"] != "injecting"):
                self._events.emit(event)
        for dashboard in self._events.dashboards:
            if dashboard.is_ready:
                for event in shifted:
                    dashboard.peer.send(event)
        if self._was_busy != bool(self.waiting):
            self._was_busy = not self._was_busy
            self.busy_changed.publish()
        return saved

    def renumber(self, recording: str) -> list[QueuedMessage]:
        """Updates the positions in one queue, and returns the messages whose position has changed."""
        shifted = []
        for position, message in enumerate(self.queues[recording]):
            if (queued := self.messages.by_id[message.id]).position != position:
                queued.position = position
                shifted.append(queued)
        return shifted

    def _is_being_typed(self, message: Message) -> bool:
        recording = self.messages.by_id[message.id].recording
        return recording in self.typing_in and message.verdict.status == "injecting"
