"""Feeds each agent's screens to a `ConversationBuffer`, for as long as stream rules or plans need them."""

import time
from collections.abc import Callable

from agentwire_tui.agents.output_blocks import status_thought
from agentwire_tui.agents.profile import Profile
from agentwire_tui.base.topic import Topic
from agentwire_tui.engine.context import EngineContext
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.features.rules.conversation_buffer import ConversationBuffer
from agentwire_tui.features.rules.correction_counts import CorrectionCounts
from agentwire_tui.protocol.events import Event, Pane
from agentwire_tui.watching.frame import Frame

# An agent that starts, is resized or is told to resume prints an old conversation within this time.
_REPLAY_SECONDS = 5.0


def has_agent(pane: Pane) -> bool:
    """Returns whether a `pane` event shows an agent that still runs."""
    return pane["agent"] is not None and pane["state"] not in ("dead", "gone")


class AgentRun:
    """One agent in one pane, from when it is first seen until it exits."""

    def __init__(self, pane: WatchedPane, profile: Profile, session_ended: "Topic[[AgentRun]]") -> None:
        self.pane, self.conversation = pane, ConversationBuffer(profile)
        self.counts = CorrectionCounts()
        self._session_ended = session_ended
        self.turn = 0  # rises whenever the agent may have been given something else to do
        self.is_idle = False  # its screen and the pane's status both say so
        self.skipped: set[str] = set()  # the rules that were not applied in this turn, and are logged already
        self._is_first_screen = True
        self._prompts_opened = pane.prompt.opened
        self._draft, self._size = "", (0, 0)
        # A draft such as `/cle` may have been completed by Enter. Until then, a blank view means `/clear`.
        self._may_clear_until = 0.0
        self._replays_until = time.monotonic() + _REPLAY_SECONDS  # until then, no line counts as new

    def next_turn(self) -> None:
        self.turn += 1
        self.skipped.clear()

    def end_session(self) -> None:
        """Starts the counts and the conversation afresh, as after `/clear`, and tells the subscribers."""
        self.counts.session_ended, self._may_clear_until = True, 0.0
        self.counts, self.conversation.last, self.conversation.request = CorrectionCounts(), None, ""
        self._session_ended.publish(self)

    def expect_reply(self, words: str) -> None:
        """Starts a turn for words that the agent is given, or may be in a moment.

        A command such as `/resume` may print an old conversation, so what follows one is not new.
        """
        is_command = self.conversation.profile.sending.command.search(words)
        self._replays_until = time.monotonic() + _REPLAY_SECONDS if is_command else 0
        self.next_turn()

    def read(self, frame: Frame) -> None:
        """Adds a frame of the pane to the conversation."""
        pane, conversation, screen_state = self.pane, self.conversation, frame.screen_state
        conversation.profile = screen_state.profile or conversation.profile
        self._detect_replay_or_clear(frame)
        if (lines := frame.conversation) is not None:
            is_replay = self._is_first_screen or time.monotonic() < self._replays_until
            identities = [line.identity for line in lines]
            may_clear = time.monotonic() < self._may_clear_until and screen_state.state == "idle"
            if may_clear and not screen_state.scrolled and conversation.end_is_out_of_view(identities):
                self.end_session()
            new = {line.identity for line in lines if line.is_new and not (line.is_echo or is_replay)}
            conversation.add_screen([line.shown for line in lines], identities, new, screen_state.scrolled)
        self.is_idle = screen_state.state == "idle" == pane.status.state(printing=False)
        if not screen_state.is_unfamiliar:
            conversation.set_working(screen_state.state != "blocked" and not self.is_idle)
        if conversation.profile.working.thought:
            conversation.add_thought(status_thought(frame.screen, screen_state), not self._is_first_screen)
        if pane.prompt.dialog and pane.prompt.opened != self._prompts_opened:
            conversation.add_call_from(pane.prompt.dialog)
        self._prompts_opened, self._is_first_screen = pane.prompt.opened, False

    def _detect_replay_or_clear(self, frame: Frame) -> None:
        """Looks in the state, the size and the draft for signs of a replay or of a new session."""
        screen, screen_state, sending = frame.screen, frame.screen_state, self.conversation.profile.sending
        size, self._size = self._size, (screen.width, screen.height)
        if screen_state.state in ("working", "blocked") and not screen_state.live:
            self._replays_until = 0
        elif screen_state.state == "idle" and (draft := screen_state.draft or self._draft):
            self.expect_reply(draft)
        if self.is_idle and (size != self._size or screen_state.is_unfamiliar):
            self._replays_until = time.monotonic() + _REPLAY_SECONDS
        if screen_state.is_unfamiliar:
            return
        if screen_state.draft:
            self.conversation.note_user_text(screen_state.draft)
            self._may_clear_until = 0.0
        elif sending.new_session.search(self._draft):
            self.end_session()
        elif len(self._draft) > 1 and sending.new_session.may_become(self._draft):
            self._may_clear_until = time.monotonic() + _REPLAY_SECONDS
        self._draft = screen_state.draft


class ConversationReader:
    """Reads every agent's screens into an `AgentRun`, but only while it has a subscriber."""

    def __init__(self, context: EngineContext) -> None:
        self._context = context
        self._runs: dict[str, AgentRun] = {}  # by pane
        self._updated = Topic[[AgentRun]]()
        self.session_ended = Topic[[AgentRun]]()  # the agent has exited, or has been told to start afresh

    def subscribe(self, subscriber: Callable[[AgentRun], None]) -> None:
        """Calls the subscriber after each screen of an agent has been read."""
        self._updated.subscribe(subscriber)
        self._context.panes.topics.frame_read.subscribe(self._on_frame)
        self._context.events.emitted.subscribe(self._on_event)

    def unsubscribe(self, subscriber: Callable[[AgentRun], None]) -> None:
        """Removes the subscriber. After the last one, reading stops and what was read is dropped."""
        self._updated.unsubscribe(subscriber)
        if not self._updated.has_subscribers:
            self._context.panes.topics.frame_read.unsubscribe(self._on_frame)
            self._context.events.emitted.unsubscribe(self._on_event)
            self._runs.clear()

    def _on_event(self, event: Event) -> None:
        if event["type"] == "pane" and not has_agent(event):
            self._end_run(event["pane"])
        elif event["type"] == "delivery" and event["status"] == "injecting" and event["pane"] in self._runs:
            run, text = self._runs[event["pane"]], self._context.delivery.text_of(event)
            run.expect_reply(text)
            run.conversation.note_user_text(text)

    def _end_run(self, pane: str) -> None:
        if run := self._runs.pop(pane, None):
            run.end_session()

    def _on_frame(self, pane: WatchedPane, frame: Frame) -> None:
        screen_state = frame.screen_state
        if not (screen_state.profile and screen_state.agent == pane.status.agent):
            return
        run = self._runs.get(pane.id)
        if not (run and run.pane is pane and run.conversation.profile.agent == screen_state.agent):
            self._end_run(pane.id)
            run = self._runs[pane.id] = AgentRun(pane, screen_state.profile, self.session_ended)
        with self._context.faults.guard(f"reading the conversation in {pane.listed.label}"):
            run.read(frame)
            self._updated.publish(run)
        run.conversation.take_changed()
        if run.is_idle:
            run.conversation.end_turn()
            run.next_turn()
