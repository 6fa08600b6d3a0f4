"""Delivers the messages in one pane's queue, one at a time."""

import asyncio
import contextlib
import itertools

from agentwire_tui.agents.terminal import TerminalIO
from agentwire_tui.delivery.addressee import has_left, is_off_its_prompt, update_addressee
from agentwire_tui.delivery.holds import choose_next
from agentwire_tui.delivery.message import DeliveryVerdict, Message
from agentwire_tui.delivery.screen_check import NotTyped
from agentwire_tui.delivery.snapshot import TerminalSnapshot, take_snapshot
from agentwire_tui.delivery.typer import MessageTyper
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.panes.registry import PaneRegistry
from agentwire_tui.engine.panes.services import PaneServices
from agentwire_tui.engine.queues.session_holds import reason_off_screen
from agentwire_tui.engine.queues.tracker import MessageTracker
from agentwire_tui.engine.queues.typing_gate import WAS_PAUSED, TypingGate
from agentwire_tui.text.redact.lines import redact
from agentwire_tui.tmux.server import TmuxError

# Copy mode and a terminal's modes change with no output, so a waiting queue looks this often anyway.
_LOOK_SECONDS = 1.0
_POLL_SECONDS = 0.1
# A wrapped agent takes a moment to find an engine that has just started.
_PANE_RETURNS_SECONDS = 3.0
AGENT_RETURNS_SECONDS = 60.0
_STORE_FAILS = DeliveryVerdict("held", "the store cannot be written, and a crash could then send it twice")
_FAULT = DeliveryVerdict("held", "the engine met a fault; `agentwire-tui doctor` names its log")


