"""GitHub Copilot CLI's files: `session-state/ID/events.jsonl`, which has its subagents' events too."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from agentwire_tui.base.regular_files import read_regular
from agentwire_tui.features.session_files.formats.files import (
    AgentFiles,
    LineParser,
    count_of,
    latest_first,
    saved_output,
)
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

_LARGEST_WORKSPACE_BYTES = 64 << 10
_SAVED = re.compile(
    r"Output too large to read at once .*Saved to: (.*/\d+-copilot-tool-output-[\w-]+\.txt)\n"
)
_EXIT_NOTE = re.compile(r"\n?<(shellId: \w+ completed|exited) with exit code -?\d+>\s*\Z")
# Their results are the user's own words, or repeat the call or the subagent's events.
_UNREAD_RESULTS = ("ask_user", "exit_plan_mode", "task", "create", "edit", "apply_patch", "report_intent")


class CopilotFiles(AgentFiles):
    def sessions(self, since: float, most: int) -> list[Path]:
        found: list[Path] = []
        for path in latest_first(self._home.glob("session-state/*/events.jsonl"), since):
            if len(found) < most and self._is_of_this_agent(path.parent):
                found.append(path)
        return found

    def parser(self, path: Path) -> LineParser:
        return _CopilotParser(path, Path(self.process.environment.get("TMPDIR") or "/tmp"))

    @property
    def _home(self) -> Path:
        return self.process.home("COPILOT_HOME", ".copilot")

    def _is_of_this_agent(self, session: Path) -> bool:
        """Whether it was begun in the agent's folder, or is open now, as after `/cwd` or a resume."""
        with suppress(OSError, ValueError, RecursionError, yaml.YAMLError):
            if any(lock.stat().st_mtime >= self.process.started - 1 for lock in session.glob("inuse.*.lock")):
                return True
            text = read_regular(session / "workspace.yaml", _LARGEST_WORKSPACE_BYTES)
            match yaml.load(text, yaml.BaseLoader):
                case {"cwd": str(folder)}:
                    return Path(folder).samefile(self.process.folder)
        return False


class _CopilotParser(LineParser):
    def __init__(self, path: Path, temporary_folder: Path) -> None:
        super().__init__(path)
        self._temporary_folder = temporary_folder
        self._unread_results: set[str] = set()

    def records(self, fields: dict[str, Any]) -> Iterator[Record]:
        match fields.get("type"), fields.get("data"):
            case "tool.execution_start", {"toolCallId": str(id), "toolName": str(tool), **others}:
                if tool in _UNREAD_RESULTS:
                    self._unread_results.add(id)
                yield from _call(id, tool, others.get("arguments"))
            case "tool.execution_complete", {"toolCallId": str(id), **others}:
                yield CallEnded(id)
                yield from self._result(others, is_read=id not in self._unread_results)
                self._unread_results.discard(id)
            case "assistant.message", {"content": str(text)} if "agentId" in fields:
                yield Text("output", text)  # a subagent's words are no part of the reply
            case str(kind), dict(data) if "agentId" not in fields:
                yield from _main_event(kind, data)

    def _result(self, data: object, is_read: bool) -> Iterator[Record]:
        match data:
            case {"error": {"message": str(text)}} if not text.startswith("The user rejected"):
                yield Text("output", text)
            case {"result": {"content": str(text)}} if is_read:
                saved = (found := _SAVED.match(text)) and saved_output(found[1], self._temporary_folder)
                yield Text("output", _EXIT_NOTE.sub("", text), saved)


def _main_event(kind: str, data: dict[str, Any]) -> Iterator[Record]:
    match kind, data:
        case "user.message", {"content": str(text)} if text.strip() and data.get("source", "user") == "user":
            yield UserMessage(text)
        case "assistant.message", {"content": str(text)}:
            yield Text("prose", text)
            # Its `turn_end` follows each step, also one that only calls a tool.
            yield TurnState(is_open=bool(data.get("toolRequests")))
        case "session.usage_record", {"usage": {"model": str(model)} as usage}:
            if usage.get("interactionType", "conversation-agent") == "conversation-agent":
                yield Details(model=model, context=count_of(usage, "inputTokens", "outputTokens"))
        case ("session.start", {"selectedModel": str(model)}) | (
            "session.model_change",
            {"newModel": str(model)},
        ):
            yield Details(model=model)
        case "session.title_changed", {"title": str(title)}:
            yield Details(title=title)
        case "session.error", {"errorType": "rate_limit" | "quota"}:
            yield LimitHit(None)
        case "abort" | "session.error", _:
            yield TurnState(is_open=False, is_cut=True)


def _call(id: str, tool: str, arguments: object) -> Iterator[Record]:
    match tool, arguments:
        case "bash", {"command": str(command)}:
            yield from command_call(id, command)
        case "create", {"path": str(path), "file_text": str(content)}:
            yield from change_call(id, tool, path, [("", content)], "the whole file")
        case "edit", {"path": str(path), "old_str": str(old), "new_str": str(new)}:
            yield from change_call(id, tool, path, [(old, new)])
        case "apply_patch", str(patch) | {"input": str(patch)}:
            yield from patch_call(id, tool, patch)
        case "ask_user" | "exit_plan_mode", _:
            yield CallMade(id)
        case _:
            yield from other_call(id, tool, arguments)
