"""Follows the messages in the hosts' own queues, and finds out what became of them while a link was down."""

import contextlib
import time
from collections.abc import Callable, Iterable

from agentwire_tui.base.errors import Refused
from agentwire_tui.base.topic import Topic
from agentwire_tui.delivery.message import FINISHED, HIDDEN
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.queues.message_table import KEEP_SECONDS, MOST_FINISHED
from agentwire_tui.engine.queues.service import MOST_UNFINISHED, MOST_UNFINISHED_CHARACTERS
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.messages.outbox import Outbox
from agentwire_tui.protocol.events import Delivery, DeliveryStatus
from agentwire_tui.protocol.host_names import on_host, split_host
from agentwire_tui.protocol.link_messages import QueueReview, ReviewQueue
from agentwire_tui.store.kept_rows import KeptRows

# Of one host. Its own limits are lower, so only a host that lies meets these.
_MOST_MESSAGES, _MOST_CHARACTERS = MOST_UNFINISHED + 2 * MOST_FINISHED, 4 * MOST_UNFINISHED_CHARACTERS
_USUAL_CHARACTERS = 1000  # in all fields of a message but its text
_MOST_AWAITED = 1000


class HostQueues:
    """Stores the unfinished messages, so that each gets its last event even after a restart here."""

    def __init__(self, context: EngineContext, hosts: Hosts, outbox: Outbox) -> None:
        self._context, self._outbox = context, outbox
        self._rows = KeptRows(context.store, "far_delivery/")
        self._by_host: dict[str, dict[str, Delivery]] = {}  # and by id
        self._heard: dict[Host, set[str]] = {}  # on this link; later events keep these up to date
        self._early: dict[Host, dict[str, Delivery]] = {}  # those that came before their panes were emitted
        self._awaited: dict[str, None] = {}  # ids that a client has asked for before their host was reviewed
        self.reviewed: dict[Host, float] = {}  # on this link, with the host's own time at that moment
        self.review_ended: Topic[[Host]] = Topic(context.faults.handler_for("following a host's queue"))
        outbox.count_ahead = lambda pane: sum(
            each["pane"] == pane for each in self.unfinished(_host_of(pane))
        )
        hosts.accept(Delivery, self._on_delivery)
        hosts.came_up.subscribe(self._on_came_up)
        hosts.unlinked.subscribe(self._on_unlinked)

    async def load(self) -> None:
        for id, delivery in (await self._rows.load()).items():
            self._by_host.setdefault(_host_of(id), {})[id] = delivery

    @property
    def host_names(self) -> list[str]:
        return list(self._by_host)

    def get(self, id: str) -> Delivery | None:
        return self._by_host.get(_host_of(id), {}).get(id)

    def unfinished(self, host: str | None = None) -> list[Delivery]:
        waiting = (each for each in self._all(host) if each["status"] not in FINISHED)
        return sorted(waiting, key=lambda each: (each["pane"], each["position"]))

    def finished(self) -> list[Delivery]:
        oldest = time.time() - KEEP_SECONDS
        return [each for each in self._all() if each["status"] in FINISHED and each["time"] > oldest]

    def expect(self, id: str) -> None:
        """Has the next review of its host emit this message, even if it is finished."""
        if len(self._awaited) < _MOST_AWAITED:
            self._awaited[id] = None

    def take_reply(self, host: Host, delivery: Delivery) -> None:
        """Takes a message from a reply, which may be older than the events."""
        if delivery["id"] not in self._heard.get(host, ()):
            self._take(delivery)

    def give_up(self, host: str, reason: str) -> None:
        for delivery in self.unfinished(host):
            self._finish(delivery, "unconfirmed", reason)

    def forget(self, is_meant: Callable[[Delivery], bool]) -> list[Delivery]:
        """Drops these finished messages, and returns them."""
        erased = [each for each in self._all() if each["status"] in FINISHED and is_meant(each)]
        for delivery in erased:
            del self._by_host[_host_of(delivery["id"])][delivery["id"]]
        return erased

    def _all(self, host: str | None = None) -> Iterable[Delivery]:
        names = self._by_host if host is None else [host]
        return (each for name in names for each in self._by_host.get(name, {}).values())

    def _on_delivery(self, host: Host, delivery: Delivery) -> None:
        id, early = delivery["id"], self._early.setdefault(host, {})
        known = self._by_host.get(host.name, {}) if host.is_up else early
        grows = id not in known or _size_of(delivery) > _size_of(known[id])
        if not id or (grows and _is_full(known)):
            host.refuse("more messages than a queue holds" if id else "a message with no id")
            return
        self._heard.setdefault(host, set()).add(id)
        if host.is_up:
            self._take(delivery)
        else:
            early[id] = delivery

    def _on_came_up(self, host: Host) -> None:
        self._heard.setdefault(host, set())
        for delivery in self._early.pop(host, {}).values():
            self._take(delivery)
        self._context.tasks.spawn(self._review(host, self._heard[host]))

    def _on_unlinked(self, host: Host) -> None:
        for of_this_link in (self._heard, self._early, self.reviewed):
            of_this_link.pop(host, None)

    async def _review(self, host: Host, heard: set[str]) -> None:
        unheard = [each["id"] for each in self.unfinished(host.name) if each["id"] not in heard]
        review = QueueReview(deliveries=[], fates=[], clock=0.0)
        with contextlib.suppress(Refused):  # if the link still lasts, the host cannot tell
            review = await host.forward(ReviewQueue(ids=[split_host(id)[0] for id in unheard]))
        if self._heard.get(host) is not heard:
            return
        listed = {each["id"]: each for each in review["deliveries"][-_MOST_MESSAGES:] if each["id"]}
        self.forget(lambda each: _host_of(each["id"]) == host.name and each["id"] not in listed)
        for id in listed.keys() - heard:
            known = self.get(id)
            is_news = known["status"] != listed[id]["status"] if known else id in self._outbox.table.by_id
            self._take(listed[id], quietly=not (is_news or id in self._awaited))
        fates = {on_host(id, host.name): fate for id, fate in review["fates"]}
        for id in unheard:
            if id not in listed and id not in heard and (delivery := self.get(id)):
                lost = f"{host.name} no longer knows what became of it; look at the pane"
                fate = fates.get(id, {"status": "unconfirmed", "reason": lost})
                self._finish(delivery, fate["status"], fate["reason"])
        self._awaited = {id: None for id in self._awaited if _host_of(id) != host.name}
        self.reviewed[host] = review["clock"]
        self.review_ended.publish(host)

    def _finish(self, delivery: Delivery, status: DeliveryStatus, reason: str) -> None:
        ending = status if status in FINISHED else "unconfirmed"
        self._take(
            {
                **delivery,
                "time": time.time(),
                "status": ending,
                "reason": reason,
                "position": 0,
                "forceable": False,
            }
        )

    def _take(self, delivery: Delivery, quietly: bool = False) -> None:
        id, spawn = delivery["id"], self._context.tasks.spawn
        known = self._by_host.setdefault(_host_of(id), {})
        before, handed = known.get(id), self._outbox.table.by_id.get(id)
        if before == delivery and not handed:
            return
        known[id] = delivery
        text_before = handed.message.shown_text if handed else before["text"] if before else None
        was_password = delivery["text"] == HIDDEN and text_before not in (None, HIDDEN)
        if was_password:  # it was sent ahead of the prompt that it answers
            spawn(self._context.store.forget_history([], [str(text_before)]))
        if _to_store(before) != _to_store(delivery):
            is_finished = delivery["status"] in FINISHED
            spawn(self._rows.save({id: None if is_finished else delivery}, was_password))
        if handed:
            self._outbox.take_out(handed)
            spawn(self._outbox.save())
        if delivery["status"] in FINISHED:
            self._expire(known)
        if not quietly:
            self._context.events.emit(delivery)

    def _expire(self, known: dict[str, Delivery]) -> None:
        finished = sorted((each for each in known.values() if each["status"] in FINISHED), key=_time_of)
        for delivery in finished[:-MOST_FINISHED]:
            del known[delivery["id"]]
            for heard in self._heard.values():
                heard.discard(delivery["id"])


def _to_store(delivery: Delivery | None) -> tuple[str, str] | None:
    """Returns what is worth a write when it changes."""
    if delivery is None or delivery["status"] in FINISHED:
        return None
    return delivery["text"], delivery["reason"] if delivery["status"] == "held" else ""


def _is_full(known: dict[str, Delivery]) -> bool:
    return len(known) >= _MOST_MESSAGES or sum(map(_size_of, known.values())) > _MOST_CHARACTERS


def _size_of(delivery: Delivery) -> int:
    """Counts the other fields only where they are oddly long, so that a change of status is no growth."""
    others = (text for name, text in delivery.items() if name != "text" and isinstance(text, str))
    return len(delivery["text"]) + max(0, sum(map(len, others)) - _USUAL_CHARACTERS)


def _time_of(delivery: Delivery) -> float:
    return delivery["time"]


def _host_of(id: str) -> str:
    return split_host(id)[1] or ""
