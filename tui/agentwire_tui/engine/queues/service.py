"""The panes' queues. A status is on the disk before anyone acts on it or is told of it."""

import asyncio
import contextlib
from collections.abc import Callable, Mapping, Sequence
from weakref import WeakSet

from agentwire_tui.agents.terminal import TerminalIO
from agentwire_tui.delivery.addressee import set_addressee, update_addressee
from agentwire_tui.delivery.holds import choose_next
from agentwire_tui.delivery.loop_breaker import LoopBreaker
from agentwire_tui.delivery.message import AutomaticTypingOff, DeliveryVerdict, Message, MessageRejected
from agentwire_tui.delivery.queue import MessageQueue, QueueFull
from agentwire_tui.delivery.screen_check import NotTyped
from agentwire_tui.delivery.snapshot import TerminalSnapshot, take_snapshot
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.panes.registry import PaneRegistry
from agentwire_tui.engine.panes.services import PaneServices
from agentwire_tui.engine.queues.message_table import MessageTable, QueuedMessage
from agentwire_tui.engine.queues.pane_queue import PaneQueue
from agentwire_tui.engine.queues.typing_gate import WAS_PAUSED, TypingGate
from agentwire_tui.protocol.events import Delivery
from agentwire_tui.protocol.wire import LARGEST_PRIORITY
from agentwire_tui.text.redact import redact
from agentwire_tui.tmux.server import TmuxError

MOST_UNFINISHED = 2000
MOST_UNFINISHED_CHARACTERS = 4 << 20
_FINISH_TYPING_SECONDS = 3.0
_SETTLE_SECONDS = 1.0
_CRASHED = DeliveryVerdict(
    "unconfirmed", "the engine stopped while it was typing this; look at the pane before a retry"
)
_SECRET_LOST = DeliveryVerdict(
    "failed", "the engine stopped, and a text for a password prompt is never stored"
)
_EDITED = DeliveryVerdict("queued", "waits until it has been edited")
_BEHIND_EDITED = DeliveryVerdict("queued", "waits behind a message that is being edited")
_PAUSED = DeliveryVerdict("queued", "waits a moment, to see whether its trigger feeds itself")


