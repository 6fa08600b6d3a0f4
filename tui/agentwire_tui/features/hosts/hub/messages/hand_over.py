"""Hands the outbox's messages to their hosts: each pane's in order, and each message once."""

import asyncio
import contextlib
import time

from agentwire_tui.base.errors import Refused
from agentwire_tui.delivery.message import DeliveryVerdict
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.queues.message_table import QueuedMessage
from agentwire_tui.features.hosts.addressees import addressee_of
from agentwire_tui.features.hosts.hub.host import Host
from agentwire_tui.features.hosts.hub.hosts import Hosts
from agentwire_tui.features.hosts.hub.link.requests import NotSent
from agentwire_tui.features.hosts.hub.messages.addressing import ANSWER_SECONDS, Addressing
from agentwire_tui.features.hosts.hub.messages.host_queues import HostQueues
from agentwire_tui.features.hosts.hub.messages.outbox import Outbox, Progress
from agentwire_tui.protocol.events import DeliveryStatus, Event
from agentwire_tui.protocol.host_names import split_host
from agentwire_tui.protocol.link_messages import HandOver

_RETRY_SECONDS = 3.0
_CLOCK_ERROR_SECONDS = 60.0  # far more than the hub's idea of a host's clock can be off
_EDITED = DeliveryVerdict("queued", "waits until it has been edited")
_BEHIND = DeliveryVerdict("queued", "waits for the messages before it")


def hand_over_request(host: Host, queued: QueuedMessage, progress: Progress, is_late: bool) -> HandOver:
    message = queued.message
    return HandOver(
        id=split_host(message.id)[0],
        attempt=progress.attempt,
        recording=split_host(queued.recording)[0],
        addressee=addressee_of(message),
        text=message.text,
        priority=message.priority,
        when=message.when,
        force=message.forced,
        by_hand=message.by_hand,
        source=message.source,
        created=host.clock.to_theirs(message.created),
        is_late=is_late,
        sent_after=progress.sent_after,
    )


