"""The conversations of OpenCode and of its fork Kilo, which are rows of one SQLite database.

A conversation's path is that of the database followed by its id, as in `opencode.db/ses_1a2b`.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from agentwire_tui.features.session_files.formats.files import (
    AgentFiles,
    LineParser,
    count_of,
    reset_time,
    saved_output,
)
from agentwire_tui.features.session_files.formats.opencode_database import ConversationTail, log_of, reading
from agentwire_tui.features.session_files.formats.tool_calls import (
    change_call,
    command_call,
    other_call,
    patch_call,
)
from agentwire_tui.features.session_files.records import (
    CallEnded,
    CallMade,
    Details,
    LimitHit,
    Record,
    Text,
    TurnState,
    UserMessage,
)
from agentwire_tui.features.session_files.tail import Tail

_ID = re.compile(r"[\w-]{1,100}")
_NO_TITLE = re.compile(r"(New|Child) session - \d{4}-")
_REFUSED = re.compile(r"The user (rejected permission to use this specific tool call\.$|dismissed )")
_USERS_WORDS = ("The user rejected ", "The user dismissed ", "Tool execution aborted")
# Their results are the user's own words, or repeat the call or the subagent's conversation.
_UNREAD_RESULTS = ("question", "plan_exit", "task", "edit", "write", "apply_patch", "todowrite")


class OpenCodeFiles(AgentFiles):
    name: ClassVar[str] = "opencode"

    def sessions(self, since: float, most: int) -> list[Path]:
        query = (
            "SELECT time_updated, id FROM session WHERE parent_id IS NULL AND directory = ?"
            " AND time_updated >= ? ORDER BY time_updated DESC LIMIT ?"
        )
        found = [
            each
            for database in self._databases()
            for folder in self._folders()
            for each in _conversations(database, query, [str(folder), 1000 * since, most])
        ]
        return [path for _, path in sorted(found, reverse=True)[:most]]

    def parser(self, path: Path) -> LineParser:
        return _OpenCodeParser(path, self._home / "tool-output")

    def tail(self, path: Path) -> Tail:
        return ConversationTail(path.parent, path.name, self.process.started)

    def version(self, path: Path) -> object:
        with reading(path.parent) as connection:
            return connection.execute(
                "SELECT m.id, m.time_updated, (SELECT total(time_updated) FROM part WHERE message_id = m.id)"
                " FROM message m WHERE session_id = ? ORDER BY time_created DESC, id DESC LIMIT 3",
                [path.name],
            ).fetchall()

    def subagents(self, session: Path, since: float) -> list[Path]:
        query = (
            "WITH RECURSIVE below(time, id) AS (SELECT 0, ?1 UNION"
            " SELECT time_updated, session.id FROM session JOIN below ON parent_id = below.id)"
            " SELECT time, id FROM below WHERE id != ?1 AND time >= ?2 ORDER BY time DESC"
        )
        return [path for _, path in _conversations(session.parent, query, [session.name, 1000 * since])]

    def watched(self, session: Path | None) -> list[Path]:
        return [session.parent, log_of(session.parent)] if session else []

    @property
    def _home(self) -> Path:
        return self.process.home("XDG_DATA_HOME", ".local/share") / self.name

    def _databases(self) -> list[Path]:
        """A build of another release channel has that in its file's name."""
        named = self.process.environment.get(f"{self.name.upper()}_DB")
        return [self._home / named] if named else sorted(self._home.glob(f"{self.name}*.db"))

    def _folders(self) -> set[Path]:
        """An argument may name the project, and a launcher stays in the folder that it was started in."""
        folders = {self.process.folder}
        for word in self.process.arguments[1:]:
            with suppress(OSError, ValueError, RuntimeError):
                if (folder := self.process.folder / word).is_dir():
                    folders.add(folder.resolve())
        return folders


class KiloFiles(OpenCodeFiles):
    name = "kilo"


def _conversations(database: Path, query: str, values: Sequence[object]) -> list[tuple[int, Path]]:
    """Returns the times and paths for a query of times and ids, or nothing if the database cannot be read."""
    try:
        with reading(database) as connection:
            rows = connection.execute(query, values).fetchall()
    except (OSError, UnicodeError):
        return []
    return [
        (time, database / str(id)) for time, id in rows if isinstance(time, int) and _ID.fullmatch(str(id))
    ]


