"""Waits for a pane to be idle, to open a prompt, or to lose its program."""

import contextlib
import time
from typing import Literal

from agentwire_tui.delivery.message import Message, MessageRejected
from agentwire_tui.delivery.programs import SHELLS
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.queues.message_table import QueuedMessage
from agentwire_tui.features.scripting.turn_history import TurnHistory
from agentwire_tui.features.scripting.wait import Verdict, Wait
from agentwire_tui.protocol.scripting import WaitGoal

# In this time a trigger answers a new prompt, an answered one closes, and a program reacts to its input.
_REACTION_SECONDS = 1.0
_SHELL_CHECK_SECONDS = 0.5  # each check runs tmux

_ShellState = Literal["at_prompt", "busy", "absent"]


class StateWait(Wait):
    """Waits for one of the goals of `wait --for`."""

    def __init__(self, pane: WatchedPane, goal: WaitGoal, context: EngineContext, turns: TurnHistory) -> None:
        super().__init__(pane)
        self._goal, self._delivery, self._turns = goal, context.delivery, turns
        self._began = time.time()
        self._agent = pane.status.agent  # the last that was seen
        self._has_run_program = False
        self._shell: _ShellState = "absent"
        self._shell_checked_at = 0.0

    async def check(self) -> Verdict:
        self._agent = self.pane.status.agent or self._agent
        ending = self.how_it_ended() or self.how_agent_left(self._agent)
        if self._goal == "exit":
            has_exited = ending or await self._is_back_at_shell()
            program, prompt = self._agent or self.pane.listed.command, self.pane.prompt.event
            reason = f"{program} in {self.name} to exit" + (f"; {self.what_it_does()}" if prompt else "")
            return Verdict("done") if has_exited else Verdict("waiting", reason)
        if ending:
            return Verdict("failed", ending)
        if self._goal == "blocked":
            is_blocked = self.state == "blocked" and self.pane.prompt.event
            return Verdict("done") if is_blocked else Verdict("waiting", f"{self.name} to open a prompt")
        return await self._check_idle()

    async def _check_idle(self) -> Verdict:
        pane, now = self.pane, time.time()
        messages = [
            each for each in self._delivery.messages.by_id.values() if each.recording == pane.output.recording
        ]
        waiting = sorted(
            (each for each in messages if not each.message.finished), key=lambda each: each.position
        )
        delivered = (each for each in messages if each.message.verdict.status == "delivered")
        last = max(delivered, key=lambda each: each.changed, default=None)
        may_react = last is not None and now < last.changed + _REACTION_SECONDS
        if self.state == "blocked" and (prompt := pane.prompt.event):
            is_new = now < prompt["time"] + _REACTION_SECONDS
            if not (is_new or may_react or any(map(_answers_prompt, waiting))):
                return Verdict("failed", self.what_it_does())
        if waiting:
            verdict = waiting[0].message.verdict
            status = f"{verdict.status}: {verdict.reason}" if verdict.reason else verdict.status
            return self._not_idle(f"message {waiting[0].message.id} is {status}")
        if self.state != "idle":
            return self._not_idle(self.what_it_does())
        is_settled = self._turns.is_at_rest(pane, last) if pane.status.agent else not may_react
        if not is_settled:
            return self._not_idle("it has only just had a message, or ended its turn")
        if not pane.status.is_agent and await self._shell_state() == "busy":
            return self._not_idle(f"its shell is running {pane.listed.command}")
        return Verdict("done", self._remark(messages))

    def _not_idle(self, reason: str) -> Verdict:
        return Verdict("waiting", f"{self.name} to be idle; {reason}")

    def _remark(self, messages: list[QueuedMessage]) -> str:
        """Says why an idle pane may not have done its task."""
        for queued in messages:
            verdict = queued.message.verdict
            if verdict.status != "delivered" and queued.changed > self._began - _REACTION_SECONDS:
                return f"message {queued.message.id} to {self.name} is {verdict.status}: {verdict.reason}"
        facts = self.pane.session_facts
        return f"{self.name} {facts.limit_in_words}" if facts.limited else ""

    async def _is_back_at_shell(self) -> bool:
        """Whether the program that a shell ran has ended, which may have been before the wait began."""
        if self._agent:
            return False
        shell = await self._shell_state() if self.pane.listed.command in SHELLS else "busy"
        if shell == "busy":
            self._has_run_program = True
            return False
        has_started_none = shell == "at_prompt" and self._shell_checked_at > self._began + _REACTION_SECONDS
        return self._has_run_program or has_started_none or bool(self.pane.screen_state.exited)

    async def _shell_state(self) -> _ShellState:
        """Says what the pane's interactive shell does. It is busy if a message for it would have to wait."""
        if time.time() > self._shell_checked_at + _SHELL_CHECK_SECONDS:
            probe, verdict = Message("true"), None
            with contextlib.suppress(MessageRejected):
                verdict = await self._delivery.forecast(probe, self.pane)
            would_wait = verdict is not None and verdict.status == "queued"
            self._shell = "absent" if not probe.shell else "busy" if would_wait else "at_prompt"
            self._shell_checked_at = time.time()
        return self._shell


def _answers_prompt(queued: QueuedMessage) -> bool:
    message = queued.message
    is_for_prompt = message.is_reply or message.question is not None or message.when == "interrupt"
    return is_for_prompt and message.verdict.status != "held"