class HandOvers:
    """Runs one task for each pane whose host answers. A message is marked on the disk before it leaves."""

    def __init__(
        self, context: EngineContext, hosts: Hosts, addressing: Addressing, outbox: Outbox, queues: HostQueues
    ) -> None:
        self._context, self._hosts, self._addressing = context, hosts, addressing
        self._outbox, self._queues = outbox, queues
        self._tasks: dict[str, asyncio.Task[None]] = {}  # by recording
        self._is_due = False
        self._moved = asyncio.Event()
        self._turned_back: set[QueuedMessage] = set()  # the host has said that it cannot take them now
        self._fresh: set[QueuedMessage] = set()  # the host has only just named their addressees
        outbox.changed.subscribe(self._on_outbox_changed)
        queues.review_ended.subscribe(lambda host: self.wake())
        addressing.answered.subscribe(lambda host: self.wake())

    def start(self) -> None:
        self._context.events.emitted.subscribe(self._on_event)
        self.wake()

    def can_reach(self, host: Host) -> bool:
        return host in self._queues.reviewed and not self._addressing.is_silent(host)

    def verdict_for(self, host: Host, queued: QueuedMessage) -> DeliveryVerdict:
        """Says why a message waits here, if its host has not taken it at once."""
        outcome = "it waits here"
        if self._outbox.may_have_left(queued):
            outcome = "it is unknown whether this has arrived; it will not arrive twice"
        return DeliveryVerdict("held", self._addressing.trouble_of(host, outcome))

    async def first_try(self, host: Host, queued: QueuedMessage, is_current: bool) -> bool:
        """Gives a new message a moment to be taken. Returns False if the host has turned it back.

        `is_current` says that its addressee is not from memory.
        """
        if is_current:
            self._fresh.add(queued)
        self.wake()
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(ANSWER_SECONDS):
                    while self._is_on_its_way(host, queued):
                        self._moved.clear()
                        await self._moved.wait()
        finally:
            self._fresh.discard(queued)
        return queued not in self._turned_back

    def wake(self) -> None:
        if not self._is_due and self._outbox.unfinished:
            self._is_due = True
            self._context.tasks.spawn(self._look_at_all())

    def _is_on_its_way(self, host: Host, queued: QueuedMessage) -> bool:
        is_stuck = queued in self._turned_back or queued.message.verdict in (_EDITED, _BEHIND)
        return (
            self._outbox.holds(queued) and host.is_up and not (is_stuck or self._addressing.is_silent(host))
        )

    def _on_outbox_changed(self) -> None:
        self._moved.set()

    def _on_event(self, event: Event) -> None:
        if event["type"] in ("host", "typing"):
            self._moved.set()
            self.wake()

    async def _look_at_all(self) -> None:
        self._is_due = False
        verdicts, paused = {}, self._context.delivery.typing.reason
        for queued in self._outbox.unfinished:
            host, may_have_left = self._hosts.owner_of(queued.pane)[0], self._outbox.may_have_left(queued)
            if host is None:
                status: DeliveryStatus = "unconfirmed" if may_have_left else "failed"
                verdicts[queued] = DeliveryVerdict(
                    status, f"{split_host(queued.pane)[1]} has left the config"
                )
            elif paused and queued.message.is_automatic and not may_have_left:
                verdicts[queued] = DeliveryVerdict("cancelled", paused)
            elif self.can_reach(host):
                if queued.recording not in self._tasks:
                    self._tasks[queued.recording] = self._context.tasks.spawn(
                        self._run(host, queued.recording)
                    )
            elif not host.is_up or self._addressing.is_silent(host):
                verdicts[queued] = self.verdict_for(host, queued)
        await self._outbox.report(verdicts)

    async def _run(self, host: Host, recording: str) -> None:
        outbox = self._outbox
        try:
            while self.can_reach(host) and (
                queue := [q for q in outbox.unfinished if q.recording == recording]
            ):
                first, *behind = queue
                if first in outbox.being_edited.values():
                    await outbox.report({first: _EDITED} | dict.fromkeys(behind, _BEHIND))
                    if first in outbox.being_edited.values():
                        return  # the end of the edit wakes it
                elif not await self._hand_over(host, first) and self.can_reach(host):
                    await outbox.report(dict.fromkeys(behind, _BEHIND))
                    await asyncio.sleep(_RETRY_SECONDS)
                    self._turned_back.discard(first)
        finally:
            del self._tasks[recording]
        self.wake()

    async def _hand_over(self, host: Host, queued: QueuedMessage) -> bool:
        """Returns whether the message has left the outbox's queue, one way or the other."""
        outbox, progress = self._outbox, self._outbox.progress[queued.message.id]
        if HandOver.wire_name not in host.capabilities:
            lack = f"agentwire-tui {host.version} on {host.name} cannot take it; install a newer one there"
            await outbox.report({queued: DeliveryVerdict("failed", lack)})
            return True
        request = hand_over_request(host, queued, progress, is_late=queued not in self._fresh)
        if progress.sent_after is None:
            recently = host.clock.to_theirs(time.time()) - _CLOCK_ERROR_SECONDS
            progress.sent_after = max(self._queues.reviewed[host], recently)
        try:
            if not await outbox.save(queued, quietly=True):
                raise NotSent("the store cannot be written; see `agentwire-tui doctor`")
            reply = await host.forward(request)
        except Refused as refusal:
            if isinstance(refusal, NotSent):
                progress.sent_after = request.sent_after
            if self.can_reach(host):
                await outbox.report({queued: DeliveryVerdict("held", str(refusal))})
            return False
        if delivery := reply["delivery"]:
            self._queues.take_reply(host, delivery)
        elif (fate := reply["fate"]) and outbox.holds(queued):
            progress.sent_after = None
            status = "held" if fate["status"] in ("queued", "injecting") else fate["status"]
            before, queued.message.verdict = queued.message.verdict, DeliveryVerdict(status, fate["reason"])
            if status == "held":
                self._turned_back.add(queued)
            await outbox.save(queued, quietly=queued.message.verdict == before)
        return not outbox.holds(queued)
