"""Codex's files: `sessions/YEAR/MONTH/DAY/rollout-*.jsonl`, for every folder and subagent alike."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from agentwire_tui.agents.pending_call import PendingCall
from agentwire_tui.base.regular_files import open_regular
from agentwire_tui.features.session_files.formats.codex_script import read_script
from agentwire_tui.features.session_files.formats.files import (
    AgentFiles,
    LineParser,
    SideFacts,
    count_of,
    latest_first,
    parse_json,
    reset_time,
    text_of,
    time_of,
)
from agentwire_tui.features.session_files.formats.tool_calls import command_call, other_call, patch_call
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

_LONGEST_HEADER_BYTES, _INDEX_BYTES = 256 << 10, 64 << 10
_MOST_HEADERS = 500
_COPYING_SECONDS = 0.5  # in which a fork writes its copy of the history, under new times
_PREAMBLE = re.compile(r"\A(?:.*\n){1,6}?Output:\n")
_QUESTIONS = ("request_user_input", "request_user_input_async")


class _Header(NamedTuple):
    """The first line of a rollout."""

    id: str
    folder: str
    parent: str | None  # a subagent's main conversation
    copied_until: float
    has_items: bool  # it records each finished command as an item


class CodexFiles(AgentFiles):
    marks_turns = True

    def sessions(self, since: float, most: int) -> list[Path]:
        recent = latest_first(self._home.glob("sessions/*/*/*/rollout-*.jsonl"), since)[:_MOST_HEADERS]
        folders = self._folders()
        own = (
            path
            for path in recent
            if (header := _header(path))
            and header.parent is None
            and os.path.realpath(header.folder) in folders
        )
        return list(islice(own, most))

    def parser(self, path: Path) -> LineParser:
        return _CodexParser(path, _header(path) or _Header("", "", None, 0, has_items=False))

    def subagents(self, session: Path, since: float) -> list[Path]:
        main = _header(session)
        recent = latest_first((path for day in self._days() for path in day.glob("rollout-*.jsonl")), since)
        return [path for path in recent if main and (header := _header(path)) and header.parent == main.id]

    def watched(self, session: Path | None) -> list[Path]:
        return [self._home / "session_index.jsonl", *self._days()] if session else []

    def side_facts(self, session: Path | None) -> SideFacts:
        title = None
        if session and (header := _header(session)):
            with suppress(OSError), open_regular(self._home / "session_index.jsonl") as index:
                index.seek(max(0, index.seek(0, os.SEEK_END) - _INDEX_BYTES))
                for line in index.read(_INDEX_BYTES).split(b"\n"):
                    match parse_json(line) if header.id.encode(errors="replace") in line else None:
                        case {"thread_name": str(name)}:
                            title = name
        return SideFacts(title=title)

    @property
    def _home(self) -> Path:
        return self.process.home("CODEX_HOME", ".codex")

    def _folders(self) -> set[str]:
        """Returns the folder in which it started, and one that `--cd` names."""
        words = [part for word in self.process.arguments for part in word.split("=", 1)]
        named = (word for flag, word in pairwise(words) if flag in ("-C", "--cd"))
        return {os.path.realpath(self.process.folder / folder) for folder in (".", *named)}

    def _days(self) -> list[Path]:
        """Returns the folders in which a new file can be, whatever the agent's time zone."""
        return [self._home / f"sessions/{date.today() + timedelta(days):%Y/%m/%d}" for days in (-1, 0, 1)]


def _header(path: Path) -> _Header | None:
    try:
        return _read_header(path)
    except (OSError, ValueError):  # not cached, as the line may be half written
        return None


@lru_cache(maxsize=2 * _MOST_HEADERS)
def _read_header(path: Path) -> _Header:
    with open_regular(path) as file:
        first = parse_json(file.readline(_LONGEST_HEADER_BYTES))
    match first:
        case {"type": "session_meta", "payload": {"id": str(id), "cwd": str(folder)} as meta} if (
            "\0" not in folder
        ):
            has_copy = meta.get("forked_from_id") and not meta.get("history_base")
            copied_until = (time_of(first.get("timestamp")) or 0) + _COPYING_SECONDS if has_copy else 0
            return _Header(
                id, folder, _parent_of(meta), copied_until, meta.get("history_mode") == "paginated"
            )
    raise ValueError(f"{path} has no header")


def _parent_of(meta: dict[str, Any]) -> str | None:
    match meta:
        case {"source": {"subagent": {"thread_spawn": {"parent_thread_id": str(parent)}}}}:
            return root if isinstance(root := meta.get("session_id"), str) and root != meta["id"] else parent
        case {"source": {"subagent": _}}:
            return ""  # one of Codex's own, such as a reviewer of approvals
    return None


