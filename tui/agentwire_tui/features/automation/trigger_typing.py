"""Runs the `send_keys` and `answer` actions. A trigger's text goes through the queue like any other."""

import asyncio
import time
from collections.abc import Collection
from typing import NamedTuple
from weakref import WeakKeyDictionary

from agentwire_tui.actions.action import Action, ActionResult, Step
from agentwire_tui.actions.kinds.answer import AnswerAction
from agentwire_tui.actions.kinds.send_keys import SendKeysAction
from agentwire_tui.agents.dialog import Dialog
from agentwire_tui.agents.terminal import SETTLE_SECONDS
from agentwire_tui.base.errors import Refused
from agentwire_tui.base.rate_limit import RateLimit
from agentwire_tui.base.tasks import TaskSet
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
from agentwire_tui.engine.panes.pane_prompt import PanePrompt
from agentwire_tui.engine.queues.typing_gate import LONGEST_CAUSE, UNRECORDED
from agentwire_tui.features.automation.delays import Delays
from agentwire_tui.features.automation.program_answers import answer_in, fires_on, give_answer
from agentwire_tui.features.automation.trigger_replies import (
    address_to_dialog,
    as_line_takes,
    check_nothing_is_hidden,
    matched_dialog,
    matched_line,
    matched_question,
)
from agentwire_tui.text.redact.lines import redact
from agentwire_tui.triggers.answers import is_bare_answer
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Match

SOURCE = "trigger:"
_DIALOG_FOLLOWS_SECONDS = 2.0
_STOPPED = "the loop breaker stopped"


class _Hit(NamedTuple):
    """What the pane showed when the trigger fired."""

    pane: WatchedPane
    match: Match
    asked: Dialog | None  # the dialog that it matched, as far as that was known at once
    agent: str | None
    time: float
    serial: int | None  # of the pane's open prompt


