"""Works through one pane's queue, one message at a time."""

import asyncio
import contextlib
import itertools
import logging
from typing import TYPE_CHECKING

from agentwire_tui.delivery.addressee import has_left
from agentwire_tui.delivery.holds import choose_next
from agentwire_tui.delivery.message import DeliveryVerdict, Message
from agentwire_tui.delivery.queue import MessageQueue
from agentwire_tui.delivery.screen_check import NotTyped
from agentwire_tui.delivery.snapshot import TerminalSnapshot, take_snapshot
from agentwire_tui.delivery.typer import MessageTyper
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.tmux.server import TmuxError

if TYPE_CHECKING:
    from agentwire_tui.engine.queues.service import DeliveryService

# Copy mode and a terminal's modes change with no output, so a waiting queue looks this often anyway.
_LOOK_SECONDS = 1.0
_GLANCE_SECONDS = 0.1
# A wrapped agent takes a moment to find an engine that has just started.
_PANE_RETURNS_SECONDS = 3.0
AGENT_RETURNS_SECONDS = 60.0
_STORE_FAILS = DeliveryVerdict("held", "the store cannot be written, and a crash could then send it twice")

log = logging.getLogger(__name__)


class PaneQueue:
    def __init__(self, delivery: "DeliveryService", recording: str) -> None:
        self._delivery, self.recording = delivery, recording
        self.queue = MessageQueue()
        self.task: asyncio.Task[None] | None = None
        self.is_typing = False
        self._changed = asyncio.Event()
        self._clock = asyncio.get_running_loop().time
        self._absent_since: dict[Message | None, float] = {}  # None is the pane itself

    def wake(self) -> None:
        self._changed.set()
        if self.queue and (self.task is None or self.task.done()):
            self.task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        await self._delivery.panes_known.wait()
        while self.queue and not self._delivery.closing:
            self._changed.clear()
            pane = self._delivery.pane_of(self.recording)
            try:
                await self._delivery.cancel_withdrawn(self.queue, pane)
                if pane is None:
                    await self._miss_pane()
                elif await self._step(pane):
                    continue
            except (TmuxError, NotTyped, OSError) as error:
                await self._delivery.report(dict.fromkeys(self.queue, DeliveryVerdict("held", str(error))))
            except Exception:
                log.exception("delivering to %s failed", self.recording)
                fault = DeliveryVerdict(
                    "held", "the engine met a fault; `agentwire-tui doctor` names its log"
                )
                await self._delivery.report(dict.fromkeys(self.queue, fault))
            await self._rest(pane)

    async def _miss_pane(self) -> None:
        if self._clock() - self._absent_since.setdefault(None, self._clock()) >= _PANE_RETURNS_SECONDS:
            reason = "the pane has gone"
            await self._delivery.report(
                {
                    message: DeliveryVerdict("unconfirmed" if message.typed else "failed", reason)
                    for message in self.queue
                }
            )
            self._absent_since.clear()

    async def _step(self, pane: WatchedPane) -> bool:
        """Whether a message was finished, so that the next need not wait."""
        snapshot = await take_snapshot(pane.terminal(), pane.read)
        for message in self.queue:
            await self._delivery.follow(message, snapshot)
        paused = {message: pause for message in self.queue if (pause := self._delivery.pause_of(message))}
        chosen, verdicts = choose_next(
            (m for m in self.queue if m not in paused), snapshot, pane.listed.label
        )
        await self._delivery.report(verdicts | paused | self._given_up(snapshot))
        if chosen is None or self._delivery.closing:
            return False
        await self._deliver(pane, chosen, snapshot)
        return chosen.finished

    def _given_up(self, snapshot: TerminalSnapshot) -> dict[Message, DeliveryVerdict]:
        """Fails the messages whose agent or program has been gone for a minute."""
        now = self._clock()
        absent = [message for message in self.queue if not message.typed and has_left(message, snapshot)]
        self._absent_since = {message: self._absent_since.get(message, now) for message in absent}
        return {
            message: DeliveryVerdict(
                "failed", f"{message.agent or message.program} has gone, and has not come back"
            )
            for message in absent
            if now - self._absent_since[message] > AGENT_RETURNS_SECONDS
        }

    async def _deliver(self, pane: WatchedPane, message: Message, snapshot: TerminalSnapshot) -> None:
        echoes, ahead = pane.lanes.scanner.echoes, self._ahead_of(message)

        async def before_typing() -> bool:
            # It may have been cancelled or moved while the courier was looking.
            if message.finished or self._ahead_of(message) != ahead or self._delivery.closing:
                return False
            if self._delivery.is_withdrawn(message):
                return False
            if not await self._delivery.report({message: DeliveryVerdict("injecting")}):
                await self._delivery.report({message: _STORE_FAILS}, by_typer=True)
                return False
            if message.finished:  # the request that brought it could not store it, and has said so
                return False
            if snapshot.screen_state.profile is None and not (
                snapshot.modes.hides_typing or message.secret or message.typed
            ):
                echoes.expect(message.text)
            if snapshot.screen_state.exited:
                pane.screen_reader.agent_exit.note_forced_text(message.text)
            self._delivery.on_typing(message)
            return True

        self.is_typing = True
        try:
            async with pane.typing:
                typer = MessageTyper(self._delivery.terminal_for(message, pane), pane.read, pane.listed.label)
                typer.expect_echo = echoes.expect
                verdict = await typer.deliver(message, before_typing)
                if verdict.status == "delivered" and message.dialog is not None:
                    pane.prompt_answered()
        finally:
            self.is_typing = False
            echoes.expect_no_more()
            pane.look()
        if message.displaced:
            await self._delivery.keep_displaced(pane, message.displaced)
            message.displaced = ""
        await self._delivery.report({message: verdict}, by_typer=True)

    def _ahead_of(self, message: Message) -> list[Message]:
        return list(itertools.takewhile(lambda other: other is not message, self.queue))

    async def _rest(self, pane: WatchedPane | None) -> None:
        """Until the queue or the pane changes. An agent at work prints all the time, which is no news."""

        def signs() -> object:
            if pane is None or pane.event is None:
                return None
            is_at_work = pane.event["agent"] and pane.event["state"] == "working"
            return pane.event["state"], None if is_at_work else pane.printed_at

        before, until = signs(), self._clock() + _LOOK_SECONDS
        while True:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), _GLANCE_SECONDS)
            if self._changed.is_set() or signs() != before or self._clock() >= until:
                return
