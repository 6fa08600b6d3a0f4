"""Holds every message that the engine knows, in memory and on the disk."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Protocol

from agentwire_tui.delivery.message import DeliveryVerdict, Message
from agentwire_tui.protocol.events import Delivery
from agentwire_tui.store.messages import JsonRow
from agentwire_tui.text.redact.lines import redact
from agentwire_tui.tmux.listing import PaneName

KEEP_SECONDS = 24 * 3600
MOST_FINISHED = 200
_MOST_FINISHED_CHARACTERS = 2 << 20


@dataclass(eq=False)
class QueuedMessage:
    """A message and the pane that it is for. The field names but `naming` are stored."""

    message: Message
    recording: str  # the server's identity and the pane's id
    pane: str
    session: str
    label: str
    changed: float = 0.0
    position: int = 0
    origin: str = ""  # for a trigger's message, the recording in which it matched
    naming: PaneName | None = None  # its pane's

    @property
    def mention(self) -> str:
        """How a message refers to its pane, as in `ListedPane`."""
        return self.naming.text if self.naming and self.naming.own else self.label

    def event(self) -> Delivery:
        message = self.message
        return Delivery(
            type="delivery",
            time=self.changed,
            id=message.id,
            pane=self.pane,
            session=self.session,
            label=self.label,
            name=self.naming.text if self.naming else self.label,
            text=message.shown_text,
            status=message.verdict.status,
            reason=message.verdict.reason,
            priority=message.priority,
            when=message.when,
            created=message.created,
            position=0 if message.finished else self.position,
            forceable=message.verdict.forceable,
            source=message.source,
        )


class MessageRows(Protocol):
    """Where a table's messages are stored. See `Store`."""

    async def deliveries(self) -> list[JsonRow]: ...
    async def save_deliveries(self, changes: Mapping[str, JsonRow | None], drops_secrets: bool) -> bool: ...


class MessageTable:
    """Every queued or recently finished message, and which of them have yet to be saved."""

    def __init__(self, store: MessageRows) -> None:
        self._store = store
        self.by_id: dict[str, QueuedMessage] = {}
        self._unsaved: set[str] = set()
        self._saving = asyncio.Lock()

    @property
    def unfinished(self) -> list[QueuedMessage]:
        waiting = (queued for queued in self.by_id.values() if not queued.message.finished)
        return sorted(waiting, key=lambda queued: (queued.recording, queued.position))

    @property
    def finished(self) -> list[QueuedMessage]:
        """The finished messages, oldest first."""
        done = (queued for queued in self.by_id.values() if queued.message.finished)
        return sorted(done, key=lambda queued: queued.changed)

    @property
    def needs_saving(self) -> bool:
        """Whether there are unsaved changes and no save is under way.

        On a locked store, retries would otherwise pile up before every request.
        """
        return bool(self._unsaved) and not self._saving.locked()

    async def load(self) -> None:
        self.by_id = {queued.message.id: queued for queued in map(_from_row, await self._store.deliveries())}
        self.expire()

    def mark_changed(self, queued: QueuedMessage) -> None:
        """Adds or updates a message. The next `save` writes it."""
        queued.changed = time.time()
        if queued.message.finished and queued.message.secret:
            queued.message.text = queued.message.shown_text
        self.by_id[queued.message.id] = queued
        self._unsaved.add(queued.message.id)

    def save_all_again(self) -> None:
        """Makes the next `save` write every message, for a store that has been replaced."""
        self._unsaved |= self.by_id.keys()

    def drop(self, queued: QueuedMessage) -> None:
        self.by_id.pop(queued.message.id, None)
        self._unsaved.add(queued.message.id)

    def expire(self) -> None:
        """Drops the finished messages that are too old or too many."""
        room, oldest = _MOST_FINISHED_CHARACTERS, time.time() - KEEP_SECONDS
        for age, queued in enumerate(reversed(self.finished)):
            room -= len(queued.message.text)
            if age >= MOST_FINISHED or room < 0 or queued.changed < oldest:
                self.drop(queued)

    async def save(self) -> bool:
        """Writes the changed messages, and returns whether all of them are on the disk now."""
        async with self._saving:
            ids, self._unsaved = self._unsaved, set()
            rows = {id: _to_row(self.by_id[id]) if id in self.by_id else None for id in ids}
            drops_secrets = any(row and row["message"]["masked"] for row in rows.values())
            saved = False
            try:
                saved = not rows or await self._store.save_deliveries(rows, drops_secrets)
            finally:
                if not saved:
                    self._unsaved |= ids
            return saved


def _to_row(queued: QueuedMessage) -> JsonRow:
    """Returns a message as it is stored, without a password and without the pane's own text."""
    row = asdict(queued)
    del row["naming"]
    message, text = queued.message, queued.message.stored_text
    row["message"] |= {"text": text, "masked": message.masked or text != message.text, "line_start": None}
    if message.finished:
        row["message"]["line"] = message.line and redact(message.line)
    return row


def _from_row(row: JsonRow) -> QueuedMessage:
    fields = row["message"] | {"verdict": DeliveryVerdict(**row["message"]["verdict"])}
    return QueuedMessage(Message(**fields), **{key: value for key, value in row.items() if key != "message"})