class _CodexParser(LineParser):
    def __init__(self, path: Path, header: _Header) -> None:
        super().__init__(path)
        self._header = header
        self._reset: float | None = None
        self._announced: list[str] = []  # commands that were yielded when they were called
        self._unread_results: set[str] = set()

    def record_time(self) -> float:
        time = super().record_time()
        return 0 if time <= self._header.copied_until else time

    def records(self, fields: dict[str, Any]) -> Iterator[Record]:
        match fields:
            case {"type": "turn_context", "payload": {"model": str(model)}}:
                yield Details(model=model)
            case {"type": "event_msg", "payload": {"type": "item_completed", "item": dict(item)}}:
                yield from self._item(item) if self._header.has_items else ()
            case {"type": "event_msg", "payload": dict(event)}:
                yield from self._event(event)
            case {"type": "response_item", "payload": {"call_id": str(id)} as payload}:
                yield from self._call_or_result(id, payload)

    def _event(self, event: dict[str, Any]) -> Iterator[Record]:
        match event:
            case {"codex_error_info": "usage_limit_exceeded"} | {
                "error": {"codex_error_info": "usage_limit_exceeded"}
            }:
                yield LimitHit(self._reset)
            case {"type": "task_started" | "task_complete" | "turn_aborted" as kind}:
                self._announced.clear()
                yield TurnState(is_open=kind == "task_started", is_cut=kind == "turn_aborted")
            case {"type": "user_message", "message": str(text)} if not self._header.has_items:
                yield UserMessage(text)
            case {"type": "agent_message", "message": str(text)} if not self._header.has_items:
                yield Text("prose", text)
            case {"type": "token_count"}:
                self._reset = _reset_of(event.get("rate_limits"))
                if isinstance(info := event.get("info"), dict):
                    yield Details(context=count_of(info.get("last_token_usage"), "total_tokens"))

    def _item(self, item: dict[str, Any]) -> Iterator[Record]:
        match item:
            case {"type": "UserMessage", "content": content}:
                yield UserMessage(text_of(content))
            case {"type": "AgentMessage", "content": content} | {"type": "Plan", "text": content}:
                yield Text("prose", text_of(content))
            case {"type": "CommandExecution", "command": words}:
                if (command := _command_of(words)) in self._announced:
                    self._announced.remove(command)
                elif item.get("source") != "user_shell":
                    yield Text("commands", command)
                yield Text("output", text_of(item.get("aggregated_output")))
            case {"type": "McpToolCall", "result": {"content": content}}:
                yield Text("output", text_of(content))

    def _call_or_result(self, id: str, payload: dict[str, Any]) -> Iterator[Record]:
        match payload:
            case {"type": "custom_tool_call", "name": "exec", "input": str(script)}:
                tool, argument = read_script(script) or ("", None)
                yield from self._call(id, tool, argument) if tool else [CallMade(id, PendingCall())]
            case {"type": "custom_tool_call", "name": str(tool), "input": argument}:
                yield from self._call(id, tool, argument)
            case {"type": "function_call", "name": str(tool), "arguments": str(arguments)}:
                yield from self._call(id, tool, parse_json(arguments))
            case {"type": "function_call_output" | "custom_tool_call_output", "output": output}:
                yield CallEnded(id)
                if not (self._header.has_items or id in self._unread_results):
                    yield Text("output", _PREAMBLE.sub("", text_of(output)))
                self._unread_results.discard(id)

    def _call(self, id: str, tool: str, argument: object) -> Iterator[Record]:
        match tool, argument:
            case "exec_command" | "shell" | "shell_command", {"cmd": words} | {"command": words}:
                self._announced.append(command := _command_of(words))
                yield from command_call(id, command)
            case "apply_patch", str(patch):
                yield from patch_call(id, tool, patch)
            case _ if tool in _QUESTIONS:
                self._unread_results.add(id)
                yield CallMade(id)
            case _:
                yield from other_call(id, tool, argument)


def _command_of(words: object) -> str:
    match words:
        case str(command) | [str(), "-c" | "-lc", str(command)]:
            return command
        case list():
            return shlex.join(map(str, words))
    return ""


def _reset_of(limits: object) -> float | None:
    """Returns when the last of the windows that are used up begins anew."""
    resets = []
    for window in limits.values() if isinstance(limits, dict) else ():
        match window:
            case {"used_percent": int(used) | float(used), "resets_at": reset} if used >= 100:
                resets.append(reset_time(reset))
    return max(filter(None, resets), default=None)
