"""Waits for the reply of the turn that one message starts, and never takes another turn's for it."""

from collections.abc import Sequence

from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.queues.message_table import QueuedMessage
from agentwire_tui.features.review.replies import reply_in_file
from agentwire_tui.features.scripting.turn_history import TurnHistory
from agentwire_tui.features.scripting.wait import Verdict, Wait
from agentwire_tui.features.session_files.conversation import SessionTurn
from agentwire_tui.features.session_files.feature import SessionFilesFeature
from agentwire_tui.features.turns.merger import SeenMessage
from agentwire_tui.protocol.review import ONLY_SHOWN


class ReplyWait(Wait):
    """Finds the message in the agent's session file, or else goes by the order of turns in the pane."""

    def __init__(
        self, pane: WatchedPane, queued: QueuedMessage, turns: TurnHistory, session_files: SessionFilesFeature
    ) -> None:
        super().__init__(pane)
        self._queued, self._turns, self._session_files = queued, turns, session_files
        self._written: SessionTurn | None = None  # the message's turn in the session file

    async def check(self) -> Verdict:
        message, pane = self._queued.message, self.pane
        status, reason = message.verdict.status, message.verdict.reason
        if status != "delivered":
            if message.finished:
                return Verdict("failed", f"the message is {status}" + (f": {reason}" if reason else ""))
            return self._waiting(f"message {message.id} is {status}: {reason}" if reason else "")
        is_at_rest = self._turns.is_at_rest(pane, self._queued)
        ending = self.how_it_ended() or self.how_agent_left(message.agent)
        is_over = is_at_rest or ending is not None
        verdict = self._verdict_of_file(
            await self._session_files.recent_turns(pane, catch_up=is_over), is_over
        )
        if self._written is None or is_over:
            verdict = verdict or self._verdict_of_pane()
        if verdict:
            return verdict
        if is_over:
            return Verdict("failed", f"{ending} before it replied") if ending else self._no_reply()
        return self._waiting("" if self.state in ("idle", "working") else self.what_it_does())

    def _waiting(self, hindrance: str) -> Verdict:
        return Verdict("waiting", f"the reply of {self.name}" + (f"; {hindrance}" if hindrance else ""))

    def _verdict_of_file(self, turns: Sequence[SessionTurn], is_over: bool) -> Verdict | None:
        if self._written is None:
            place = self._turns.find_message(self._queued, [SeenMessage(t.asked_at, t.prompt) for t in turns])
            if place is None:
                return None
            self._written = turns[place]
        turn = self._written
        for following in [each for each in turns if each.asked_at > turn.asked_at]:
            if turn.parts or turn.is_cut or turn.hit_limit or not following.joins_turn:
                return _done(turn) if turn.is_answered else self._no_reply()
            turn = self._written = following  # one reply answers both
        if is_over and turn.is_answered:
            return _done(turn)
        return self._no_reply() if is_over and (turn.is_cut or turn.hit_limit) else None

    def _verdict_of_pane(self) -> Verdict | None:
        if turn := self._turns.turn_of(self.pane, self._queued):
            return Verdict("done", "" if turn["whole"] else ONLY_SHOWN, turn["reply"])
        if self._turns.is_overtaken(self.pane, self._queued) and not self._turns.is_reporting(self.pane):
            return Verdict("failed", f"{self.name} has taken another message before it replied to this one")
        return None

    def _no_reply(self) -> Verdict:
        facts = self.pane.session_facts
        if facts.limited:
            return Verdict("failed", f"{self.name} {facts.limit_in_words}")
        return Verdict(
            "failed", f"{self.name} gave no reply: it was interrupted, met an error, or started no turn"
        )


def _done(turn: SessionTurn) -> Verdict:
    return Verdict("done", text=reply_in_file(turn)["text"])