class TriggerTyping:
    """Finds out whom each step's text is for, and whether it may be typed. Then it queues the text."""

    def __init__(self, context: EngineContext, delays: Delays) -> None:
        self._context = context
        self._delivery = context.delivery
        self._panes = context.panes
        self._delays = delays
        self._events = context.events
        self._in_order: WeakKeyDictionary[WatchedPane, asyncio.Lock] = WeakKeyDictionary()
        self._tasks = TaskSet()
        self._drop_warnings = RateLimit(5, 30)

    def run(self, step: Step) -> None:
        """Starts to queue the step's text, or only logs it while automatic typing is off."""
        match, hit_pane = step.match, self._panes.by_recording(step.origin.recording)
        key = (SOURCE + match.trigger.name, step.origin.recording)
        if key in self._delivery.loops.stopped or self._delivery.closing:
            return
        hit, is_off = None, bool(self._delivery.typing.reason)
        if hit_pane:
            asked = None if _target_name(step) else _asked_by(hit_pane, match)
            hit = _Hit(
                hit_pane, match, asked, hit_pane.status.agent, time.monotonic(), hit_pane.prompt.serial
            )
        try:
            if len(self._tasks) >= MOST_WAITING:
                raise MessageRejected("its hits come faster than they can be queued")
            # An answer is logged only once it is known that it would have been given.
            if is_off and not (_needs_prompt(step) or (hit and hit.asked)):
                self._delivery.typing.allows_message(
                    self._target(step, hit_pane), self._message(step, hit_pane), step.origin.recording
                )
                return
        except (MessageRejected, Refused) as error:
            self._warn(step, str(error))
            return
        loop = None
        # A timer fires whatever is typed, so it cannot feed itself.
        if step.origin.recording and not (is_off or match.trigger.every):
            asked = hit.asked if hit else None
            line = f"{match.line} {asked.id}" if asked else match.line
            loop = self._delivery.loops.note_hit(
                key, line, match.text, asks=bool(asked) or is_plain_question(line), is_far=hit is None
            )
        if is_off:
            work = self._log_dry_run(step, hit)
        elif loop:
            work = self._stop_loop(loop)
        else:
            due = self._delays.start(step) if step.action.delay else None
            work = self._queue(step, hit, due, self._delivery.typing.changes)
        self._tasks.spawn(work)

    async def try_out(self, step: Step) -> ActionResult:
        """Runs the step for a trial. Its line was never printed, so it answers and awaits no prompt."""
        pane = self._panes.by_recording(step.origin.recording)
        if isinstance(step.action, AnswerAction):
            return self._describe_answer(step, pane)
        try:
            message, target = self._message(step, pane), self._target(step, pane)
            if _needs_prompt(step):
                raise MessageRejected("it would only answer a prompt, which a trial never does")
            if not self._delivery.typing.allows_message(target, message, ""):
                raise AutomaticTypingOff(self._delivery.typing.reason)
            verdict = await self._delivery.forecast(message, target)
            if verdict and verdict.status != "queued":
                raise MessageRejected(verdict.reason)
            await self._delivery.accept(message, target)
        except (MessageRejected, Refused) as error:
            return ActionResult(False, f"nothing was typed: {error}")
        return ActionResult(
            True, f"queued for {target.listed.mention}" + (f": {verdict.reason}" if verdict else "")
        )

    def _describe_answer(self, step: Step, pane: WatchedPane | None) -> ActionResult:
        """Says what `answer` would make of the pane's open prompt. A trial presses no key."""
        dialog = pane.prompt.dialog if pane else None
        if pane is None or dialog is None:
            return ActionResult(True, f"a real hit would answer {step.text}; a trial presses no key")
        trigger, matcher = (
            step.match.trigger,
            Matcher([step.match.trigger] if step.match.trigger.pattern else [], lambda *_: None),
        )
        try:
            if trigger.pattern and dialog.is_from_program:
                raise MessageRejected("with a pattern, only send_keys replies to an ordinary program's line")
            if not fires_on(trigger, dialog):
                raise MessageRejected(f"it is a {dialog.kind}, which `prompts` leaves out")
            if trigger.pattern and not matched_dialog(step.match, matcher, dialog):
                raise MessageRejected("the pattern does not match it")
            if dialog.is_from_program:
                answer_in(self._message(step, pane), pane, dialog)
            else:
                address_to_dialog(self._message(step, pane), step.match, matcher, dialog)
        except MessageRejected as error:
            return ActionResult(False, f"it would leave the prompt in {pane.listed.mention} alone: {error}")
        return ActionResult(
            True,
            f"it would answer {step.text} to the prompt in {pane.listed.mention}; a trial presses no key",
        )

    async def withdraw(self, triggers: Collection[str], reason: str) -> None:
        """Cancels the texts of these triggers that still wait."""
        self._delays.cancel(lambda step: step.match.trigger.name in triggers and is_typing(step.action))
        sources = {SOURCE + name for name in triggers}
        waiting = [each.message for each in self._delivery.messages.unfinished]
        verdict = DeliveryVerdict("cancelled", reason)
        await self._delivery.report({m: verdict for m in waiting if m.source in sources and not m.typed})

    def resume(self, trigger: str) -> None:
        """Lets a trigger that the loop breaker has stopped type again."""
        self._delivery.loops.resume(SOURCE + trigger)
        self._events.withdraw(f"loop:{trigger}")

    async def close(self) -> None:
        await self._tasks.close()

    async def _log_dry_run(self, step: Step, hit: _Hit | None) -> None:
        """Logs the answer that would have been given if automatic typing were on."""
        hit_pane = hit.pane if hit else None
        try:
            message, target = self._message(step, hit_pane), self._target(step, hit_pane)
            await self._address(step, message, target, hit)
            self._delivery.typing.log_dropped(target, message, target.output.recording)
        except (MessageRejected, Refused) as error:
            self._warn(step, str(error))

    async def _queue(
        self, step: Step, hit: _Hit | None, due: asyncio.Future[bool] | None, changes: int
    ) -> None:
        """Addresses the text now, and queues it after any delay.

        So even a delayed text is for the program and the prompt that were there at the hit.
        """
        hit_pane, typing = hit.pane if hit else None, self._delivery.typing
        recording = step.origin.recording  # which may be on another host
        try:
            message, target = self._message(step, hit_pane), self._target(step, hit_pane)
            in_order = self._in_order.setdefault(target, asyncio.Lock())
            async with in_order:
                await self._address(step, message, target, hit)
            serial = target.prompt.serial
            if due and not await due:
                return
            async with in_order:
                if typing.changes != changes and not typing.reason:
                    typing.log_dropped(target, message, recording)
                    return
                if due and message.dialog and serial is not None and not target.prompt.is_still(serial):
                    raise MessageRejected("the prompt that it matched has gone")
                if not step.match.trigger.pattern and self._waits_already(message, target):
                    raise MessageRejected(f"its last text still waits for {target.listed.mention}")
                is_stopped = (message.source, recording) in self._delivery.loops.stopped
                if is_stopped or self._is_answered_already(message, target):
                    return
                if hit and hit.asked and hit.asked.is_from_program:
                    await give_answer(self._context, message, target, hit.asked, hit.serial)
                else:
                    await self._delivery.accept(message, target, origin=recording)
        except AutomaticTypingOff:
            pass
        except (MessageRejected, Refused) as error:
            self._warn(step, str(error))

    def _message(self, step: Step, hit_pane: WatchedPane | None) -> Message:
        return Message(
            checked_text(step.text, may_be_empty=True),
            source=SOURCE + step.match.trigger.name,
            cause=self._cause(hit_pane, step.match.line[:LONGEST_CAUSE]),
            is_choice=isinstance(step.action, AnswerAction),
        )

    def _cause(self, hit_pane: WatchedPane | None, text: str) -> str:
        return UNRECORDED if hit_pane and not self._context.active_config.records(hit_pane.listed) else text

    def _target(self, step: Step, hit_pane: WatchedPane | None) -> WatchedPane:
        """Returns the pane that gets the text, or raises `MessageRejected`."""
        if (name := _target_name(step)) is not None:
            return self._panes.addressed_by(name)
        if hit_pane is None:
            raise MessageRejected(
                "its pane has gone" if step.origin.pane else "it has no pane, so it needs a target"
            )
        trigger = step.match.trigger
        # Nothing that it printed has chosen this pane, and a shell would run the text as a command.
        if (trigger.every or trigger.event == "silent") and not (hit_pane.status.agent or hit_pane.wrap_name):
            raise MessageRejected(
                f"no agent runs in {hit_pane.listed.mention}; any other program must be its `target`"
            )
        return hit_pane

    async def _address(self, step: Step, message: Message, target: WatchedPane, hit: _Hit | None) -> None:
        """Fixes whom the message is for. Raises `MessageRejected` if the trigger may not send it there."""
        if hit and hit.asked and hit.asked.is_from_program:
            answer_in(message, target, hit.asked)
            return
        asked = None
        if hit and target is hit.pane and hit.match.trigger.pattern:
            asked = await self._address_to_hit_pane(step, message, hit)
        else:
            await self._delivery.address(message, target)
            if hit and target is hit.pane:
                message.agent, asked = hit.agent or message.agent, hit.asked
        if asked:
            address_to_dialog(message, step.match, target.reader.scanner.matcher, asked)
            if message.approved:
                await asyncio.to_thread(check_nothing_is_hidden, asked, message.agent, target.listed)
            if asked.command:
                message.cause = self._cause(target, redact(asked.command.drawn))
        elif _needs_dialog(step):
            raise MessageRejected(f"{target.listed.mention} shows no prompt that it matched")
        elif _needs_prompt(step) and not (message.line or message.closing_question):
            raise MessageRejected(
                f"{message.text.strip()} is a bare answer, "
                f"and it matched no prompt or closing question in {target.listed.mention}"
            )

    def _waits_already(self, message: Message, pane: WatchedPane) -> bool:
        """Whether the same text still waits. A timer must not pile up texts for a busy agent."""
        return any(
            (queued.recording, queued.message.source, queued.message.text)
            == (pane.output.recording, message.source, message.text)
            and queued.message.verdict.status != "injecting"
            for queued in self._delivery.messages.unfinished
        )

    async def _address_to_hit_pane(self, step: Step, message: Message, hit: _Hit) -> Dialog | None:
        """Addresses the message to the pane of the hit, and returns the dialog that the pattern matched.

        That dialog may come a moment after the line that matched.
        """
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
                if matched_dialog(hit.match, hit.pane.reader.scanner.matcher, showing, snapshot)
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
        return asked and await with_confirmed_command(asked, hit.pane.prompt)

    def _is_answered_already(self, message: Message, pane: WatchedPane) -> bool:
        """Whether an answer to this prompt waits. A pattern can match one prompt twice."""
        asked = (message.dialog, message.line, message.closing_question)
        return (message.is_reply or message.closing_question is not None) and any(
            queued.recording == pane.output.recording
            and (queued.message.dialog, queued.message.line, queued.message.closing_question) == asked
            and queued.message.verdict.status != "injecting"
            for queued in self._delivery.messages.unfinished
        )

    async def _stop_loop(self, loop: list[LoopKey]) -> None:
        """Warns of the triggers that feed each other, and cancels their waiting texts."""
        names = sorted({source.removeprefix(SOURCE) for source, _ in loop})
        panes = [pane for _, recording in loop if (pane := self._panes.by_recording(recording))]
        where = ", ".join(sorted({pane.listed.mention for pane in panes})) or "panes of other hosts"
        for name in names:
            others = " and ".join(other for other in names if other != name)
            self._events.warn(
                f"{_STOPPED} trigger {name}, whose typing "
                f"{f'forms a loop with {others}' if others else 'feeds itself'} in {where}; "
                "mute and unmute it to let it type there again",
                trigger=name,
                sticky=True,
                key=f"loop:{name}",
            )
        waiting = [
            p.message for p in self._delivery.messages.unfinished if (p.message.source, p.origin) in loop
        ]
        stopped = DeliveryVerdict("cancelled", f"{_STOPPED} {' and '.join(names)}")
        await self._delivery.report({message: stopped for message in waiting if not message.typed})

    def _warn(self, step: Step, cause: str) -> None:
        if self._drop_warnings.allows():
            name = step.match.trigger.name
            self._events.warn(f"trigger {name} sent nothing: {cause}", step.origin.pane or None, name)


