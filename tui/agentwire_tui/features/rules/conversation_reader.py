"""Feeds each agent's captures to a `Conversation`, for as long as stream rules or plans need them."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable

from agentwire_tui.agents.output import OutputLine
from agentwire_tui.agents.output_blocks import status_thought
from agentwire_tui.agents.profile import Profile
from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.features.rules.checker import CorrectionCounts
from agentwire_tui.features.rules.conversation import Conversation
from agentwire_tui.protocol.events import Delivery, Event
from agentwire_tui.watching.line import LiveLine

# An agent that starts, is resized or is told to resume prints an old conversation within this time.
_REPLAY_SECONDS = 5.0

log = logging.getLogger(__name__)


class AgentRun:
    """One run of an agent in a pane."""

    def __init__(self, pane: WatchedPane, profile: Profile, on_session_end: "SessionEnd") -> None:
        self.pane, self.conversation = pane, Conversation(profile)
        self.counts, self._on_session_end = CorrectionCounts(), on_session_end
        self.turn = 0  # rises whenever the agent may have been given something else to do
        self.is_resting = False
        self.skipped: set[str] = set()  # the rules that were held back, and listed, in this turn
        self._is_first = True
        self._added: list[LiveLine] | None = None
        self._lines: list[LiveLine] = []
        self._prompts = pane.prompt.opened
        self._draft, self._size = "", (0, 0)
        self._may_clear_until = 0.0  # after a draft such as `/cle`, which Enter completes
        self._replays_until = time.monotonic() + _REPLAY_SECONDS

    def next_turn(self) -> None:
        self.turn += 1
        self.skipped.clear()

    def end_session(self) -> None:
        self.counts.is_over, self._may_clear_until = True, 0.0
        self.counts, self.conversation.last, self.conversation.request = CorrectionCounts(), None, ""
        self._on_session_end(self)

    def expect_reply(self, words: str) -> None:
        """To words that the agent is given, or may be in a moment."""
        is_command = self.conversation.profile.sending.command.search(words)
        self._replays_until = time.monotonic() + _REPLAY_SECONDS if is_command else 0
        self.next_turn()

    def read(self, screen_state: ScreenState) -> None:
        pane, conversation = self.pane, self.conversation
        conversation.profile = screen_state.profile or conversation.profile
        self._note_signs(screen_state)
        lane = pane.lanes.screen_lane
        if lane.added is not self._added and screen_state.state != "unknown":
            is_replay = self._is_first or time.monotonic() < self._replays_until
            self._added = lane.added
            output = [line for line in lane.output if line.role != "dialog"]
            identities = self._identify(output, lane.transcript.showing, lane.added)
            may_clear = time.monotonic() < self._may_clear_until and screen_state.state == "idle"
            if may_clear and not screen_state.scrolled and conversation.has_lost_sight_of_end(identities):
                self.end_session()
            conversation.show(
                output, identities, set() if is_replay else set(lane.added), screen_state.scrolled
            )
        self.is_resting = screen_state.state == "idle" == pane.status.state(printing=False)
        if screen_state.state != "unknown":
            conversation.note_work(screen_state.state != "blocked" and not self.is_resting)
        if pane.screen and conversation.profile.working.thought:
            conversation.add_thought(status_thought(pane.screen, screen_state), not self._is_first)
        if pane.prompt.dialog and pane.prompt.opened != self._prompts:
            conversation.add_call_from(pane.prompt.dialog)
        self._prompts, self._is_first = pane.prompt.opened, False

    def _note_signs(self, screen_state: ScreenState) -> None:
        screen, sending = self.pane.screen, self.conversation.profile.sending
        size, self._size = self._size, (screen.width, screen.height) if screen else self._size
        if screen_state.state in ("working", "blocked"):
            self._replays_until = 0
        elif screen_state.state == "idle" and (draft := screen_state.draft or self._draft):
            self.expect_reply(draft)
        if self.is_resting and (size != self._size or screen_state.state == "unknown"):
            self._replays_until = time.monotonic() + _REPLAY_SECONDS
        if screen_state.state == "unknown":
            return
        if screen_state.draft:
            self.conversation.note_user_text(screen_state.draft)
            self._may_clear_until = 0.0
        elif sending.new_session.search(self._draft):
            self.end_session()
        elif len(self._draft) > 1 and sending.new_session.may_become(self._draft):
            self._may_clear_until = time.monotonic() + _REPLAY_SECONDS
        self._draft = screen_state.draft

    def _identify(
        self, output: list[OutputLine], showing: list[LiveLine], added: list[LiveLine]
    ) -> list[LiveLine | None]:
        """The lane's line for each, where it still has one: those that reached the history it has let go."""
        by_text = defaultdict(list)
        for line in dict.fromkeys(
            [*(line for line in (*self._lines, *added) if line not in showing), *showing]
        ):
            by_text[line.text].append(line)
        self._lines = showing
        return [by_text[line.text].pop() if by_text[line.text] else None for line in reversed(output)][::-1]


SessionEnd = Callable[[AgentRun], None]


class ConversationReader:
    def __init__(self, context: EngineContext, text_of: Callable[[Delivery], str]) -> None:
        self._context, self._text_of = context, text_of
        self.by_pane: dict[str, AgentRun] = {}
        self.on_session_end: list[SessionEnd] = []  # the agent has left, or has been told to start afresh
        self._followers: list[Callable[[AgentRun], None]] = []

    def follow(self, follower: Callable[[AgentRun], None], wanted: bool) -> None:
        was_on = bool(self._followers)
        self._followers = [other for other in self._followers if other != follower] + [follower] * wanted
        if self._followers and not was_on:
            self._context.panes.topics.screen_read.subscribe(self._on_screen)
            self._context.events.emitted.subscribe(self._on_event)
        elif was_on and not self._followers:
            self._context.panes.topics.screen_read.unsubscribe(self._on_screen)
            self._context.events.emitted.unsubscribe(self._on_event)
            self.by_pane.clear()

    def _on_event(self, event: Event) -> None:
        if event["type"] == "pane" and (event["agent"] is None or event["state"] in ("dead", "gone")):
            self._leave(event["pane"])
        elif event["type"] == "delivery" and event["status"] == "injecting" and event["pane"] in self.by_pane:
            run, text = self.by_pane[event["pane"]], self._text_of(event)
            run.expect_reply(text)
            run.conversation.note_user_text(text)

    def _leave(self, pane: str) -> None:
        if run := self.by_pane.pop(pane, None):
            run.end_session()

    def _session_ended(self, run: AgentRun) -> None:
        for listener in self.on_session_end:
            listener(run)

    def _on_screen(self, pane: WatchedPane) -> None:
        screen_state = pane.screen_state
        if not (screen_state and screen_state.profile and screen_state.agent == pane.status.agent):
            return
        run = self.by_pane.get(pane.id)
        if not (run and run.pane is pane and run.conversation.profile.agent == screen_state.agent):
            self._leave(pane.id)
            run = self.by_pane[pane.id] = AgentRun(pane, screen_state.profile, self._session_ended)
        try:
            run.read(screen_state)
            for follower in self._followers:
                follower(run)
        except Exception:
            log.exception("following the conversation in %s failed", pane.listed.label)
        run.conversation.take_changed()
        if run.is_resting:
            run.conversation.end_turn()
            run.next_turn()
