"""Follows one agent's session file for one pane: binds it, reads it, and gives the pane its facts."""

import asyncio
import time
from collections.abc import Callable, Mapping
from math import inf
from pathlib import Path

from agentwire_tui.agents.profile import Profile
from agentwire_tui.engine.panes.pane import WatchedPane
from agentwire_tui.engine.panes.session_facts import SessionFacts
from agentwire_tui.features.session_files.binding import SETTLE_SECONDS, Evidence, choose_file, has_in_history
from agentwire_tui.features.session_files.bound_session import BoundSession
from agentwire_tui.features.session_files.conversation import as_title
from agentwire_tui.features.session_files.formats import FORMATS
from agentwire_tui.features.session_files.formats.files import AgentFiles, SideFacts
from agentwire_tui.features.session_files.process import NoSessionFiles, find_agent_process
from agentwire_tui.features.session_files.records import Text, UserMessage
from agentwire_tui.features.session_files.resumed import ResumeCheck
from agentwire_tui.features.session_files.session_file import SAME_TIME_SECONDS
from agentwire_tui.features.session_files.shown import ShownConversation
from agentwire_tui.features.session_files.tail import LONGEST_RECORD_BYTES
from agentwire_tui.features.session_files.text_feed import feed_text
from agentwire_tui.text.line_key import line_key
from agentwire_tui.watching.frame import Frame

_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 0.1, 10.0
_ECHO_SECONDS = 1.5  # a pane shows its message within this time of the file having it
_ACTIVE_SECONDS = 3.0
# Where the end of a turn may be missing from the file, it is assumed after this much silence in the pane.
_SILENT_SECONDS = 10.0


