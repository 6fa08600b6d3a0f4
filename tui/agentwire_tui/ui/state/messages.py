"""Holds the messages that wait for a pane, and the recent ones that have finished."""

from collections.abc import Sequence

from agentwire_tui.protocol.events import Delivery

WAITING = ("queued", "held")
UNFINISHED = (*WAITING, "injecting")
PROBLEM_STATUSES = ("failed", "unconfirmed")
MOST_FINISHED = 200
# A message that went wrong before the dashboard opened is still news for this long.
NEWS_SECONDS = 12 * 3600


class MessageLog:
    """The messages by id, and which failures the user has not seen yet."""

    def __init__(self) -> None:
        self.unfinished: dict[str, Delivery] = {}
        self._finished: dict[str, Delivery] = {}  # oldest first
        self._unseen: set[str] = set()

    def get(self, message_id: str) -> Delivery | None:
        return self.unfinished.get(message_id) or self._finished.get(message_id)

    def is_bad_news(self, message: Delivery) -> bool:
        known = self.get(message["id"])
        return message["status"] in PROBLEM_STATUSES and not (known and known["status"] == message["status"])

    def update(self, message: Delivery) -> None:
        key = message["id"]
        if self.is_bad_news(message):
            self._unseen.add(key)
        self._finished.pop(key, None)
        self.unfinished.pop(key, None)
        (self.unfinished if message["status"] in UNFINISHED else self._finished)[key] = message
        if len(self._finished) > MOST_FINISHED:
            del self._finished[next(iter(self._finished))]

    def load(self, recent: Sequence[Delivery], now: float) -> None:
        """Adds the finished ones. What came live is at least as new, so it stays."""
        missed = [m for m in recent if m["status"] not in UNFINISHED and not self.get(m["id"])]
        self._unseen |= {m["id"] for m in missed if now - m["created"] < NEWS_SECONDS}
        missed.sort(key=lambda message: message["created"])
        self._finished = {message["id"]: message for message in missed} | self._finished

    def in_order(self) -> list[Delivery]:
        """Returns each pane's queue as it will be sent, then the finished ones, newest first."""
        queues = sorted(self.unfinished.values(), key=lambda m: (m["label"], m["pane"], m["position"]))
        return [*queues, *reversed(self._finished.values())]

    def queued_for(self, pane: str) -> list[Delivery]:
        return [message for message in self.unfinished.values() if message["pane"] == pane]

    def unseen_problems(self) -> list[Delivery]:
        return [
            m for m in self._finished.values() if m["id"] in self._unseen and m["status"] in PROBLEM_STATUSES
        ]

    def mark_seen(self) -> None:
        self._unseen.clear()