async def with_confirmed_command(dialog: Dialog, prompt: PanePrompt) -> Dialog:
    """Returns the dialog as its prompt has it, which opens only once a session file could give the command.

    A pattern matches the screen at once, when that command is still unknown.
    """
    if dialog.command is None or dialog.command.exact is not None:
        return dialog
    until = time.monotonic() + _DIALOG_FOLLOWS_SECONDS
    while not (prompt.dialog and prompt.dialog.id == dialog.id):
        if time.monotonic() > until:
            return dialog
        await asyncio.sleep(SETTLE_SECONDS)
    return prompt.dialog


def is_typing(action: Action) -> bool:
    return isinstance(action, SendKeysAction | AnswerAction)


def _target_name(step: Step) -> str | None:
    """Returns the pane that the text is for, if that is not the pane of the hit."""
    return step.action.target if isinstance(step.action, SendKeysAction) else None


def _needs_dialog(step: Step) -> bool:
    is_limited = bool(step.match.trigger.if_command) and _target_name(step) is None
    return isinstance(step.action, AnswerAction) or is_limited


def _needs_prompt(step: Step) -> bool:
    """Whether the text is dropped, rather than sent as a message, if the trigger has matched no prompt."""
    return _needs_dialog(step) or is_bare_answer(step.text)


def _asked_by(pane: WatchedPane, match: Match) -> Dialog | None:
    """Returns the pane's open dialog if the match belongs to it."""
    if not match.trigger.pattern:
        return pane.prompt.dialog if match.trigger.event == "blocked" else None
    dialog = pane.screen_state.dialog
    if dialog is None or dialog.is_from_program:
        return None
    return dialog if matched_dialog(match, pane.reader.scanner.matcher, dialog) else None
