"""Remembers which messages the hubs have handed over, long after the queue has dropped them."""

import time
from typing import NamedTuple

from agentwire_tui.delivery.message import FINISHED
from agentwire_tui.protocol.events import Delivery, DeliveryStatus
from agentwire_tui.protocol.link_messages import Fate
from agentwire_tui.store.kept_rows import KeptRows
from agentwire_tui.store.store import Store
from agentwire_tui.store.stored_log import StoredLog

MOST_RECEIPTS = 5000
_SINCE_KEY = "message_receipts_since"
FORGOTTEN = Fate(status="unconfirmed", reason="its host no longer knows what became of it; look at the pane")


class _Receipt(NamedTuple):
    """It is stored as a list. It holds no text, so `forget` leaves it."""

    time: float
    attempt: int
    status: DeliveryStatus | None  # None until the message is in the queue


class HandOverReceipts:
    """A receipt is stored before its message, and gets a status before that can finish.

    The store writes in order. So after any crash, a receipt with no status and no message was never queued.
    """

    def __init__(self, store: Store) -> None:
        self._store, self._rows = store, KeptRows(store, "message_receipt/")
        self._by_id: dict[str, _Receipt] = {}  # the oldest first
        self._since: float | None = None  # no message that came after this time lacks its receipt

    async def load(self) -> None:
        self._since, rows = await StoredLog(self._store).kept(_SINCE_KEY), await self._rows.load()
        self._by_id = {id: _Receipt(*row) for id, row in sorted(rows.items(), key=lambda item: item[1][0])}

    def begin(self) -> None:
        """Notes the time of this store's first link. What was sent before it went to another store."""
        if self._since is None:
            self._set_since(time.time())

    def expect(self, id: str, attempt: int) -> None:
        self._by_id.pop(id, None)
        self._put(id, _Receipt(time.time(), attempt, None))
        while len(self._by_id) > MOST_RECEIPTS:
            oldest = next(iter(self._by_id))
            self._set_since(max(self._since or 0, self._by_id.pop(oldest).time))
            self._rows.save_soon(oldest, None)

    def follow(self, delivery: Delivery) -> None:
        if receipt := self._by_id.get(delivery["id"]):
            status = delivery["status"] if delivery["status"] in FINISHED else "queued"
            if status != receipt.status:
                self._put(delivery["id"], receipt._replace(status=status))

    def fate_of(self, id: str, attempt: int = 0, sent_after: float | None = None) -> Fate | None:
        """Says what became of a message that the queue lacks. None means that it has never been there."""
        receipt = self._by_id.get(id)
        if receipt and receipt.status and receipt.attempt >= attempt:
            if receipt.status not in FINISHED:
                return FORGOTTEN
            reason = "" if receipt.status == "delivered" else "its host no longer has the reason"
            return Fate(status=receipt.status, reason=reason)
        may_be_lost = receipt is None and sent_after is not None and sent_after < (self._since or time.time())
        return FORGOTTEN if may_be_lost else None

    def _put(self, id: str, receipt: _Receipt) -> None:
        self._by_id[id] = receipt
        self._rows.save_soon(id, list(receipt))

    def _set_since(self, since: float) -> None:
        self._since = since
        self._store.keep_soon(_SINCE_KEY, since)
