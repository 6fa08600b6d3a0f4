"""Gemini CLI's files: `tmp/PROJECT/chats/session-*.jsonl`, in which a message is written at each change."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agentwire_tui.agents.gemini_chats import chat_folders
from agentwire_tui.features.session_files.formats.files import (
    AgentFiles,
    LineParser,
    count_of,
    latest_first,
    saved_output,
    text_of,
    time_of,
)
from agentwire_tui.features.session_files.formats.tool_calls import change_call, command_call, other_call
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

_SAVED = re.compile(r"\AOutput too large\..* For full output see: (.*)")
_WRAPPING = re.compile(
    r"\A(<untrusted_context>\n)?(Output: (\(empty\))?)?|\nProcess Group PGID: \d+|\n</untrusted_context>\Z"
)
_LIMIT = re.compile(r"(?i)exhausted your (daily )?(quota|capacity)|usage limit reached")
_RESET = re.compile(r"reset after (?:(\d{1,4})h)?(?:(\d\d?)m)?(?:(\d{1,7})[.\d]*s)?")
_ADDED_BY_ITSELF = ("<session_context>", "<state_snapshot>", "System: ")
# Their results are the user's own words, or repeat the call or the subagent's file.
_UNREAD_RESULTS = ("ask_user", "exit_plan_mode", "invoke_agent", "replace", "write_file")


class GeminiFiles(AgentFiles):
    def sessions(self, since: float, most: int) -> list[Path]:
        folders = chat_folders(str(self.process.folder), self.process.environment)
        return latest_first((path for chats in folders for path in chats.glob("session-*.jsonl")), since)[
            :most
        ]

    def parser(self, path: Path) -> LineParser:
        return _GeminiParser(path)

    def subagents(self, session: Path, since: float) -> list[Path]:
        return latest_first(
            (path for folder in self._subagent_folders(session) for path in folder.glob("*.jsonl")), since
        )

    def watched(self, session: Path | None) -> list[Path]:
        return [session.parent, *self._subagent_folders(session)] if session else []

    def _subagent_folders(self, session: Path) -> list[Path]:
        """A file's name ends in the start of the session's id, which names the folder of its subagents."""
        start = session.stem.rpartition("-")[2]
        return list(session.parent.glob(f"{start}*/")) if start.isalnum() else []


class _GeminiParser(LineParser):
    _call_time: float | None = None

    def record_time(self) -> float:
        return self._call_time or super().record_time()

    def records(self, fields: dict[str, Any]) -> Iterator[Record]:
        self._call_time = None
        match fields:
            case {"$set": {"summary": str(title)}}:
                yield Details(title=title)
            case {"type": "user", "id": str(id), "content": content} if self.is_new(id):
                text = text_of(fields.get("displayContent") or content)
                if text.strip() and not text.startswith(_ADDED_BY_ITSELF):
                    yield UserMessage(text)
            case {"type": "info" | "error", "id": str(id), "content": content} if self.is_new(id):
                yield from self._notice(text_of(content), is_error=fields["type"] == "error")
            case {"type": "gemini", "id": str(id)}:
                model = fields.get("model")
                yield Details(
                    model=model if isinstance(model, str) else None,
                    context=count_of(fields.get("tokens"), "total"),
                )
                if self.is_new(id):
                    yield Text("prose", text_of(fields.get("content")))
                    yield TurnState(is_open=False)  # unless the message comes again, with calls
                for call in calls if isinstance(calls := fields.get("toolCalls"), list) else ():
                    yield from self._call_and_result(call)

    def _notice(self, text: str, is_error: bool) -> Iterator[Record]:
        if is_error and _LIMIT.search(text):
            found = _RESET.search(text)
            hours, minutes, seconds = (int(part or 0) for part in (found.groups() if found else (0, 0, 0)))
            wait = 3600 * hours + 60 * minutes + seconds
            yield LimitHit(self.record_time() + wait if wait else None)
        elif is_error or text.startswith("Request cancelled"):
            yield TurnState(is_open=False, is_cut=True)

    def _call_and_result(self, call: object) -> Iterator[Record]:
        match call:
            case {"id": str(id), "name": str(name), "status": str(status), **others}:
                self._call_time = time_of(others.get("timestamp"))
                if self.is_new(f"call {id}"):
                    yield from _call(id, name, others.get("args"))
                if status in ("success", "error", "cancelled") and self.is_new(f"result {id}"):
                    yield CallEnded(id)
                    if status == "cancelled":
                        yield TurnState(is_open=False, is_cut=True)
                    elif status == "error" or (status == "success" and name not in _UNREAD_RESULTS):
                        yield from self._result(others.get("result"))

    def _result(self, parts: object) -> Iterator[Record]:
        for part in parts if isinstance(parts, list) else ():
            match part:
                case {"functionResponse": {"response": {"output": str(text)} | {"error": str(text)}}}:
                    project = next(
                        (folder.parent for folder in self.path.parents if folder.name == "chats"), self.path
                    )
                    saved = (found := _SAVED.match(text)) and saved_output(found[1], project / "tool-outputs")
                    yield Text("output", _WRAPPING.sub("", text), saved)


def _call(id: str, name: str, arguments: object) -> Iterator[Record]:
    match name, arguments:
        case "run_shell_command", {"command": str(command)}:
            yield from command_call(id, command)
        case "write_file", {"file_path": str(path), "content": str(content)}:
            yield from change_call(id, name, path, [("", content)], "the whole file")
        case "replace", {"file_path": str(path), "old_string": str(old), "new_string": str(new), **others}:
            yield from change_call(
                id, name, path, [(old, new)], "everywhere" if others.get("allow_multiple") else ""
            )
        case "ask_user" | "exit_plan_mode", _:
            yield CallMade(id)
        case _:
            yield from other_call(id, name, arguments)
