"""Reads the files of the conversation to which a pane is bound: its own, and its subagents'."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agentwire_tui.agents.pending_call import PendingCall
from agentwire_tui.features.session_files.conversation import Conversation
from agentwire_tui.features.session_files.formats.files import AgentFiles
from agentwire_tui.features.session_files.records import CallMade, Entry
from agentwire_tui.features.session_files.session_file import NewRecords, SessionFile

_MOST_SUBAGENTS = 32


class WaitingEntry(NamedTuple):
    """An entry that has been read, and not yet taken."""

    entry: Entry
    conversation: Conversation  # the main one, or a subagent's
    is_new: bool


class BoundSession:
    """One conversation's files. Only `read` waits for the disk, and it changes no `Conversation`."""

    def __init__(self, files: AgentFiles, path: Path, since: float, reason: str) -> None:
        self._files, self.path, self._since, self.reason = files, path, since, reason
        self.main = Conversation()
        self.waiting: deque[WaitingEntry] = deque()
        self.last_message_time = 0.0  # of the last one that the pane has shown too
        self.has_skipped, self.read_at = False, 0.0
        self._file: SessionFile | None = None
        self._subagents: dict[Path, tuple[SessionFile, Conversation]] = {}
        self._recent_subagents: list[Path] = []  # only those that have changed last are read

    @property
    def paths(self) -> list[Path]:
        return [self.path, *self._recent_subagents]

    @property
    def is_unknown_format(self) -> bool:
        return self._file is not None and self._file.is_unknown_format

    @property
    def calls(self) -> Iterator[PendingCall]:
        """The calls that wait for their result, of the agent and of its subagents."""
        for conversation in (self.main, *(self._subagents[path][1] for path in self._recent_subagents)):
            yield from filter(None, conversation.calls.values())

    def read(self) -> tuple[list[WaitingEntry], bool]:
        """Takes one step in each file. Returns the entries, and whether more can be read at once.

        It raises `OSError` if the main file cannot be read.
        """
        self.read_at = time.time()
        self._file = self._file or SessionFile(self._files, self.path, self._since)
        readings: list[tuple[NewRecords, Conversation]] = [(self._file.read(), self.main)]
        recent = self._files.subagents(self.path, self._since - 1)[:_MOST_SUBAGENTS]
        for path in set(recent) - self._subagents.keys():
            self._subagents[path] = SessionFile(self._files, path, self._since), Conversation()
        self._recent_subagents = recent
        for file, conversation in map(self._subagents.__getitem__, recent):
            with suppress(OSError):
                readings.append((file.read(), conversation))
        self.has_skipped |= any(reading.has_skipped for reading, _ in readings)
        entries = [
            WaitingEntry(entry, conversation, is_new)
            for reading, conversation in readings
            for is_new, part in ((False, reading.old), (True, reading.new))
            for entry in part
            if not self._is_call_of_earlier_process(entry)
        ]
        if len(readings) > 1:
            entries.sort(key=lambda waiting: waiting.entry.time if waiting.is_new else 0)
        return entries, any(reading.has_more for reading, _ in readings)

    def _is_call_of_earlier_process(self, entry: Entry) -> bool:
        """An agent that was killed at a prompt has left its call without a result, but nobody asks for it."""
        return isinstance(entry.record, CallMade) and entry.time < self._files.process.started
