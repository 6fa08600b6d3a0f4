"""Reads one session file into entries, in bounded steps."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agentwire_tui.base.regular_files import open_regular
from agentwire_tui.features.session_files.formats.files import AgentFiles
from agentwire_tui.features.session_files.records import Entry, Text
from agentwire_tui.features.session_files.tail import LONGEST_RECORD_BYTES

# An agent writes about 40 lines of its own before the first reply.
_MOST_STRANGE_LINES = 200
SAME_TIME_SECONDS = 1e-4  # less than the step of a record's time


class NewRecords(NamedTuple):
    """What one step has read."""

    old: list[Entry]  # history, which only tells the state
    new: list[Entry]
    has_more: bool
    has_skipped: bool  # something new was too large to read


class SessionFile:
    """A file of a conversation or of a subagent. Its entries from before `since` are old."""

    def __init__(self, files: AgentFiles, path: Path, since: float) -> None:
        self.path, self._since = path, since
        self._tail, self._parser = files.tail(path), files.parser(path)
        self._latest = 0.0  # the time of the newest entry so far, but never one in the future
        self._strange_lines = 0  # in a row

    @property
    def is_unknown_format(self) -> bool:
        return self._strange_lines > _MOST_STRANGE_LINES

    def read(self) -> NewRecords:
        """Takes one step. It waits for the disk, and raises `OSError` if the file cannot be read."""
        step = self._tail.read()
        if step.is_restart:
            self._since = max(self._since, self._latest + SAME_TIME_SECONDS)
        old, new, has_skipped = [], [], step.has_skipped
        for line in step.lines:
            entries = self._parser.entries(line)
            self._strange_lines = 0 if entries or self._parser.was_repeat else self._strange_lines + 1
            for entry in entries:
                self._latest = max(self._latest, min(entry.time, time.time()))
                if entry.time < self._since:
                    old.append(entry)
                    continue
                if isinstance(text := entry.record, Text) and text.saved_in:
                    with suppress(OSError):
                        whole, is_cut = _read_end(text.saved_in)
                        entry, has_skipped = (
                            entry._replace(record=Text(text.kind, whole)),
                            has_skipped or is_cut,
                        )
                new.append(entry)
        return NewRecords(old, new, step.has_more, has_skipped)


def _read_end(path: Path) -> tuple[str, bool]:
    """Returns a saved output, and whether it is so long that only its end was read."""
    with open_regular(path) as file:
        start = file.seek(max(0, file.seek(0, os.SEEK_END) - LONGEST_RECORD_BYTES))
        data = file.read(LONGEST_RECORD_BYTES)
    return (data.partition(b"\n")[2] if start else data).decode(errors="replace"), start > 0
