"""Qwen Code's files: `projects/FOLDER/chats/ID.jsonl`, and `subagents/ID/` beside `chats`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agentwire_tui.features.session_files.formats.files import (
    AgentFiles,
    LineParser,
    count_of,
    latest_first,
    saved_output,
    text_of,
)
from agentwire_tui.features.session_files.formats.tool_calls import change_call, command_call, other_call
from agentwire_tui.features.session_files.records import (
    CallEnded,
    CallMade,
    Details,
    Record,
    Text,
    TurnState,
    UserMessage,
)

_SAVED = re.compile(r"(?i)full output (?:has been )?saved to: (.*)")
_WRAPPING = re.compile(
    r"(?s)\ACommand: .*?\nDirectory: [^\n]*\nOutput: (\(empty\))?|\nError: \(none\)(?=\nExit Code: )"
    r"|\nExit Code: (0|\(none\))(?=\nSignal: )|\nSignal: \(none\)|\nProcess Group PGID: \S+\Z"
)
_QUESTIONS = ("ask_user_question", "exit_plan_mode")
# Their results are the user's own words, or repeat the call or the subagent's file.
_UNREAD_RESULTS = (*_QUESTIONS, "agent", "task", "edit", "write_file")


class QwenFiles(AgentFiles):
    def sessions(self, since: float, most: int) -> list[Path]:
        name = re.sub(r"[^A-Za-z0-9]", "-", str(self.process.folder))
        return latest_first((self._home / "projects" / name).glob("chats/*.jsonl"), since)[:most]

    def parser(self, path: Path) -> LineParser:
        return _QwenParser(path, self._home / "tmp")

    def subagents(self, session: Path, since: float) -> list[Path]:
        return latest_first(_subagent_folder(session).glob("agent-*.jsonl"), since)

    def watched(self, session: Path | None) -> list[Path]:
        return [_subagent_folder(session)] if session else []

    @property
    def _home(self) -> Path:
        is_moved = self.process.environment.get("QWEN_RUNTIME_DIR")
        return self.process.home("QWEN_RUNTIME_DIR" if is_moved else "QWEN_HOME", ".qwen")


def _subagent_folder(session: Path) -> Path:
    return session.parent.with_name("subagents") / session.stem


class _QwenParser(LineParser):
    def __init__(self, path: Path, outputs: Path) -> None:
        super().__init__(path)
        self._outputs = outputs

    def records(self, fields: dict[str, Any]) -> Iterator[Record]:
        match fields:
            case {"subtype": "custom_title", "systemPayload": {"customTitle": str(title)}}:
                yield Details(title=title)
            case {"type": "user", "systemPayload": {"displayText": str(text)}} if _is_the_users(fields):
                yield UserMessage(text)
            case {"type": "user", "message": {"parts": parts}} if _is_the_users(fields):
                yield UserMessage(text_of(parts))
            case {"type": "assistant", "message": {"parts": list(parts)}}:
                model = fields.get("model")
                yield Details(
                    model=model if isinstance(model, str) else None,
                    context=count_of(fields.get("usageMetadata"), "totalTokenCount"),
                )
                yield Text("prose", text_of(parts))
                yield from [record for part in parts for record in _call(part)] or [TurnState(is_open=False)]
            case {"type": "tool_result", "message": {"parts": list(parts)}}:
                outcome = fields.get("toolCallResult")
                status = outcome.get("status") if isinstance(outcome, dict) else None
                for part in parts:
                    yield from self._result(part, status)

    def _result(self, part: object, status: object) -> Iterator[Record]:
        match part:
            case {"functionResponse": {"id": str(id), **others}}:
                yield CallEnded(id)
                if status == "cancelled":
                    yield TurnState(is_open=False, is_cut=True)
                elif status == "error" or others.get("name") not in _UNREAD_RESULTS:
                    yield from self._output(others.get("response"))

    def _output(self, response: object) -> Iterator[Record]:
        match response:
            case {"output": str(text)} | {"error": str(text)}:
                saved = (found := _SAVED.search(text)) and saved_output(found[1], self._outputs)
                yield Text("output", _WRAPPING.sub("", text), saved)


def _is_the_users(fields: dict[str, Any]) -> bool:
    """Qwen Code also writes its own notes, such as that of a finished background task, as messages."""
    is_typed = fields.get("subtype") in (None, "mid_turn_user_message")
    return is_typed and fields.get("provenance") in (None, "real_user")


def _call(part: object) -> Iterator[Record]:
    match part:
        case {"functionCall": {"id": str(id), "name": str(name), **others}}:
            match name, others.get("args"):
                case "run_shell_command" | "monitor", {"command": str(command)}:
                    yield from command_call(id, command)
                case "write_file", {"file_path": str(path), "content": str(content)}:
                    yield from change_call(id, name, path, [("", content)], "the whole file")
                case "edit", {"file_path": str(path), "old_string": str(old), "new_string": str(new), **rest}:
                    note = "everywhere" if rest.get("replace_all") else ""
                    yield from change_call(id, name, path, [(old, new)], note)
                case _, _ if name in _QUESTIONS:
                    yield CallMade(id)
                case _, arguments:
                    yield from other_call(id, name, arguments)
