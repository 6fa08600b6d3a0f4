"""Waits for the reply of the turn that one message starts, and never takes another turn's for it."""

import time
from collections.abc import Sequence

from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.queues.message_table import QueuedMessage
from agentwire_tui.features.review.replies import reply_in_file
from agentwire_tui.features.scripting.turn_history import TurnHistory
from agentwire_tui.features.scripting.wait import Verdict, Wait
from agentwire_tui.features.session_files.conversation import SessionTurn
from agentwire_tui.features.session_files.feature import SessionFilesFeature
from agentwire_tui.text.line_key import line_key
from agentwire_tui.text.redact.lines import redact

_CLOCK_SECONDS = 0.01  # by which a file's times are rounded
_ONLY_SHOWN = "this is only what the pane showed, as the agent has no session file that can be read"


class ReplyWait(Wait):
    """Finds the message in the agent's session file, or else goes by the order of turns in the pane."""

    def __init__(
        self, pane: WatchedPane, queued: QueuedMessage, turns: TurnHistory, session_files: SessionFilesFeature
    ) -> None:
        super().__init__(pane)
        self._queued, self._turns, self._session_files = queued, turns, session_files
        self._key = line_key(queued.message.shown_text)
        self._written: SessionTurn | None = None  # the message's turn in the session file

    async def check(self) -> Verdict:
        message, pane = self._queued.message, self.pane
        if message.verdict.status != "delivered":
            reason = f": {message.verdict.reason}" if message.verdict.reason else ""
            if message.finished:
                return Verdict("failed", f"the message is {message.verdict.status}{reason}")
            return Verdict(
                "waiting",
                f"message {message.id} to go to {self.name}; it is {message.verdict.status}{reason}",
            )
        typed_at = self._turns.typed_at(self._queued)
        is_at_rest = self._turns.is_at_rest(pane, self._queued)
        has_ended = self.how_it_ended() or (not pane.status.agent and pane.screen_state.exited)
        written = await self._session_files.recent_turns(pane, catch_up=is_at_rest)
        verdict = self._verdict_of_file(written, typed_at, is_at_rest)
        if self._written is None or is_at_rest or has_ended:
            verdict = verdict or self._verdict_of_pane(typed_at)
        if verdict:
            return verdict
        if has_ended:
            return Verdict(
                "failed", f"{self.how_it_ended() or f'{message.agent} has exited'} before it replied"
            )
        if is_at_rest:
            return self._no_reply()
        return Verdict("waiting", f"the reply; {self.what_it_does()}")

    def _verdict_of_file(
        self, turns: Sequence[SessionTurn], typed_at: float, is_at_rest: bool
    ) -> Verdict | None:
        later = [turn for turn in turns if turn.asked_at >= typed_at - _CLOCK_SECONDS]
        turn = self._written = self._written or next(filter(self._has_message, later), None)
        if turn is None:
            return None
        for following in (each for each in later if each.asked_at > turn.asked_at):
            if turn.parts or turn.is_cut or turn.hit_limit or not following.joins_turn:
                break
            turn = self._written = following
        else:
            if not is_at_rest:
                return None
        if turn.is_answered:
            return Verdict("done", text=reply_in_file(turn)["text"])
        return None if is_at_rest and turn is turns[-1] and not turn.is_cut else self._no_reply()

    def _has_message(self, turn: SessionTurn) -> bool:
        """Whether the turn is the message's. An agent may add to the text, as for a file that it names."""
        return self._key in line_key(redact(turn.prompt))

    def _verdict_of_pane(self, typed_at: float) -> Verdict | None:
        turn = self._turns.first_turn_after(self.pane, typed_at)
        until = (turn["began"] or turn["time"]) if turn else time.time()
        if self._turns.messages_shown(self.pane, typed_at, until) > 1:
            if turn or not self._turns.is_reporting(self.pane):
                return Verdict(
                    "failed", f"{self.name} has taken another message before it replied to this one"
                )
        elif turn:
            return Verdict("done", "" if turn["whole"] else _ONLY_SHOWN, turn["reply"])
        return None

    def _no_reply(self) -> Verdict:
        facts = self.pane.session_facts
        if facts.limited:
            return Verdict("failed", f"{self.name} {facts.limit_in_words}")
        return Verdict(
            "failed", f"{self.name} gave no reply: it was interrupted, met an error, or started no turn"
        )
