"""Keeps a pane bound to its agent's session file, as the agent starts, clears, resumes and forks."""

import asyncio
import time
from collections.abc import Callable, Mapping
from math import inf
from pathlib import Path

from agentwire_tui.agents.process import AgentOutOfReach, find_agent_process
from agentwire_tui.agents.profile import Profile
from agentwire_tui.features.session_files.bound_session import BoundSession
from agentwire_tui.features.session_files.file_choice import (
    SETTLE_SECONDS,
    UNKNOWN_FORMAT,
    Evidence,
    choose_file,
)
from agentwire_tui.features.session_files.formats import FORMATS
from agentwire_tui.features.session_files.formats.files import AgentFiles
from agentwire_tui.features.session_files.shown import ShownConversation

_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 0.1, 10.0

TakenFiles = Callable[[], Mapping[Path, float]]  # returns the other panes' files, as in `Evidence`


class Binding:
    """One pane's process and session, and when to look for them again."""

    def __init__(
        self, profile: Profile, first_process: Callable[[], int], taken: TakenFiles, old_before: float
    ) -> None:
        self._profile, self._first_process, self._taken = profile, first_process, taken
        self.shown = ShownConversation(profile)
        self.files: AgentFiles | None = None
        self.lacks_process = False  # it has been looked for, and is out of reach
        self.session: BoundSession | None = None
        self.reason = "its process has not been looked for yet"  # why it has no session
        self.old_before = old_before  # what a file has from before then is history
        self.read_until = old_before  # what it has from before then has been searched, or never will be
        self._search_at, self._retry_seconds = 0.0, _FIRST_RETRY_SECONDS
        self._is_in_doubt = False

    @property
    def is_search_due(self) -> bool:
        return time.time() >= self._search_at

    @property
    def is_unconfirmed(self) -> bool:
        """Whether the pane has no file, or shows a message that its file has not had."""
        return self.session is None or self.shown.has_unmatched_message

    @property
    def has_unknown_format(self) -> bool:
        return self.session is None and self.reason == UNKNOWN_FORMAT

    def search_soon(self, after: float = _FIRST_RETRY_SECONDS) -> None:
        self._retry_seconds = _FIRST_RETRY_SECONDS
        self._search_at = min(self._search_at, time.time() + after)

    def doubt(self) -> None:
        """Plans to choose the file again, by what the pane shows from now on."""
        self._is_in_doubt = True
        self.shown.begin_anew()
        self.search_soon(after=SETTLE_SECONDS)

    def follow_name(self) -> None:
        """Plans to choose the file again, since the agent's process names another one now."""
        self._is_in_doubt = True
        self.search_soon()

    def unbind(self, reason: str) -> None:
        self.session, self.reason = None, reason

    async def find_files(self) -> AgentFiles | None:
        """Returns the files of the agent's process, which is looked for again once it has ended."""
        is_running = self.files is not None and await asyncio.to_thread(self.files.process.is_running)
        if is_running:
            return self.files
        self.files, self.session = None, None
        try:
            process = await asyncio.to_thread(find_agent_process, self._first_process(), self._profile)
        except AgentOutOfReach as error:
            self.reason, self.lacks_process = str(error), True
            return None
        self.files, self.lacks_process = FORMATS[self._profile.agent](process), False
        self.old_before = max(self.old_before, process.started)
        return self.files

    async def search(self, is_working: bool) -> None:
        """Looks for the pane's file, unless the bound one is confirmed, and plans the next search."""
        self._search_at = inf
        if not (self._is_in_doubt or self.is_unconfirmed):
            return
        was_in_doubt, self._is_in_doubt = self._is_in_doubt, False
        if (files := await self.find_files()) is None:
            return
        evidence = Evidence(self.shown.known_messages(), self.shown.output_keys(), is_working, self._taken())
        choice = await asyncio.to_thread(choose_file, files, evidence)
        if choice.path is None:
            if was_in_doubt or self.session is None:
                self.unbind(choice.reason)
        elif self.session is None or self.session.path != choice.path:
            since = choice.message_time or (self.old_before if choice.is_named else time.time())
            since = max(since, self.old_before, self.read_until)
            self.session = BoundSession(files, choice.path, since, choice.reason)
        may_come = self.shown.has_unmatched_message and self._retry_seconds < _LAST_RETRY_SECONDS
        if may_come or (is_working and self.is_unconfirmed):
            self._search_at = min(self._search_at, time.time() + self._retry_seconds)
            self._retry_seconds = min(1.5 * self._retry_seconds, _LAST_RETRY_SECONDS)
