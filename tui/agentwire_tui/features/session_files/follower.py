"""Follows the session file of one pane: gives its text to the triggers, and its facts to the pane."""

import asyncio
import time
from pathlib import Path

from agentwire_tui.agents.profile import Profile
from agentwire_tui.agents.screen_state import ScreenState
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.features.session_files.binding import Binding, TakenFiles
from agentwire_tui.features.session_files.bound_session import BoundSession
from agentwire_tui.features.session_files.facts import FactsReader
from agentwire_tui.features.session_files.file_choice import UNKNOWN_FORMAT, has_in_history
from agentwire_tui.features.session_files.records import Text, UserMessage
from agentwire_tui.features.session_files.resumed import ResumeCheck
from agentwire_tui.features.session_files.session_file import SAME_TIME_SECONDS
from agentwire_tui.features.session_files.tail import LONGEST_RECORD_BYTES
from agentwire_tui.features.session_files.text_feed import feed_text
from agentwire_tui.watching.frame import Frame

_ECHO_SECONDS = 1.5  # a pane shows its message within this time of its being read from the file
_DRAWING_SECONDS = 0.8
_ACTIVE_SECONDS = 3.0


class Follower:
    """Lives as long as the pane shows the same agent. `step` does all that waits for the disk."""

    def __init__(self, pane: WatchedPane, profile: Profile, taken: TakenFiles, read_until: float) -> None:
        """Nothing from before `read_until` is new."""
        self.pane, self.profile, self._twins = pane, profile, pane.reader.scanner.twins
        old_before = time.time() if pane.output.catching_up else read_until
        self.binding = Binding(profile, lambda: pane.device()[1], taken, old_before)
        self.watched: list[Path] = []  # a change in any of them calls for a step
        self._facts = FactsReader(self.binding)
        self._resume_check = ResumeCheck(pane, self.is_history, self.binding.doubt)
        self._stepping = asyncio.Lock()
        self._joined_mid_reply = pane.output.catching_up and pane.screen_state.state == "working"
        self._is_closed = self._has_warned_of_format = False
        self._draft, self._state, self._began_work_at = "", "", 0.0

    @property
    def is_active(self) -> bool:
        """Whether its files may be about to change, so that they are worth a frequent look."""
        is_busy = (
            self._silent_seconds < _ACTIVE_SECONDS
            or self._state == "working"
            or self.pane.session_facts.is_working
        )
        return self.wants_step or (self.binding.files is not None and is_busy)

    @property
    def wants_step(self) -> bool:
        """Whether a step is due although no file has changed."""
        return self.binding.is_search_due or bool(self.binding.session and self.binding.session.waiting)

    def on_frame(self, frame: Frame) -> None:
        screen_state, binding, now = frame.screen_state, self.binding, time.time()
        # A new pane is found late, so a message in its first frame may be of any time since its start.
        sent_at = None if self.pane.output.catching_up else now if self._state else 0.0
        if binding.shown.add_frame(frame, sent_at, self.pane.reader.scanner.next_number):
            binding.search_soon()
            if binding.session is None:
                self._twins.begin_turn(binding.shown.messages[-1].first_line)
        if not screen_state.is_unfamiliar:
            self._follow_draft(screen_state)
        self._resume_check.follow(screen_state, is_idle=self._state == "idle")
        if (state := self.pane.status.state(printing=False)) != self._state:
            self._follow_state(state, now)
        if binding.lacks_process:
            self._resume_check.expect_no_more()
        self._resume_check.check()

    async def step(self) -> None:
        """Binds the pane if that is due, and takes all that its files have gained."""
        async with self._stepping:
            await self._read()
            if self.binding.is_search_due:
                await self.binding.search(is_working=self._state == "working")
                await self._read()
            if self.binding.has_unknown_format and not self._has_warned_of_format:
                self._has_warned_of_format = True
                self.pane.output.warn(
                    "has session files in a format that is not known, so only its screen is read"
                )
            self.update_facts()

    async def catch_up(self) -> None:
        """Does a step that also looks for the file, if the pane has none or may have another."""
        if self.binding.is_unconfirmed:
            self.binding.search_soon(after=0)
        await self.step()

    async def is_history(self, keys: list[str], before: float) -> bool:
        """Whether most of these lines were written before then or before `old_before`, and not since."""
        async with self._stepping:
            files = await self.binding.find_files()
        before = max(before, self.binding.old_before)
        return files is not None and await asyncio.to_thread(has_in_history, files, keys, before)

    def update_facts(self) -> None:
        if not self._is_closed:
            self._twins.is_on = not self.binding.lacks_process
            self._twins.write_notes()
            self.pane.set_session_facts(self._facts.read(self._silent_seconds))

    def close(self) -> None:
        self.binding.files = self.binding.session = None
        self.update_facts()
        self._is_closed = True
        self._resume_check.close()

    @property
    def _silent_seconds(self) -> float:
        return asyncio.get_running_loop().time() - self.pane.printed_at

    def _follow_draft(self, screen_state: ScreenState) -> None:
        """Notes what the user has submitted, by the draft that has left the input box."""
        submitted, self._draft = "" if screen_state.draft else self._draft, screen_state.draft
        if self.profile.sending.command.search(submitted):
            self._expect_other_conversation()
        elif submitted:  # or erased
            self._resume_check.expect_until_work()
        elif self._draft and screen_state.state == "idle" and self.binding.session:
            self.binding.session.main.end_turn_if_taken_back(self._draft)

    def _follow_state(self, state: str, now: float) -> None:
        before, self._state = self._state, state
        if state == "unknown" and before == "idle":
            self._expect_other_conversation()
        elif state == "working" and before != "blocked":
            self._began_work_at = now
        if before and self.binding.is_unconfirmed:
            self.binding.search_soon()

    def _expect_other_conversation(self) -> None:
        self.binding.old_before = time.time()
        self.binding.doubt()
        self._resume_check.expect()

    async def _read(self) -> None:
        binding = self.binding
        if self._is_closed or not (files := binding.files):
            self.watched = []
            return
        has_more = True
        while has_more and (session := binding.session) and await self._take_waiting(session):
            try:
                entries, has_more = await asyncio.to_thread(session.read)
            except OSError as error:
                binding.unbind(f"{session.path} cannot be read: {error.strerror}")
                break
            session.waiting += entries
            await self._take_waiting(session)
            self._check_health(session)
        path, named_before = binding.session.path if binding.session else None, self._facts.side.session
        self._facts.side, watched = await asyncio.to_thread(
            lambda: (files.side_facts(path), files.watched(path))
        )
        self.watched = [*watched, *(binding.session.paths if binding.session else ())]
        if self._facts.side.session not in (None, named_before, path):
            binding.follow_name()

    def _check_health(self, session: BoundSession) -> None:
        if session.has_skipped:
            session.has_skipped, megabytes = False, LONGEST_RECORD_BYTES >> 20
            self.pane.output.warn(
                f"has more than {megabytes} MB at once in its session file; a part was not searched"
            )
        if session.is_unknown_format:
            self.binding.unbind(UNKNOWN_FORMAT)

    async def _take_waiting(self, session: BoundSession) -> bool:
        """Takes the entries that have been read. Returns False at one that the pane has yet to show."""
        binding = self.binding
        while session.waiting and binding.session is session:
            entry, conversation, is_new = session.waiting[0]
            (written, record), is_main = entry, conversation is session.main
            if is_main and isinstance(record, UserMessage):
                if is_new and not self._accepts(session, record, written):
                    return False
                session.last_message_time = written
            if is_main and is_new and isinstance(record, Text) and self._awaits_screen(session, record):
                return False
            session.waiting.popleft()
            conversation.add(entry)
            if not is_new:
                continue
            binding.read_until = max(binding.read_until, min(written, time.time()) + SAME_TIME_SECONDS)
            # The screen has had a reply that was under way at the engine's start, and an earlier engine too.
            is_seen = (
                self._joined_mid_reply and is_main and isinstance(record, Text) and record.kind == "prose"
            )
            self._joined_mid_reply &= not (is_main and isinstance(record, Text | UserMessage))
            if isinstance(record, Text) and not is_seen:
                await feed_text(self.pane, record)
        return binding.session is session

    def _awaits_screen(self, session: BoundSession, text: Text) -> bool:
        """Whether to let the pane draw a reply first, so that it is recorded once. No tool's output waits."""
        if (
            text.kind != "prose"
            or self.pane.screen_state.scrolled
            or time.time() > session.read_at + _DRAWING_SECONDS
        ):
            return False
        later = (waiting.entry.record for waiting in session.waiting)
        has_output = any(isinstance(record, Text) and record.kind == "output" for record in later)
        return not (has_output or self.binding.shown.has_end_of(text.text))

    def _accepts(self, session: BoundSession, message: UserMessage, written: float) -> bool:
        """Whether a message in the file is this pane's. Another agent may have resumed the conversation."""
        if shown := self.binding.shown.match(message.text, written):
            self._twins.begin_turn(shown.first_line)
            return True
        if time.time() < session.read_at + _ECHO_SECONDS:
            return False
        side = self._facts.side
        began_work = abs(self._began_work_at - written) < _ECHO_SECONDS
        if began_work or self.pane.screen_state.scrolled or (side.session == session.path and side.is_busy):
            self.binding.shown.match_all()
            return True
        self.binding.unbind("its file has got a message that the pane does not show")
        return False