class Follower:
    """Lives as long as the pane shows the same agent. `step` does all that waits for the disk."""

    def __init__(
        self,
        pane: WatchedPane,
        profile: Profile,
        taken: Callable[[], Mapping[Path, float]],
        read_until: float,
    ) -> None:
        """`taken` returns the other panes' files, as in `Evidence`. Nothing before `read_until` is new."""
        self.pane, self.profile, self._taken = pane, profile, taken
        self.files: AgentFiles | None = None
        self.session: BoundSession | None = None
        self.reason = "its process has not been looked for yet"  # why it has no session
        self.watched: list[Path] = []  # a change in any of them calls for a step
        self._shown = ShownConversation(profile)
        self._resume_check = ResumeCheck(pane, self._is_history, self._doubt_binding)
        self._stepping = asyncio.Lock()
        self._side = SideFacts()
        self.read_until = time.time() if pane.output.catching_up else read_until
        self._old_before = self.read_until  # what a file has from before then is history
        self._joined_mid_reply = pane.output.catching_up and pane.screen_state.state == "working"
        self._search_at, self._retry_seconds = 0.0, _FIRST_RETRY_SECONDS
        self._is_in_doubt = self._lacks_process = self._is_closed = False
        self._stalled_since: float | None = None
        self._draft, self._state, self._began_work_at = "", "", 0.0
        self._warned: set[str] = set()

    @property
    def is_active(self) -> bool:
        """Whether its files may be about to change, so that they are worth a frequent look."""
        has_printed = asyncio.get_running_loop().time() - self.pane.printed_at < _ACTIVE_SECONDS
        is_at_work = self._state == "working" or self.pane.session_facts.works
        return self.wants_step or (self.files is not None and (has_printed or is_at_work))

    @property
    def wants_step(self) -> bool:
        """Whether a step is due although no file has changed."""
        return time.time() >= self._search_at or self._stalled_since is not None

    def on_frame(self, frame: Frame) -> None:
        screen_state, now = frame.screen_state, time.time()
        is_unused = self.pane.output.catching_up
        seen_at = None if is_unused else now if self._state else 0.0  # a new pane is found late
        if self._shown.add_frame(frame, seen_at, self.pane.reader.scanner.next_number):
            self._search_soon()
            if self.session is None:
                self.pane.reader.scanner.twins.begin_turn(self._shown.messages[-1].first_line)
        if screen_state.state != "unknown":
            self._follow_draft(screen_state.draft, screen_state.state)
        self._resume_check.follow(screen_state, is_idle=self._state == "idle")
        state = self.pane.status.state(printing=False)
        if state != self._state:
            self._follow_state(state, now)
        if self._lacks_process:
            self._resume_check.expect_no_more()
        self._resume_check.check()

    async def step(self) -> None:
        """Binds the pane if that is due, and takes all that its files have gained."""
        async with self._stepping:
            await self._read()
            if time.time() >= self._search_at:
                await self._search()
                await self._read()
            self.update_facts()

    async def catch_up(self) -> None:
        """Does a step that also looks for the file, if the pane has none or may have another."""
        if self.session is None or self._has_unmatched_message:
            self._search_at = 0.0
        await self.step()

    def update_facts(self) -> None:
        if self._is_closed:
            return
        self.pane.reader.scanner.twins.write_notes()
        if self.session is None:
            self.pane.set_session_facts(SessionFacts(self.files is not None, works=bool(self._side.is_busy)))
            return
        main = self.session.main
        limit = main.limit if main.limit and time.time() < (main.limit.until or inf) else None
        facts = SessionFacts(
            has_files=True,
            title=as_title(self._side.title) or main.title,
            model=main.model,
            context=main.context,
            works=self._works(self.session),
            limited=limit is not None,
            limited_until=limit.until if limit else None,
            calls=tuple(self.session.calls),
        )
        self.pane.set_session_facts(facts)

    def close(self) -> None:
        self._is_closed, self.files, self.session = True, None, None
        self._resume_check.close()
        self.pane.set_session_facts(SessionFacts())

    @property
    def _has_unmatched_message(self) -> bool:
        return bool(self._shown.messages) and not self._shown.messages[-1].is_matched

    def _works(self, session: BoundSession) -> bool:
        if self._side.is_busy is not None:
            return self._side.is_busy
        main, files = session.main, self.files
        if not (files and main.is_open and main.changed_at >= files.process.started):
            return False
        is_silent = asyncio.get_running_loop().time() - self.pane.printed_at > _SILENT_SECONDS
        return files.marks_turns or bool(main.calls) or not is_silent

    def _follow_draft(self, draft: str, state: str) -> None:
        """Notes what the user has submitted, by the draft that has left the input box."""
        submitted, self._draft = self._draft if not draft else "", draft
        if self.profile.sending.command.search(submitted):
            self._expect_other_conversation()
        elif submitted:
            self._resume_check.expect_no_more()
        # An interrupt before the first output puts the message back, and leaves nothing in the file.
        main = self.session.main if self.session else None
        if (
            main
            and main.is_open
            and state == "idle"
            and draft
            and line_key(draft) == line_key(main.turns[-1].prompt)
        ):
            main.is_open = False

    def _follow_state(self, state: str, now: float) -> None:
        before, self._state = self._state, state
        if state == "unknown" and before == "idle":
            self._expect_other_conversation()
        elif state == "working" and before != "blocked":
            self._began_work_at = now
        if before and (self.session is None or self._has_unmatched_message):
            self._search_soon()

    def _expect_other_conversation(self) -> None:
        self._old_before = time.time()
        self._resume_check.expect()
        self._doubt_binding()

    def _doubt_binding(self) -> None:
        self._is_in_doubt = True
        self._shown.begin_anew()
        self._search_soon(after=SETTLE_SECONDS)

    def _search_soon(self, after: float = _FIRST_RETRY_SECONDS) -> None:
        self._retry_seconds = _FIRST_RETRY_SECONDS
        self._search_at = min(self._search_at, time.time() + after)

    async def _find_files(self) -> AgentFiles | None:
        """Returns the files of the agent's process, which is looked for again once it has ended."""
        is_running = self.files is not None and await asyncio.to_thread(self.files.process.is_running)
        if is_running:
            return self.files
        self._unbind("it has been started again")
        self.files, self._side = None, SideFacts()
        try:
            process = await asyncio.to_thread(find_agent_process, self.pane.device()[1], self.profile)
        except NoSessionFiles as error:
            self.reason, self.watched, self._lacks_process = str(error), [], True
            self.pane.reader.scanner.twins.is_on = False
            return None
        self.files, self._lacks_process = FORMATS[self.profile.agent](process), False
        self.pane.reader.scanner.twins.is_on = True
        self._old_before = max(self._old_before, process.started)
        return self.files

    async def _is_history(self, keys: list[str], before: float) -> bool:
        async with self._stepping:
            files = await self._find_files()
        before = max(before, self._old_before)
        return files is not None and await asyncio.to_thread(has_in_history, files, keys, before)

    async def _search(self) -> None:
        """Looks for the pane's file, unless the bound one has all of its messages."""
        self._search_at = inf
        if self.session and not (self._is_in_doubt or self._has_unmatched_message):
            return
        was_in_doubt, self._is_in_doubt = self._is_in_doubt, False
        if (files := await self._find_files()) is None:
            return
        shown = self._shown
        evidence = Evidence(
            shown.known_messages(), shown.output_keys(), self._state == "working", self._taken()
        )
        choice = await asyncio.to_thread(choose_file, files, evidence)
        if choice.path and not (self.session and self.session.path == choice.path):
            since = choice.message_time or (self._old_before if choice.is_named else time.time())
            self._unbind("")
            self.session = BoundSession(
                files, choice.path, max(since, self._old_before, self.read_until), choice.reason
            )
        elif choice.path is None and (was_in_doubt or self.session is None):
            self._unbind(choice.reason)
        if choice.has_unknown_format:
            self._warn_once("has session files in a format that is not known, so only its screen is read")
        if self._has_unmatched_message or (self.session is None and self._state == "working"):
            is_settling = self._retry_seconds < _LAST_RETRY_SECONDS
            if is_settling or self._state == "working":
                self._search_at = min(self._search_at, time.time() + self._retry_seconds)
            self._retry_seconds = min(1.5 * self._retry_seconds, _LAST_RETRY_SECONDS)

    async def _read(self) -> None:
        if self._is_closed or not (files := self.files):
            return
        has_more = True
        while has_more and (session := self.session) and await self._take_waiting(session):
            try:
                entries, has_more = await asyncio.to_thread(session.read)
            except OSError as error:
                self._unbind(f"{session.path} cannot be read: {error.strerror}")
                break
            session.waiting += entries
            await self._take_waiting(session)
            self._check_health(session)
        path, named_before = self.session.path if self.session else None, self._side.session
        self._side, watched = await asyncio.to_thread(lambda: (files.side_facts(path), files.watched(path)))
        self.watched = [*watched, *(self.session.paths if self.session else ())]
        if self._side.session not in (None, named_before, path):
            self._is_in_doubt = True
            self._search_soon()

    def _check_health(self, session: BoundSession) -> None:
        if session.has_skipped:
            session.has_skipped, megabytes = False, LONGEST_RECORD_BYTES >> 20
            self.pane.output.warn(
                f"has more than {megabytes} MB at once in its session file; a part was not searched"
            )
        if session.is_unknown_format:
            self._unbind("its session file is in a format that is not known")
            self._warn_once("has session files in a format that is not known, so only its screen is read")

    async def _take_waiting(self, session: BoundSession) -> bool:
        """Takes the entries that have been read. Returns False at a message that the pane has not shown."""
        while session.waiting and self.session is session:
            (written, record), conversation, is_new = waiting = session.waiting[0]
            is_main = conversation is session.main
            if (
                is_main
                and isinstance(record, UserMessage)
                and not self._accepts(session, record, written, is_new)
            ):
                return False
            session.waiting.popleft()
            conversation.add(waiting.entry)
            if is_new:
                self.read_until = max(self.read_until, written + SAME_TIME_SECONDS)
            if is_new and isinstance(record, Text) and record.text:
                # An earlier engine has seen the start of a reply that was under way.
                is_seen = self._joined_mid_reply and is_main and record.kind == "prose"
                self._joined_mid_reply &= not is_main
                if not is_seen:
                    await feed_text(self.pane, record)
        return self.session is session

    def _accepts(self, session: BoundSession, message: UserMessage, written: float, is_new: bool) -> bool:
        """Whether a message in the file is this pane's. Another agent may have resumed the conversation."""
        now = time.time()
        if is_new and (shown := self._shown.match(message.text, written)):
            self.pane.reader.scanner.twins.begin_turn(shown.first_line)
        elif is_new:
            self._stalled_since = self._stalled_since or now
            is_at_work = abs(self._began_work_at - written) < _ECHO_SECONDS or self.pane.screen_state.scrolled
            is_named = self._side.session == session.path and self._side.is_busy
            if now < self._stalled_since + _ECHO_SECONDS:
                return False
            if not (is_at_work or is_named):
                self._unbind("its file has got a message that the pane does not show")
                return False
            for shown in self._shown.messages:
                shown.is_matched = True
        self._stalled_since, session.last_message_time = None, written
        self._joined_mid_reply &= not is_new
        return True

    def _unbind(self, reason: str) -> None:
        self.session, self.reason, self._stalled_since = None, reason, None

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self.pane.output.warn(message)
