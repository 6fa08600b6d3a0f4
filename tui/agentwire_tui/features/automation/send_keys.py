"""The `send_keys` and `answer` actions: a trigger's text goes through the queue like any other."""

import asyncio
import time
from typing import NamedTuple
from weakref import WeakKeyDictionary

from agentwire_tui.actions.limits import Result
from agentwire_tui.actions.scope import HitScope
from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.agents.terminal import SETTLE_SECONDS
from agentwire_tui.base.errors import Refused
from agentwire_tui.base.rate_limit import RateLimit
from agentwire_tui.delivery.loop_breaker import LoopKey
from agentwire_tui.delivery.message import (
    AutomaticTypingOff,
    DeliveryVerdict,
    Message,
    MessageRejected,
    checked_text,
)
from agentwire_tui.delivery.program_input import is_plain_question
from agentwire_tui.delivery.queue import MOST_WAITING
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.panes.registry import PaneRegistry
from agentwire_tui.engine.queues.service import DeliveryService
from agentwire_tui.engine.queues.typing_gate import LONGEST_CAUSE, UNRECORDED
from agentwire_tui.features.automation.delays import Delays
from agentwire_tui.features.automation.trigger_replies import (
    address_to_dialog,
    as_line_takes,
    check_nothing_is_hidden,
    matched_dialog,
    matched_line,
    matched_question,
)
from agentwire_tui.text.redact import redact
from agentwire_tui.triggers.answers import is_bare_answer
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Match
from agentwire_tui.triggers.preview import Step

SOURCE = "trigger:"
_DIALOG_FOLLOWS_SECONDS = 2.0
_STOPPED = "the loop breaker stopped"


class _Hit(NamedTuple):
    pane: WatchedPane
    match: Match
    asked: Dialog | None  # the dialog that it matched, as far as that was known at once
    agent: str | None
    time: float