class DeliveryService:
    def __init__(
        self, services: PaneServices, panes: PaneRegistry, on_busy_change: Callable[[], None]
    ) -> None:
        self._services, self._panes, self._on_busy_change = services, panes, on_busy_change
        self.messages = MessageTable(services.store)
        self.loops = LoopBreaker()
        self.typing = TypingGate(services)
        self.typing.switched_off.subscribe(self._withdraw_automatic)
        self.panes_known = asyncio.Event()
        self.closing = False
        self._queues: dict[str, PaneQueue] = {}
        self._was_busy = False
        self._edited: dict[object, QueuedMessage] = {}  # by the client that edits it
        self._withdrawn: WeakSet[Message] = WeakSet()

    @property
    def waiting(self) -> int:
        return sum(len(pane_queue.queue) for pane_queue in self._queues.values())

    async def load(self) -> None:
        await self.typing.load()
        await self.messages.load()
        for queued in self.messages.unfinished:
            message = queued.message
            if message.typed or message.verdict.status == "injecting":
                message.verdict = _CRASHED
                self.messages.note(queued)
                warning = f"message {message.id} to {queued.label} is unconfirmed: {_CRASHED.reason}"
                self._services.events.warn(warning, pane=queued.pane, sticky=True)
            elif message.secret:
                message.verdict = _SECRET_LOST
                self.messages.note(queued)
            elif message.is_automatic and self.typing.reason:
                message.verdict = DeliveryVerdict("cancelled", self.typing.reason)
                self.messages.note(queued)
            else:
                self._queue_of(queued.recording).queue.restore(message)
        await self.messages.save()
        for pane_queue in self._queues.values():
            self._renumber(pane_queue)
            pane_queue.wake()

    async def tidy(self) -> None:
        self.messages.expire()
        self._queues = {
            key: pane_queue
            for key, pane_queue in self._queues.items()
            if pane_queue.queue or (pane_queue.task and not pane_queue.task.done())
        }
        if self.messages.needs_saving:
            await self.messages.save()

    async def close(self) -> None:
        self.closing = True
        tasks = [pane_queue.task for pane_queue in self._queues.values() if pane_queue.task]
        if typing := [
            pane_queue.task
            for pane_queue in self._queues.values()
            if pane_queue.task and pane_queue.is_typing
        ]:
            for pane_queue in self._queues.values():
                pane_queue.wake()
            await asyncio.wait(typing, timeout=_FINISH_TYPING_SECONDS)
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self.messages.save()
        await self.typing.flush()

    def pane_of(self, recording: str) -> WatchedPane | None:
        return next((pane for pane in self._panes.by_id.values() if pane.output.recording == recording), None)

    async def address(self, message: Message, pane: WatchedPane) -> TerminalSnapshot:
        try:
            snapshot = await take_snapshot(pane.terminal(), pane.read)
        except (TmuxError, NotTyped, OSError) as error:
            raise MessageRejected(f"{pane.listed.label}: {error}") from error
        if snapshot.screen.dead:
            raise MessageRejected(f"the program in {pane.listed.label} has gone")
        set_addressee(message, snapshot, self._services.active_config.profiles)
        if message.agent is None and pane.status.agent:
            # A half-drawn frame must not free the message for the shell that follows.
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(pane.caught_up(), _SETTLE_SECONDS)
            if pane.status.agent:
                message.agent, message.question = pane.status.agent, None
        return snapshot

    async def follow(self, message: Message, snapshot: TerminalSnapshot) -> None:
        """Notes what a look tells of the addressee, and erases a text that turns out to be a password."""
        was_secret = message.secret
        update_addressee(message, snapshot)
        if message.secret and not was_secret:
            await self._services.store.forget_history([], [redact(message.text)])
            await self._record([self.messages.by_id[message.id]], announce_anyway=True)

    async def asks_for_password(self, pane: WatchedPane) -> bool:
        probe = Message("")
        if not pane.status.agent:
            with contextlib.suppress(MessageRejected):
                await self.address(probe, pane)
        return probe.secret

    async def forecast(self, message: Message, pane: WatchedPane) -> DeliveryVerdict | None:
        """What the message would wait for."""
        snapshot, pane_queue = await self.address(message, pane), self._queues.get(pane.output.recording)
        queue = list(pane_queue.queue) if pane_queue else []
        if pane_queue and len(queue) >= pane_queue.queue.limit:
            raise QueueFull(f"the queue of {pane.listed.label} is full")
        ahead = [other for other in queue if other.priority <= message.priority]
        own = choose_next([message], snapshot, pane.listed.label)[1].get(message)
        return own or choose_next([*ahead, message], snapshot, pane.listed.label)[1].get(message)

    async def accept(
        self, message: Message, pane: WatchedPane, origin: str = "", first: bool = False
    ) -> QueuedMessage:
        """`first` puts it ahead of all that waits.

        Raises `AutomaticTypingOff` for automatic text while that is off.
        """
        if message.is_automatic and not self.typing.admits(pane, message, origin):
            raise AutomaticTypingOff(self.typing.reason)
        if first:
            message.priority, message.order = -LARGEST_PRIORITY, 1
        listed = pane.listed
        queued = QueuedMessage(
            message, pane.output.recording, pane.id, listed.session, listed.label, origin=origin
        )
        self._admit(queued)
        if not await self.save(queued, announce_anyway=False):
            message.verdict = DeliveryVerdict("failed")
            self._queue_of(queued.recording).queue.remove(message)
            self.messages.drop(queued)
            raise MessageRejected(
                "the store cannot be written, so the message was not queued; see `agentwire-tui doctor`"
            )
        return queued

    async def retry(self, queued: QueuedMessage) -> None:
        message = queued.message
        if self.pane_of(queued.recording) is None:
            raise MessageRejected(f"{queued.label} has gone; send the text to another pane")
        if message.secret:
            raise MessageRejected("it was for a password prompt, so its text was not kept")
        if message.masked:
            raise MessageRejected("it had a secret in it, which was not kept; send the text again")
        if message.is_automatic and self.typing.reason:
            raise AutomaticTypingOff(f"{self.typing.reason}; `agentwire-tui typing resume` ends that")
        self._withdrawn.discard(message)
        self._admit(queued)
        was_typed = message.typed or message.stage == "doubtful" or message.verdict == _CRASHED
        message.stage, message.forced = "doubtful" if was_typed else "new", False
        message.verdict = DeliveryVerdict("queued")
        if message.question is None:  # a retry may be for a new run of the same agent, program or shell
            message.job, message.addressee_ended = None, False
        await self.save(queued)

    async def move(self, queued: QueuedMessage, step: int) -> None:
        moved = self._queue_of(queued.recording).queue.move(queued.message, step)
        await self.save(*(self.messages.by_id[message.id] for message in moved))

    def check_room(self, characters: int) -> None:
        held = sum(len(message.text) for pane_queue in self._queues.values() for message in pane_queue.queue)
        if characters > 0 and held + characters > MOST_UNFINISHED_CHARACTERS:
            raise QueueFull("the queues are full (4 million characters in all); try again later")

    async def save(self, *parcels: QueuedMessage, announce_anyway: bool = True) -> bool:
        """For what a request has changed, which the route then looks at afresh."""
        for queued in parcels:
            self._queue_of(queued.recording).wake()
        return await self._record(parcels, announce_anyway)

    async def report(self, verdicts: Mapping[Message, DeliveryVerdict], by_typer: bool = False) -> bool:
        """Whether the new statuses are on the disk. Only the courier ends `injecting`."""
        changed = []
        for message, verdict in verdicts.items():
            is_open = not message.finished and (by_typer or not self._is_being_typed(message))
            if is_open and verdict != message.verdict:
                message.verdict = verdict
                changed.append(self.messages.by_id[message.id])
        return await self._record(changed, announce_anyway=True) if changed else True

    def text_of(self, event: Delivery) -> str:
        """A message's text as it is typed. The event has its secrets masked."""
        queued = self.messages.by_id.get(event["id"])
        return queued.message.text if queued else event["text"]

    def hold_for_edit(self, client: object, queued: QueuedMessage | None) -> None:
        """Keeps a message, and those behind it, from going out while a client edits it. None ends that."""
        before = self._edited.pop(client, None)
        if queued:
            self._edited[client] = queued
        for each in filter(None, (before, queued)):
            self._queue_of(each.recording).wake()

    def pause_of(self, message: Message) -> DeliveryVerdict | None:
        if message.typed:
            return None
        queued = self.messages.by_id[message.id]
        for edited in self._edited.values():
            is_in_this_queue = edited.recording == queued.recording and not edited.message.finished
            if is_in_this_queue and edited.position <= queued.position:
                return _EDITED if edited is queued else _BEHIND_EDITED
        return _PAUSED if self.loops.is_paused((message.source, queued.origin)) else None

    def terminal_for(self, message: Message, pane: WatchedPane) -> TerminalIO:
        if not message.is_automatic:
            return pane.terminal()
        origin = self.messages.by_id[message.id].origin
        return self.typing.terminal(pane, message.source, message.cause, origin, message.secret)

    def is_withdrawn(self, message: Message) -> bool:
        return message in self._withdrawn

    async def cancel_withdrawn(self, queue: MessageQueue, pane: WatchedPane | None) -> None:
        reason, verdicts = self.typing.reason or WAS_PAUSED, {}
        for message in filter(self.is_withdrawn, queue):
            left = "; its text is still in the input box" if message.stage == "pasted" else ""
            is_doubtful = message.stage == "entered"
            verdicts[message] = DeliveryVerdict("unconfirmed" if is_doubtful else "cancelled", reason + left)
            if pane and not message.typed:
                self.typing.log_dropped(pane, message, self.messages.by_id[message.id].origin)
        await self.report(verdicts, by_typer=True)

    def on_typing(self, message: Message) -> None:
        if origin := self.messages.by_id[message.id].origin:
            self.loops.note_typed((message.source, origin), message.shown_text)

    async def keep_displaced(self, pane: WatchedPane, prompt: str) -> None:
        await self._services.store.remember(redact(prompt), pane.output.recording)
        pane.output.warn(
            "put its interrupted prompt back in the input box; it is in the composer's history now"
        )

    async def forget(self, recordings: Sequence[str] | None) -> None:
        """Unfinished messages stay: dropping one is `cancel`."""
        erased = [
            p for p in self.messages.finished if recordings is None or {p.recording, p.origin} & {*recordings}
        ]
        for queued in erased:
            self.messages.drop(queued)
        await self.messages.save()
        await self._services.store.forget_history(recordings, [p.message.shown_text for p in erased])

    def _withdraw_automatic(self) -> None:
        """They are not held: when typing goes on, the screen that they were meant for will have gone."""
        for pane_queue in self._queues.values():
            self._withdrawn.update(message for message in pane_queue.queue if message.is_automatic)
            pane_queue.wake()

    def _is_being_typed(self, message: Message) -> bool:
        pane_queue = self._queue_of(self.messages.by_id[message.id].recording)
        return pane_queue.is_typing and message.verdict.status == "injecting"

    def _admit(self, queued: QueuedMessage) -> None:
        if self.closing:
            raise MessageRejected("the engine is stopping")
        if self.waiting >= MOST_UNFINISHED:
            raise QueueFull(f"the queues are full ({MOST_UNFINISHED} messages in all); try again later")
        self.check_room(len(queued.message.text))
        try:
            self._queue_of(queued.recording).queue.add(queued.message)
        except QueueFull as error:
            raise QueueFull(f"{queued.label}: {error}") from None

    async def _record(self, parcels: Sequence[QueuedMessage], announce_anyway: bool) -> bool:
        queues = {self._queue_of(queued.recording) for queued in parcels}
        for queued in parcels:
            if pane := self.pane_of(queued.recording):
                queued.session, queued.label = pane.listed.session, pane.listed.label
            if queued.message.finished:
                self._queue_of(queued.recording).queue.remove(queued.message)
            self.messages.note(queued)
        shifted = [p.event() for pane_queue in queues for p in self._renumber(pane_queue) if p not in parcels]
        events = [queued.event() for queued in parcels]
        saved = await self.messages.save()
        bus = self._services.events
        for event in events:
            if saved or (announce_anyway and event["status"] != "injecting"):
                bus.emit(event)
        for dashboard in bus.dashboards:
            for event in shifted if dashboard.held is None else ():
                dashboard.peer.send(event)
        if self._was_busy != bool(self.waiting):
            self._was_busy = not self._was_busy
            self._on_busy_change()
        return saved

    def _renumber(self, pane_queue: PaneQueue) -> list[QueuedMessage]:
        shifted = []
        for position, message in enumerate(pane_queue.queue):
            if (queued := self.messages.by_id[message.id]).position != position:
                queued.position = position
                shifted.append(queued)
        return shifted

    def _queue_of(self, recording: str) -> PaneQueue:
        if recording not in self._queues:
            self._queues[recording] = PaneQueue(self, recording)
        return self._queues[recording]
