"""Keeps the messages that no host has taken yet, in order and on the disk."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.topic import Topic
from agentwire_tui.delivery.message import DeliveryVerdict
from agentwire_tui.delivery.queue import MOST_WAITING, MessageQueue, QueueFull
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.queues.message_table import MessageTable, QueuedMessage
from agentwire_tui.engine.queues.service import MOST_UNFINISHED, MOST_UNFINISHED_CHARACTERS
from agentwire_tui.protocol.events import Delivery
from agentwire_tui.protocol.host_names import split_host
from agentwire_tui.store.kept_rows import KeptRows
from agentwire_tui.store.messages import JsonRow


@dataclass
class Progress:
    """How far a message has got on its way. The field names are stored."""

    attempt: int = 0  # as in `HandOver`
    sent_after: float | None = None  # while it may have reached its host; as in `HandOver`


class _OutboxRows:
    """Stores each message with its progress, in one commit."""

    def __init__(self, rows: KeptRows, progress: dict[str, Progress]) -> None:
        self._rows, self._progress = rows, progress

    async def deliveries(self) -> list[JsonRow]:
        rows = await self._rows.load()
        self._progress.update({id: Progress(**row.pop("progress")) for id, row in rows.items()})
        return list(rows.values())

    async def save_deliveries(self, changes: Mapping[str, JsonRow | None], drops_secrets: bool) -> bool:
        rows: dict[str, JsonRow | None] = {}
        for id, row in changes.items():
            rows[id] = row and row | {"progress": asdict(self._progress[id])}
            if row is None:
                self._progress.pop(id, None)
        return await self._rows.save(rows, drops_secrets or None in rows.values())


class Outbox:
    """Its messages are like the near queues' own, with `@HOST` on each id and name."""

    def __init__(self, context: EngineContext) -> None:
        self._context = context
        self.progress: dict[str, Progress] = {}
        self.table = MessageTable(_OutboxRows(KeptRows(context.store, "far_message/"), self.progress))
        # Their `send` has yet to reply. If the host takes one at once, nobody hears that it was ever here.
        self.unannounced: set[QueuedMessage] = set()
        self.being_edited: dict[object, QueuedMessage] = {}  # by the client that edits it
        self.changed: Topic[[]] = Topic()
        self.count_ahead: Callable[[str], int] = lambda pane: 0  # the pane's messages in its host's queue
        self._was_busy = False

    @property
    def unfinished(self) -> list[QueuedMessage]:
        """Each pane's messages in order. One that may have left comes first."""
        waiting = (queued for queued in self.table.by_id.values() if not queued.message.finished)
        return sorted(
            waiting,
            key=lambda q: (q.recording, not self.may_have_left(q), q.message.priority, q.message.order),
        )

    def waiting_for(self, host: str) -> list[QueuedMessage]:
        return [queued for queued in self.unfinished if split_host(queued.pane)[1] == host]

    def may_have_left(self, queued: QueuedMessage) -> bool:
        return self.progress.get(queued.message.id, Progress()).sent_after is not None

    def holds(self, queued: QueuedMessage) -> bool:
        return self.table.by_id.get(queued.message.id) is queued and not queued.message.finished

    def events(self, finished: bool) -> list[Delivery]:
        self._renumber()
        chosen = self.table.finished if finished else self.unfinished
        return [queued.event() for queued in chosen if queued not in self.unannounced]

    def check_room(self, characters: int, recording: str | None = None) -> None:
        """Raises `QueueFull` if this much more text does not fit, or one more message for that pane."""
        waiting = self.unfinished
        held = sum(len(queued.message.text) for queued in waiting)
        if characters > 0 and held + characters > MOST_UNFINISHED_CHARACTERS:
            raise QueueFull("the messages that wait for hosts hold 4 million characters; try again later")
        if recording and len(waiting) >= MOST_UNFINISHED:
            raise QueueFull(f"{MOST_UNFINISHED} messages wait for hosts already; try again later")
        if sum(queued.recording == recording for queued in waiting) >= MOST_WAITING:
            raise QueueFull(f"the queue is full ({MOST_WAITING} messages); try again once some have gone")

    async def add(self, queued: QueuedMessage) -> None:
        """Stores a new message, unannounced, or raises."""
        self.check_room(len(queued.message.text), queued.recording)
        self._queue_of(queued).add(queued.message)
        self.progress[queued.message.id] = Progress()
        self.unannounced.add(queued)
        if not await self.save(queued):
            await self.drop(queued)
            raise Refused(
                "the store cannot be written, so the message was not queued; see `agentwire-tui doctor`"
            )

    async def move(self, queued: QueuedMessage, step: int) -> None:
        moved = self._queue_of(queued).move(queued.message, step)
        await self.save(*(self.table.by_id[message.id] for message in moved))

    async def report(self, verdicts: Mapping[QueuedMessage, DeliveryVerdict]) -> None:
        """Gives the messages that still wait here their new statuses."""
        changed = [q for q, verdict in verdicts.items() if self.holds(q) and q.message.verdict != verdict]
        for queued in changed:
            queued.message.verdict = verdicts[queued]
        if changed:
            await self.save(*changed)

    async def save(self, *changed: QueuedMessage, quietly: bool = False) -> bool:
        """Saves changed messages and emits their events. Returns whether they are on the disk."""
        for queued in changed:
            self.table.mark_changed(queued)
        self.table.expire()
        is_saved = await self.table.save()
        shifted = self._renumber()
        for queued in () if quietly else changed:
            self.announce(queued)
        for dashboard in self._context.events.dashboards:
            for queued in shifted if dashboard.is_ready else ():
                if queued not in changed and queued not in self.unannounced:
                    dashboard.peer.send(queued.event())
        self._note_change()
        return is_saved

    def announce(self, queued: QueuedMessage) -> None:
        if queued not in self.unannounced and self.table.by_id.get(queued.message.id) is queued:
            self._context.events.emit(queued.event())

    async def drop(self, *dropped: QueuedMessage) -> None:
        for queued in dropped:
            self.take_out(queued)
        await self.save()

    def take_out(self, queued: QueuedMessage) -> None:
        """Drops a message at once. The next `save` writes that."""
        self.table.drop(queued)
        self.unannounced.discard(queued)

    def _note_change(self) -> None:
        self.changed.publish()
        if self._was_busy != bool(self.unfinished):
            self._was_busy = not self._was_busy
            self._context.lifetime.recheck_idle_exit()

    def _queue_of(self, queued: QueuedMessage) -> MessageQueue:
        """Returns the pane's messages that can still change places."""
        queue = MessageQueue()
        for other in self.unfinished:
            if other.recording == queued.recording and not self.may_have_left(other):
                queue.restore(other.message)
        return queue

    def _renumber(self) -> Sequence[QueuedMessage]:
        shifted = []
        for pane, queue in itertools.groupby(self.unfinished, lambda queued: queued.pane):
            for position, queued in enumerate(queue, self.count_ahead(pane)):
                if queued.position != position:
                    queued.position = position
                    shifted.append(queued)
        return shifted