class SendKeys:
    def __init__(
        self, delivery: DeliveryService, fleet: PaneRegistry, context: EngineContext, delays: Delays
    ) -> None:
        self._delivery, self._fleet, self._context, self._delays = delivery, fleet, context, delays
        self._events = context.events
        self._in_order: WeakKeyDictionary[WatchedPane, asyncio.Lock] = WeakKeyDictionary()
        self._tasks: set[asyncio.Task[None]] = set()
        self._drop_warnings = RateLimit(5, 30)

    def run(self, step: Step, place: HitScope) -> None:
        match, origin = step.match, self._delivery.pane_of(place.recording)
        key = (SOURCE + match.trigger.name, place.recording)
        if key in self._delivery.loops.stopped or self._delivery.closing:
            return
        hit, is_off = None, bool(self._delivery.typing.reason)
        if origin:
            asked = None if _target_name(step) else _asked_by(origin, match)
            hit = _Hit(origin, match, asked, origin.status.agent, time.monotonic())
        try:
            if len(self._tasks) >= MOST_WAITING:
                raise MessageRejected("its hits come faster than they can be queued")
            # An answer is logged only once it is known that it would have been given.
            if is_off and not (_needs_prompt(step) or (hit and hit.asked)):
                self._delivery.typing.admits(
                    self._target(step, origin), self._message(step, origin), place.recording
                )
                return
        except (MessageRejected, Refused) as error:
            self._warn(step, str(error))
            return
        loop = None
        # A timer fires whatever is typed, so it cannot feed itself.
        if hit and not (is_off or match.trigger.every):
            line = f"{match.line} {hit.asked.id}" if hit.asked else match.line
            loop = self._delivery.loops.note_hit(
                key, line, match.text, asks=bool(hit.asked) or is_plain_question(line)
            )
        if is_off:
            work = self._rehearse(step, hit)
        elif loop:
            work = self._break(loop)
        else:
            due = self._delays.start(step, place) if step.action.delay else None
            work = self._queue(step, hit, due, self._delivery.typing.changes)
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def try_out(self, step: Step, pane: WatchedPane | None) -> Result:
        """A trial's line was never printed, so it answers no prompt, and does not lie in wait behind one."""
        try:
            message, target = self._message(step, pane), self._target(step, pane)
            if _needs_prompt(step):
                raise MessageRejected("it would only answer a prompt, which a trial never does")
            if not self._delivery.typing.admits(target, message, ""):
                raise AutomaticTypingOff(self._delivery.typing.reason)
            verdict = await self._delivery.forecast(message, target)
            if verdict and verdict.status != "queued":
                raise MessageRejected(verdict.reason)
            await self._delivery.accept(message, target)
        except (MessageRejected, Refused) as error:
            return Result(False, f"nothing was typed: {error}")
        return Result(True, f"queued for {target.listed.label}" + (f": {verdict.reason}" if verdict else ""))

    def try_answer(self, step: Step, pane: WatchedPane | None) -> Result:
        """Says what `answer` would make of the pane's open prompt. A trial presses no key."""
        dialog = pane.prompt.dialog if pane else None
        if pane is None or dialog is None:
            return Result(True, f"a real hit would answer {step.text}; a trial presses no key")
        trigger, matcher = (
            step.match.trigger,
            Matcher([step.match.trigger] if step.match.trigger.pattern else [], lambda *_: None),
        )
        try:
            if trigger.prompts and dialog.kind not in trigger.prompts:
                raise MessageRejected(f"it is a {dialog.kind}, which `prompts` leaves out")
            if trigger.pattern and not matched_dialog(step.match, matcher, dialog):
                raise MessageRejected("the pattern does not match it")
            address_to_dialog(self._message(step, pane), step.match, matcher, dialog)
        except MessageRejected as error:
            return Result(False, f"it would leave the prompt in {pane.listed.label} alone: {error}")
        return Result(
            True, f"it would answer {step.text} to the prompt in {pane.listed.label}; a trial presses no key"
        )

    def resume(self, trigger: str) -> None:
        self._delivery.loops.resume(SOURCE + trigger)
        for warning in self._events.sticky:
            if warning["trigger"] == trigger and warning["message"].startswith(_STOPPED):
                self._events.withdraw(warning["message"])

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _rehearse(self, step: Step, hit: _Hit | None) -> None:
        """Logs the answer that would have been given if automatic typing were on."""
        origin = hit.pane if hit else None
        try:
            message, target = self._message(step, origin), self._target(step, origin)
            await self._address(step, message, target, hit)
            self._delivery.typing.log_dropped(target, message, target.output.recording)
        except (MessageRejected, Refused) as error:
            self._warn(step, str(error))

    async def _queue(
        self, step: Step, hit: _Hit | None, due: asyncio.Future[bool] | None, changes: int
    ) -> None:
        """Even with a delay, the text is for the program and the prompt that were there at the hit."""
        origin, typing = hit.pane if hit else None, self._delivery.typing
        recording = origin.output.recording if origin else ""
        try:
            message, target = self._message(step, origin), self._target(step, origin)
            in_order = self._in_order.setdefault(target, asyncio.Lock())
            async with in_order:
                await self._address(step, message, target, hit)
            prompts = target.prompt.opened if target.prompt.dialog else None
            if due and not await due:
                return
            async with in_order:
                if typing.changes != changes and not typing.reason:
                    typing.log_dropped(target, message, recording)
                    return
                if due and message.dialog and prompts not in (None, target.prompt.opened):
                    raise MessageRejected("the prompt that it matched has gone")
                if not step.match.trigger.pattern and self._waits_already(message, target):
                    raise MessageRejected(f"its last text still waits for {target.listed.label}")
                is_stopped = (message.source, recording) in self._delivery.loops.stopped
                if not (is_stopped or self._is_answered_already(message, target)):
                    await self._delivery.accept(message, target, origin=recording)
        except AutomaticTypingOff:
            pass
        except (MessageRejected, Refused) as error:
            self._warn(step, str(error))

    def _message(self, step: Step, origin: WatchedPane | None) -> Message:
        return Message(
            checked_text(step.text, may_be_empty=True),
            source=SOURCE + step.match.trigger.name,
            cause=self._cause(origin, step.match.line[:LONGEST_CAUSE]),
            is_choice=step.action.kind == "answer",
        )

    def _cause(self, origin: WatchedPane | None, text: str) -> str:
        return UNRECORDED if origin and not self._context.active_config.records(origin.listed) else text

    def _target(self, step: Step, origin: WatchedPane | None) -> WatchedPane:
        if (name := _target_name(step)) is not None:
            return self._fleet.addressed_by(name)
        if origin is None:
            raise MessageRejected(
                "its pane has gone" if step.scene.pane else "it has no pane, so it needs a target"
            )
        trigger = step.match.trigger
        # Nothing that it printed has chosen this pane, and a shell would run the text as a command.
        if (trigger.every or trigger.event == "silent") and not (origin.status.agent or origin.wrap_name):
            raise MessageRejected(
                f"no agent runs in {origin.listed.label}; any other program must be its `target`"
            )
        return origin

    async def _address(self, step: Step, message: Message, target: WatchedPane, hit: _Hit | None) -> None:
        asked = None
        if hit and target is hit.pane and hit.match.trigger.pattern:
            asked = await self._address_to_origin(step, message, hit)
        else:
            await self._delivery.address(message, target)
            if hit and target is hit.pane:
                message.agent, asked = hit.agent or message.agent, hit.asked
        if asked:
            address_to_dialog(message, step.match, target.lanes.scanner.matcher, asked)
            if message.approved:
                await asyncio.to_thread(check_nothing_is_hidden, asked, message.agent, target.listed)
            if asked.command:
                message.cause = self._cause(target, redact(asked.command.drawn))
        elif _needs_dialog(step):
            raise MessageRejected(f"{target.listed.label} shows no prompt that it matched")
        elif _needs_prompt(step) and not (message.line or message.closing_question):
            raise MessageRejected(
                f"{message.text.strip()} is a bare answer, "
                f"and it matched no prompt or closing question in {target.listed.label}"
            )

    def _waits_already(self, message: Message, pane: WatchedPane) -> bool:
        """Or a timer would pile up texts for a busy agent, which then gets them all in a row."""
        return any(
            (queued.recording, queued.message.source, queued.message.text)
            == (pane.output.recording, message.source, message.text)
            and queued.message.verdict.status != "injecting"
            for queued in self._delivery.messages.unfinished
        )

    async def _address_to_origin(self, step: Step, message: Message, hit: _Hit) -> Dialog | None:
        """Returns the dialog that it matched, which may come a moment after the line that matched."""
        await asyncio.sleep(hit.time + SETTLE_SECONDS - time.monotonic())
        snapshot = await self._delivery.address(message, hit.pane)
        while not hit.asked and snapshot.screen_state.state in ("working", "unknown"):
            if time.monotonic() > hit.time + _DIALOG_FOLLOWS_SECONDS:
                break
            await asyncio.sleep(SETTLE_SECONDS)
            snapshot = await self._delivery.address(message, hit.pane)
        message.agent = hit.agent or message.agent
        asked, showing = hit.asked, snapshot.screen_state.dialog
        # A menu with no profile may have been seen half printed.
        if showing and not (asked and (hit.agent or asked.question != showing.question)):
            asked = (
                showing
                if matched_dialog(hit.match, hit.pane.lanes.scanner.matcher, showing, snapshot)
                else asked
            )
        if asked is None:
            message.line = matched_line(hit.match, snapshot)
            if message.line is not None:
                message.text = as_line_takes(message.text, message.line)
            elif _needs_prompt(step):
                message.closing_question = matched_question(hit.match, snapshot)
        elif hit.asked is None:
            self._delivery.loops.note_hit(
                (message.source, hit.pane.output.recording), asked.id, "", asks=True
            )
        return asked

    def _is_answered_already(self, message: Message, pane: WatchedPane) -> bool:
        """A pattern can match one prompt twice, and the second answer would reach the next prompt."""
        asked = (message.dialog, message.line, message.closing_question)
        return (message.is_reply or message.closing_question is not None) and any(
            queued.recording == pane.output.recording
            and (queued.message.dialog, queued.message.line, queued.message.closing_question) == asked
            and queued.message.verdict.status != "injecting"
            for queued in self._delivery.messages.unfinished
        )

    async def _break(self, loop: list[LoopKey]) -> None:
        names = sorted({source.removeprefix(SOURCE) for source, _ in loop})
        panes = [pane for _, recording in loop if (pane := self._delivery.pane_of(recording))]
        where = ", ".join(sorted({pane.listed.label for pane in panes}))
        for name in names:
            others = " and ".join(other for other in names if other != name)
            self._events.warn(
                f"{_STOPPED} trigger {name}, whose typing "
                f"{f'forms a loop with {others}' if others else 'feeds itself'} in {where}; "
                "mute and unmute it to let it type there again",
                trigger=name,
                sticky=True,
            )
        waiting = [
            p.message for p in self._delivery.messages.unfinished if (p.message.source, p.origin) in loop
        ]
        stopped = DeliveryVerdict("cancelled", f"{_STOPPED} {' and '.join(names)}")
        await self._delivery.report({message: stopped for message in waiting if not message.typed})

    def _warn(self, step: Step, cause: str) -> None:
        if self._drop_warnings.allows():
            name = step.match.trigger.name
            self._events.warn(f"trigger {name} sent nothing: {cause}", step.scene.pane or None, name)


def _target_name(step: Step) -> str | None:
    """The pane that the text is for, if not that of the hit."""
    return step.action.target if step.action.kind == "send_keys" else None


def _needs_dialog(step: Step) -> bool:
    is_limited = bool(step.match.trigger.if_command) and _target_name(step) is None
    return step.action.kind == "answer" or is_limited


def _needs_prompt(step: Step) -> bool:
    """Whether the text is dropped, rather than sent as a message, if the trigger has matched no prompt."""
    return _needs_dialog(step) or is_bare_answer(step.text)


def _asked_by(pane: WatchedPane, match: Match) -> Dialog | None:
    if not match.trigger.pattern:
        return pane.prompt.dialog if match.trigger.event == "blocked" else None
    dialog = pane.screen_state.dialog if pane.screen_state else None
    return dialog if dialog and matched_dialog(match, pane.lanes.scanner.matcher, dialog) else None
