"""Accepts messages for panes, and changes or cancels those that wait. `PaneQueue` types them."""

import asyncio
import contextlib
from collections.abc import Mapping, Sequence

from agentwire_tui.delivery.addressee import set_addressee
from agentwire_tui.delivery.holds import choose_next
from agentwire_tui.delivery.message import AutomaticTypingOff, DeliveryVerdict, Message, MessageRejected
from agentwire_tui.delivery.queue import QueueFull
from agentwire_tui.delivery.screen_check import NotTyped
from agentwire_tui.delivery.snapshot import TerminalSnapshot, take_snapshot
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.panes.registry import PaneRegistry
from agentwire_tui.engine.panes.services import PaneServices
from agentwire_tui.engine.queues.message_table import QueuedMessage
from agentwire_tui.engine.queues.pane_queue import PaneQueue
from agentwire_tui.engine.queues.session_holds import reason_off_screen
from agentwire_tui.engine.queues.tracker import MessageTracker
from agentwire_tui.engine.queues.typing_gate import TypingGate
from agentwire_tui.protocol.events import Delivery
from agentwire_tui.protocol.wire import LARGEST_PRIORITY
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


class DeliveryService:
    """The message queues of all panes. To send a message, call `address` and then `accept`."""

    def __init__(self, services: PaneServices, panes: PaneRegistry) -> None:
        self._services, self._panes = services, panes
        self._tracker = tracker = MessageTracker(services, panes)
        self.messages, self.loops, self.busy_changed = tracker.messages, tracker.loops, tracker.busy_changed
        self.panes_known = panes.first_listed
        self.typing = TypingGate(services)
        self.typing.mode_changed.subscribe(self._withdraw_automatic)
        self._queues: dict[str, PaneQueue] = {}  # by recording

    @property
    def waiting(self) -> int:
        """The number of unfinished messages."""
        return self._tracker.waiting

    @property
    def closing(self) -> bool:
        return self._tracker.closing

    def pane_of(self, recording: str) -> WatchedPane | None:
        return self._panes.by_recording(recording)

    async def load(self) -> None:
        """Restores the stored queues. A message that was being typed is never typed again unasked."""
        await self.typing.load()
        await self.messages.load()
        for queued in self.messages.unfinished:
            message = queued.message
            if message.typed or message.verdict.status == "injecting":
                message.verdict = _CRASHED
                warning = f"message {message.id} to {queued.mention} is unconfirmed: {_CRASHED.reason}"
                self._services.events.warn(warning, pane=queued.pane, sticky=True)
            elif message.secret:
                message.verdict = _SECRET_LOST
            elif message.is_automatic and self.typing.reason:
                message.verdict = DeliveryVerdict("cancelled", self.typing.reason)
            else:
                self._queue_of(queued.recording).messages.restore(message)
                continue
            self.messages.mark_changed(queued)
        await self.messages.save()
        for recording, pane_queue in self._queues.items():
            self._tracker.renumber(recording)
            pane_queue.wake()

    async def tidy(self) -> None:
        """Drops old finished messages and empty queues, and tries a failed save again."""
        self.messages.expire()
        for recording, messages in list(self._tracker.queues.items()):
            pane_queue = self._queues.get(recording)
            if not messages and not (pane_queue and pane_queue.is_running):
                del self._tracker.queues[recording]
                self._queues.pop(recording, None)
        if self.messages.needs_saving:
            await self.messages.save()

    async def close(self) -> None:
        """Stops the queues. A message that is being typed gets a few seconds to finish."""
        self._tracker.closing = True
        tasks = {recording: queue.task for recording, queue in self._queues.items() if queue.task}
        if typing := [task for recording, task in tasks.items() if recording in self._tracker.typing_in]:
            for pane_queue in self._queues.values():
                pane_queue.wake()
            await asyncio.wait(typing, timeout=_FINISH_TYPING_SECONDS)
        for task in tasks.values():
            task.cancel()
        await asyncio.gather(*tasks.values(), return_exceptions=True)
        await self.messages.save()
        await self.typing.flush()

    async def address(self, message: Message, pane: WatchedPane) -> TerminalSnapshot:
        """Looks at the pane, and fixes whom the message is for: the agent, program or shell that is there."""
        try:
            snapshot = await take_snapshot(pane.terminal(), pane.read)
        except (TmuxError, NotTyped, OSError) as error:
            raise MessageRejected(f"{pane.listed.mention}: {error}") from error
        if snapshot.screen.dead:
            raise MessageRejected(f"the program in {pane.listed.mention} has gone")
        set_addressee(message, snapshot, self._services.active_config.profiles)
        if message.agent is None and pane.status.agent:
            # A half-drawn frame must not free the message for the shell that follows.
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(pane.caught_up(), _SETTLE_SECONDS)
            if pane.status.agent:
                message.agent, message.question = pane.status.agent, None
        if not message.agent and (dialog := pane.prompt.dialog) and dialog.kind == "secret":
            message.secret = True
        return snapshot

    async def asks_for_password(self, pane: WatchedPane) -> bool:
        probe = Message("")
        if not pane.status.agent:
            with contextlib.suppress(MessageRejected):
                await self.address(probe, pane)
        return probe.secret

    async def forecast(self, message: Message, pane: WatchedPane) -> DeliveryVerdict | None:
        """Returns what the message would wait for if it were queued now, or None if it would go at once."""
        snapshot, label = await self.address(message, pane), pane.listed.mention
        queue = self._tracker.queues[pane.output.recording]
        if len(queue) >= queue.limit:
            raise QueueFull(f"the queue of {label} is full")
        ahead = [other for other in queue if other.priority <= message.priority]
        own_hold = reason_off_screen(message, pane, snapshot)
        own_hold = own_hold or choose_next([message], snapshot, label)[1].get(message)
        return own_hold or choose_next([*ahead, message], snapshot, label)[1].get(message)

    async def accept(
        self, message: Message, pane: WatchedPane, origin: str = "", first: bool = False
    ) -> QueuedMessage:
        """Queues an addressed message, and returns once it is on the disk.

        `first` puts it ahead of all that waits. Raises `MessageRejected`, which is `AutomaticTypingOff` for
        an automatic message while typing is paused or in a dry run.
        """
        if message.is_automatic and not self.typing.allows_message(pane, message, origin):
            raise AutomaticTypingOff(self.typing.reason)
        if first:
            message.priority, message.order = -LARGEST_PRIORITY, 1
        listed = pane.listed
        queued = QueuedMessage(
            message,
            pane.output.recording,
            pane.id,
            listed.session,
            listed.label,
            origin=origin,
            naming=listed.naming,
        )
        self._add_to_queue(queued)
        if not await self.save(queued, emit_if_unsaved=False):
            message.verdict = DeliveryVerdict("failed")
            self._queue_of(queued.recording).messages.remove(message)
            self.messages.drop(queued)
            raise MessageRejected(
                "the store cannot be written, so the message was not queued; see `agentwire-tui doctor`"
            )
        return queued

    async def retry(self, queued: QueuedMessage) -> None:
        """Queues a finished message again, or raises `MessageRejected`."""
        message = queued.message
        if self._panes.by_recording(queued.recording) is None:
            raise MessageRejected(f"{queued.mention} has gone; send the text to another pane")
        if message.secret:
            raise MessageRejected("it was for a password prompt, so its text was not kept")
        if message.masked:
            raise MessageRejected("it had a secret in it, which was not kept; send the text again")
        if message.is_automatic and self.typing.reason:
            raise AutomaticTypingOff(f"{self.typing.reason}; `agentwire-tui typing resume` ends that")
        self._tracker.withdrawn.discard(message)
        self._add_to_queue(queued)
        was_typed = message.typed or message.stage == "doubtful" or message.verdict == _CRASHED
        message.stage, message.forced = "doubtful" if was_typed else "new", False
        message.verdict = DeliveryVerdict("queued")
        if message.question is None:  # a retry may be for a new run of the same agent, program or shell
            message.job, message.addressee_ended = None, False
        await self.save(queued)

    async def move(self, queued: QueuedMessage, step: int) -> None:
        """Swaps a message with the one before it (-1) or behind it (1)."""
        moved = self._queue_of(queued.recording).messages.move(queued.message, step)
        await self.save(*(self.messages.by_id[message.id] for message in moved))

    async def cancel_unless_typed(self, message: Message, reason: str) -> None:
        """Cancels a message that is no longer wanted. One that is being typed is left to finish."""
        if not message.typed and message.id in self.messages.by_id:
            await self.report({message: DeliveryVerdict("cancelled", reason)})

    async def report(self, verdicts: Mapping[Message, DeliveryVerdict]) -> bool:
        """Gives waiting messages their new statuses, and returns whether those are on the disk."""
        return await self._tracker.report(verdicts)

    async def save(self, *changed: QueuedMessage, emit_if_unsaved: bool = True) -> bool:
        """Saves messages that the caller has changed, and makes their queues look at them again."""
        for queued in changed:
            self._queue_of(queued.recording).wake()
        return await self._tracker.record(changed, emit_if_unsaved)

    def check_room(self, characters: int) -> None:
        """Raises `QueueFull` if the queues cannot hold this much more text."""
        held = sum(len(message.text) for queue in self._tracker.queues.values() for message in queue)
        if characters > 0 and held + characters > MOST_UNFINISHED_CHARACTERS:
            raise QueueFull("the queues are full (4 million characters in all); try again later")

    def text_of(self, event: Delivery) -> str:
        """Returns a message's text as it is typed. The event has its secrets masked."""
        queued = self.messages.by_id.get(event["id"])
        return queued.message.text if queued else event["text"]

    def hold_for_edit(self, client: object, queued: QueuedMessage | None) -> None:
        """Keeps a message, and those behind it, from going out while a client edits it. None ends that."""
        before = self._tracker.being_edited.pop(client, None)
        if queued:
            self._tracker.being_edited[client] = queued
        for each in filter(None, (before, queued)):
            self._queue_of(each.recording).wake()

    def is_withdrawn(self, message: Message) -> bool:
        """Whether typing was paused after this automatic message was queued, which cancels it."""
        return message in self._tracker.withdrawn

    async def forget(self, recordings: Sequence[str] | None) -> None:
        """Erases the finished messages to or from these recordings (None: all). Unfinished ones stay."""
        erased = [
            queued
            for queued in self.messages.finished
            if recordings is None or {queued.recording, queued.origin} & {*recordings}
        ]
        for queued in erased:
            self.messages.drop(queued)
        await self.messages.save()
        await self._services.store.forget_history(recordings, [each.message.shown_text for each in erased])

    def _withdraw_automatic(self) -> None:
        """Marks the automatic messages to be cancelled, because the typing mode has changed.

        They are not held: when typing goes on, the screen that they were meant for will have gone.
        """
        for pane_queue in self._queues.values():
            self._tracker.withdrawn.update(message for message in pane_queue.messages if message.is_automatic)
            pane_queue.wake()

    def _add_to_queue(self, queued: QueuedMessage) -> None:
        if self.closing:
            raise MessageRejected("the engine is stopping")
        if self.waiting >= MOST_UNFINISHED:
            raise QueueFull(f"the queues are full ({MOST_UNFINISHED} messages in all); try again later")
        self.check_room(len(queued.message.text))
        try:
            self._queue_of(queued.recording).messages.add(queued.message)
        except QueueFull as error:
            raise QueueFull(f"{queued.mention}: {error}") from None

    def _queue_of(self, recording: str) -> PaneQueue:
        if recording not in self._queues:
            self._queues[recording] = PaneQueue(
                recording, self._tracker, self.typing, self._services, self._panes
            )
        return self._queues[recording]