class PaneQueue:
    """Runs one task for as long as the pane has unfinished messages."""

    def __init__(
        self,
        recording: str,
        tracker: MessageTracker,
        gate: TypingGate,
        services: PaneServices,
        panes: PaneRegistry,
    ) -> None:
        self._recording, self._tracker, self._gate = recording, tracker, gate
        self._services, self._panes = services, panes
        self.messages = tracker.queues[recording]
        self.task: asyncio.Task[None] | None = None
        self._changed = asyncio.Event()
        self._clock = asyncio.get_running_loop().time
        self._absent_since: dict[Message | None, float] = {}  # None is the pane itself

    @property
    def is_running(self) -> bool:
        return self.task is not None and not self.task.done()

    def wake(self) -> None:
        """Makes the queue look at its messages again, and starts its task if that is needed."""
        self._changed.set()
        if self.messages and not self.is_running:
            self.task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        await self._panes.first_listed.wait()
        while self.messages and not self._tracker.closing:
            self._changed.clear()
            pane = self._panes.by_recording(self._recording)
            try:
                await self._cancel_withdrawn(pane)
                if pane is None:
                    await self._fail_if_pane_stays_gone()
                elif await self._deliver_next(pane):
                    continue
            except (TmuxError, NotTyped, OSError) as error:
                await self._tracker.report(dict.fromkeys(self.messages, DeliveryVerdict("held", str(error))))
            except Exception as error:
                self._services.faults.report("delivering a message", error)
                await self._tracker.report(dict.fromkeys(self.messages, _FAULT))
            await self._wait_for_change(pane)

    async def _cancel_withdrawn(self, pane: WatchedPane | None) -> None:
        """Ends the automatic messages that a pause has cancelled, and says how far each had got."""
        reason, verdicts = self._gate.reason or WAS_PAUSED, {}
        for message in self.messages:
            if message in self._tracker.withdrawn:
                left = "; its text is still in the input box" if message.stage == "pasted" else ""
                may_have_arrived = message.stage == "entered"
                verdicts[message] = DeliveryVerdict(
                    "unconfirmed" if may_have_arrived else "cancelled", reason + left
                )
                if pane and not message.typed:
                    self._gate.log_dropped(pane, message, self._origin_of(message))
        await self._tracker.report(verdicts, by_typer=True)

    async def _fail_if_pane_stays_gone(self) -> None:
        if self._clock() - self._absent_since.setdefault(None, self._clock()) >= _PANE_RETURNS_SECONDS:
            await self._tracker.report(
                {
                    message: DeliveryVerdict(
                        "unconfirmed" if message.typed else "failed", "the pane has gone"
                    )
                    for message in self.messages
                }
            )
            self._absent_since.clear()

    async def _deliver_next(self, pane: WatchedPane) -> bool:
        """Looks at the pane, updates every status, and types one message if the pane is ready for it.

        Returns whether that message is finished, so that the next need not wait.
        """
        tracker = self._tracker
        snapshot = await take_snapshot(pane.terminal(), pane.read)
        for message in self.messages:
            await self._update_addressee(message, snapshot)
        waiting = {message: why for message in self.messages if (why := tracker.reason_to_wait(message))}
        waiting |= {m: why for m in self.messages if (why := reason_off_screen(m, pane, snapshot))}
        candidates = (message for message in self.messages if message not in waiting)
        chosen, verdicts = choose_next(candidates, snapshot, pane.listed.mention)
        await tracker.report(verdicts | waiting | self._fail_without_addressee(snapshot))
        if chosen is None or tracker.closing:
            return False
        await self._deliver(pane, chosen, snapshot)
        return chosen.finished

    async def _update_addressee(self, message: Message, snapshot: TerminalSnapshot) -> None:
        """Notes what the pane shows of the addressee, and erases a text that turns out to be a password."""
        was_secret = message.secret
        update_addressee(message, snapshot)
        if message.secret and not was_secret:
            await self._services.store.forget_history([], [redact(message.text)])
            await self._tracker.record([self._tracker.messages.by_id[message.id]])

    def _fail_without_addressee(self, snapshot: TerminalSnapshot) -> dict[Message, DeliveryVerdict]:
        """Fails the messages whose agent or program has been gone for a minute.

        Otherwise an agent that is started in this pane much later would receive them.
        """
        now = self._clock()
        absent = [
            message
            for message in self.messages
            if has_left(message, snapshot) and not (message.typed or is_off_its_prompt(message, snapshot))
        ]
        self._absent_since = {message: self._absent_since.get(message, now) for message in absent}
        return {
            message: DeliveryVerdict(
                "failed", f"{message.agent or message.program} has gone, and has not come back"
            )
            for message in absent
            if now - self._absent_since[message] > AGENT_RETURNS_SECONDS
        }

    async def _deliver(self, pane: WatchedPane, message: Message, snapshot: TerminalSnapshot) -> None:
        tracker, echoes, ahead = self._tracker, pane.reader.scanner.echoes, self._ahead_of(message)

        async def before_typing() -> bool:
            # It may have been cancelled or moved while the typer was looking.
            if message.finished or self._ahead_of(message) != ahead or tracker.closing:
                return False
            if message in tracker.withdrawn or pane.is_typed_through:
                return False
            if not await tracker.report({message: DeliveryVerdict("injecting")}):
                await tracker.report({message: _STORE_FAILS}, by_typer=True)
                return False
            if message.finished:  # the request that brought it could not store it, and has said so
                return False
            if snapshot.screen_state.profile is None and not (
                snapshot.modes.hides_typing or message.secret or message.typed
            ):
                echoes.expect(message.text)
            if snapshot.screen_state.exited:
                pane.screen_reader.agent_exit.note_forced_text(message.text)
            if origin := self._origin_of(message):
                tracker.loops.note_typed((message.source, origin), message.shown_text)
            return True

        tracker.typing_in.add(self._recording)
        try:
            async with pane.typing:
                typer = MessageTyper(self._terminal_for(message, pane), pane.read, pane.listed.mention)
                typer.echo_expected.subscribe(echoes.expect)
                verdict = await typer.deliver(message, before_typing)
                if verdict.status == "delivered" and message.dialog is not None:
                    pane.prompt_answered()
        finally:
            tracker.typing_in.discard(self._recording)
            echoes.expect_no_more()
            pane.look()
        if message.displaced:
            await self._keep_displaced(pane, message.displaced)
            message.displaced = ""
        await tracker.report({message: verdict}, by_typer=True)

    def _terminal_for(self, message: Message, pane: WatchedPane) -> TerminalIO:
        """Returns the pane's terminal, behind the typing gate unless the user wrote the message."""
        if not message.is_automatic:
            return pane.terminal()
        return self._gate.terminal(
            pane, message.source, message.cause, self._origin_of(message), message.secret
        )

    async def _keep_displaced(self, pane: WatchedPane, prompt: str) -> None:
        """Saves the user's prompt that was cleared from the input box to make room for a message."""
        await self._services.store.remember(redact(prompt), pane.output.recording)
        pane.output.warn(
            "put its interrupted prompt back in the input box; it is in the composer's history now"
        )

    def _origin_of(self, message: Message) -> str:
        return self._tracker.messages.by_id[message.id].origin

    def _ahead_of(self, message: Message) -> list[Message]:
        return list(itertools.takewhile(lambda other: other is not message, self.messages))

    async def _wait_for_change(self, pane: WatchedPane | None) -> None:
        """Waits until the queue or the pane changes, for a second at most.

        The output of a working agent does not count as a change, because it never stops.
        """

        def pane_activity() -> object:
            if pane is None or pane.event is None:
                return None
            is_working = pane.status.is_agent and pane.event["state"] == "working"
            return pane.event["state"], pane.event["limited"], None if is_working else pane.printed_at

        before, until = pane_activity(), self._clock() + _LOOK_SECONDS
        while True:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), _POLL_SECONDS)
            if self._changed.is_set() or pane_activity() != before or self._clock() >= until:
                return