class _OpenCodeParser(LineParser):
    """Reads the lines of a `ConversationTail`. A fork's copies keep the times inside their fields."""

    def __init__(self, path: Path, saved_outputs: Path) -> None:
        super().__init__(path)
        self._saved_outputs = saved_outputs
        self._written = self._cut_at = 0.0
        self._was_refused = False

    def record_time(self) -> float:
        return self._written

    def records(self, fields: dict[str, Any]) -> Iterator[Record]:
        match fields:
            case {"title": str(title)}:
                yield Details(title=None if _NO_TITLE.match(title) else title)
            case {
                "message": {"role": "user"} as message,
                "part": {"type": "text", "text": str(text)} as part,
            }:
                self._take_time(message, "created")
                if not (part.get("synthetic") or part.get("ignored")) and text.strip():
                    yield UserMessage(text)
                    if self._written < self._cut_at:  # it was queued, and the interrupt has dropped it
                        yield TurnState(is_open=False, is_cut=True)
            case {"id": str(id), "message": {"role": "assistant"} as message, "part": dict(part)}:
                self._take_time(message, "created")
                yield from self._part(id, part, is_summary=message.get("summary") is True)
            case {"message": {"role": "assistant"} as message}:
                self._take_time(message, "completed")
                yield from self._end_of_reply(message)

    def _take_time(self, fields: dict[str, Any], name: str) -> None:
        match fields.get("time"):
            case {**times} if isinstance(value := times.get(name), int) and 0 < value < 1 << 50:
                self._written = reset_time(value / 1000) or self._written

    def _part(self, id: str, part: dict[str, Any], is_summary: bool) -> Iterator[Record]:
        match part:
            case {"type": "text", "text": str(text)} if not (is_summary or part.get("synthetic")):
                self._take_time(part, "end")
                yield Text("prose", text)
            case {"type": "tool", "state": {"status": "pending"}}:
                self.was_repeat = True  # its arguments are still coming
            case {"type": "tool", "tool": str(tool), "state": {"status": str(status)} as state}:
                self._take_time(state, "start")
                if self.is_new(id):
                    yield from _call(id, tool, state.get("input"))
                if status in ("completed", "error"):
                    self._take_time(state, "end")
                    yield CallEnded(id)
                    yield from self._result(tool, state)

    def _result(self, tool: str, state: dict[str, Any]) -> Iterator[Record]:
        match state:
            case {"error": str(text)}:
                self._was_refused |= bool(_REFUSED.match(text))
                if not text.startswith(_USERS_WORDS):
                    yield Text("output", text)
            case {"output": str(text), **others} if tool not in _UNREAD_RESULTS:
                saved = (
                    metadata.get("outputPath")
                    if isinstance(metadata := others.get("metadata"), dict)
                    else None
                )
                yield Text("output", text, saved_output(saved, self._saved_outputs))

    def _end_of_reply(self, message: dict[str, Any]) -> Iterator[Record]:
        model, tokens = message.get("modelID"), message.get("tokens")
        cached = count_of(tokens.get("cache"), "read", "write") if isinstance(tokens, dict) else None
        context = (count_of(tokens, "input", "output", "reasoning") or 0) + (cached or 0)
        yield Details(model=model if isinstance(model, str) else None, context=context or None)
        was_refused, self._was_refused = self._was_refused, False
        match message:
            case {"error": {"data": {"statusCode": 429}}}:
                yield LimitHit(None)
            case {"finish": "tool-calls" | "unknown"} if not ("error" in message or was_refused):
                yield TurnState(is_open=True)
            case {"finish": str()} if not ("error" in message or was_refused):
                yield TurnState(is_open=False)
            case _:
                self._cut_at = self._written
                yield TurnState(is_open=False, is_cut=True, is_refused=was_refused)


def _call(id: str, tool: str, arguments: object) -> Iterator[Record]:
    match tool, arguments:
        case "bash", {"command": str(command)}:
            yield from command_call(id, command)
        case "write", {"filePath": str(path), "content": str(content)}:
            yield from change_call(id, tool, path, [("", content)], "the whole file")
        case "edit", {"filePath": str(path), "oldString": str(old), "newString": str(new), **others}:
            yield from change_call(
                id, tool, path, [(old, new)], "everywhere" if others.get("replaceAll") else ""
            )
        case "apply_patch", {"patchText": str(patch)}:
            yield from patch_call(id, tool, patch)
        case "question" | "plan_exit", _:
            yield CallMade(id)
        case _:
            yield from other_call(id, tool, arguments)
