"""What a format must say: where one agent's files are, and what their records mean.

Every method here may wait for the disk, so none is called in the event loop.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from agentwire_tui.agents.process import AgentProcess
from agentwire_tui.features.session_files.records import Entry, Record
from agentwire_tui.features.session_files.tail import FileTail, Tail

_MOST_REMEMBERED_IDS = 5000


class SideFacts(NamedTuple):
    """What an agent writes beside its session files."""

    session: Path | None = None  # the file that this very process says it writes
    is_busy: bool | None = None
    title: str | None = None


class LineParser(ABC):
    """Reads the lines of one file, in order. A line that it does not understand gives no record."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._time = 0.0
        self._seen: dict[str, None] = {}
        self.was_repeat = False  # the last line had a record that was read before

    def entries(self, line: bytes) -> list[Entry]:
        fields, self.was_repeat = parse_json(line), False
        if not isinstance(fields, dict):
            return []
        self._time = time_of(fields.get("timestamp")) or self._time
        return [Entry(self.record_time(), record) for record in self.records(fields)]

    def record_time(self) -> float:
        """Returns when the record that was just yielded was first written."""
        return self._time

    def is_new(self, id: str) -> bool:
        """Whether this is the first time that the id is asked about. An agent may write a record again."""
        if id in self._seen:
            self.was_repeat = True
            return False
        self._seen[id] = None
        if len(self._seen) > _MOST_REMEMBERED_IDS:
            del self._seen[next(iter(self._seen))]
        return True

    @abstractmethod
    def records(self, fields: dict[str, Any]) -> Iterator[Record]:
        """Yields what one line says. Any field may be missing, or of another type."""


class AgentFiles(ABC):
    """The files of one running agent."""

    marks_turns: ClassVar[bool] = False  # the end of a turn is always written, even after an interrupt

    def __init__(self, process: AgentProcess) -> None:
        self.process = process

    @abstractmethod
    def sessions(self, since: float, most: int) -> list[Path]:
        """Returns the main conversations of the agent's folder that have changed since, the latest first."""

    @abstractmethod
    def parser(self, path: Path) -> LineParser: ...

    def subagents(self, session: Path, since: float) -> list[Path]:
        """Returns the files of this conversation's subagents that have changed since, the latest first."""
        return []

    def watched(self, session: Path | None) -> list[Path]:
        """Returns the files and folders that change with the side facts, or when a subagent starts."""
        return []

    def side_facts(self, session: Path | None) -> SideFacts:
        return SideFacts()

    def tail(self, path: Path) -> Tail:
        """Returns what reads this conversation. By default it is a file of JSON lines."""
        return FileTail(path)

    def version(self, path: Path) -> object:
        """Returns a value that changes with the conversation, or raises `OSError`."""
        status = path.stat()
        return status.st_size, status.st_mtime_ns


def latest_first(paths: Iterable[Path], since: float) -> list[Path]:
    """Returns those of the files that have changed since then."""
    changed = {}
    for path in paths:
        with suppress(OSError):
            changed[path] = path.stat().st_mtime
    return sorted((path for path in changed if changed[path] >= since), key=changed.__getitem__, reverse=True)


def parse_json(text: bytes | str) -> Any:
    """Returns the value, or None if the text is no JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def time_of(timestamp: object) -> float | None:
    try:
        return datetime.fromisoformat(timestamp).timestamp() if isinstance(timestamp, str) else None
    except (ValueError, OverflowError):
        return None


def text_of(content: object) -> str:
    """Returns a content that is a text, or the texts in one that is a list of parts."""
    if isinstance(content, list):
        parts = (part.get("text") for part in content if isinstance(part, dict) and not part.get("thought"))
        return "\n".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else ""


def count_of(fields: object, *names: str) -> int | None:
    """Returns the sum of these numbers of tokens, or None if there is none."""
    values = (fields.get(name) for name in names) if isinstance(fields, dict) else ()
    return sum(value for value in values if isinstance(value, int) and 0 < value < 1 << 40) or None


def reset_time(value: object) -> float | None:
    """Returns a time in Unix seconds, or None if the value is no plausible one."""
    return float(value) if isinstance(value, int | float) and 0 < value < 1 << 33 else None


def saved_output(path: object, within: Path) -> Path | None:
    """Returns the file in which a long output was saved. A tool's own output can name any file."""
    with suppress(OSError, ValueError, RuntimeError):
        if isinstance(path, str) and Path(path).resolve().is_relative_to(within.resolve()):
            return Path(path)
    return None
