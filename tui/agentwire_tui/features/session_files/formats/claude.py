"""Claude Code's files: `projects/FOLDER/ID.jsonl`, its subagents' under `ID/`, and `sessions/PID.json`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from agentwire_tui.base.regular_files import read_regular
from agentwire_tui.features.session_files.formats.files import (
    AgentFiles,
    LineParser,
    SideFacts,
    count_of,
    latest_first,
    parse_json,
    reset_time,
    saved_output,
    text_of,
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

_LONGEST_FOLDER_NAME = 200  # a longer one is cut, and gets a hash
_LARGEST_STATUS_BYTES = 64 << 10
_ID = re.compile(r"[\w-]{1,100}")
_OWN_TAG = re.compile(r"<(command-|local-command-|bash-|task-notification|system-reminder|teammate-)")
_REMINDER = re.compile(r"<system-reminder>[^<]*</system-reminder>|</?(tool_use_error|persisted-output)>")
_LIMIT = re.compile(r"(?i)\b(hit|reached) your .*limit|usage limit|out of (extra )?usage")
_RESET = re.compile(
    r"resets (?:(?P<day>[A-Z][a-z]{2} \d\d?)(?:,| at) )?(?P<time>\d\d?(:\d\d)?[ap]m) \((?P<zone>[\w/+-]+)\)"
)
# These are asked in a dialog, and their results are the user's own words.
_QUESTIONS = ("AskUserQuestion", "ExitPlanMode")
_SUBAGENTS = ("Agent", "Task")  # their results repeat what their own files have


class ClaudeFiles(AgentFiles):
    def sessions(self, since: float, most: int) -> list[Path]:
        name = re.sub(r"[^A-Za-z0-9]", "-", str(self.process.folder))
        name = name if len(name) <= _LONGEST_FOLDER_NAME else f"{name[:_LONGEST_FOLDER_NAME]}*"
        own = filter(None, [self.side_facts(None).session])
        return latest_first({*own, *self._home.glob(f"projects/{name}/*.jsonl")}, since)[:most]

    def parser(self, path: Path) -> LineParser:
        return _ClaudeParser(path, self._home / "projects")

    def subagents(self, session: Path, since: float) -> list[Path]:
        return latest_first(session.with_suffix("").glob("subagents/**/agent-*.jsonl"), since)

    def watched(self, session: Path | None) -> list[Path]:
        return [self._status_file, *([session.with_suffix("") / "subagents"] if session else [])]

    def side_facts(self, session: Path | None) -> SideFacts:
        """A version without `status` leaves `sessionId` as it is after `/clear`, so that is not used."""
        with suppress(OSError):
            match parse_json(read_regular(self._status_file, _LARGEST_STATUS_BYTES)):
                case {"status": str(status), "sessionId": str(id)} if _ID.fullmatch(id):
                    is_known = session is not None and session.stem == id
                    own = session if is_known else next(self._home.glob(f"projects/*/{id}.jsonl"), None)
                    return SideFacts(own, is_busy=status == "busy")
        return SideFacts()

    @property
    def _home(self) -> Path:
        return self.process.home("CLAUDE_CONFIG_DIR", ".claude")

    @property
    def _status_file(self) -> Path:
        return self._home / f"sessions/{self.process.id}.json"


class _ClaudeParser(LineParser):
    def __init__(self, path: Path, projects: Path) -> None:
        super().__init__(path)
        self._projects = projects
        self._unread_results: set[str] = set()
        self._has_own_title = False

    def records(self, fields: dict[str, Any]) -> Iterator[Record]:
        if isinstance(id := fields.get("uuid"), str) and not self.is_new(id):
            return
        match fields:
            case {"type": "custom-title", "customTitle": str(title)}:
                self._has_own_title = True
                yield Details(title=title)
            case {"type": "ai-title", "aiTitle": str(title)} if not self._has_own_title:
                yield Details(title=title)
            case {"type": "attachment", "attachment": {"type": "queued_command", "prompt": prompt}}:
                yield from _user_text(text_of(prompt))
            case {"type": "system", "subtype": "turn_duration"}:
                yield TurnState(is_open=False)
            case {"type": "assistant", "isApiErrorMessage": True, "message": {"content": content}}:
                yield self._error(fields, text_of(content))
            case {"type": "assistant", "message": {"content": list(blocks)} as message}:
                yield from self._reply(message, blocks)
            case {"type": "user", "message": {"content": content}} if not (
                fields.get("isMeta") or fields.get("isCompactSummary")
            ):
                for block in content if isinstance(content, list) else ():
                    yield from self._result(block, fields.get("toolUseResult"))
                yield from _user_text(text_of(content))

    def _reply(self, message: dict[str, Any], blocks: list[Any]) -> Iterator[Record]:
        if isinstance(model := message.get("model"), str) and model != "<synthetic>":
            names = "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"
            yield Details(model=model, context=count_of(message.get("usage"), *names))
        for block in blocks:
            match block:
                case {"type": "text", "text": str(text)}:
                    yield Text("prose", text)
                    yield TurnState(is_open=message.get("stop_reason") == "tool_use")
                case {"type": "tool_use", "id": str(id), "name": str(name), "input": arguments}:
                    yield from self._call(id, name, arguments)

    def _call(self, id: str, name: str, arguments: object) -> Iterator[Record]:
        if name in (*_QUESTIONS, *_SUBAGENTS):
            self._unread_results.add(id)
        match name, arguments:
            case "Bash", {"command": str(command)}:
                yield from command_call(id, command)
            case "Write", {"file_path": str(path), "content": str(content)}:
                yield from change_call(id, name, path, [("", content)], "the whole file")
            case "Edit", {"file_path": str(path), "old_string": str(old), "new_string": str(new), **others}:
                yield from change_call(
                    id, name, path, [(old, new)], "everywhere" if others.get("replace_all") else ""
                )
            case _ if name in _QUESTIONS:
                yield CallMade(id)
            case _:
                yield from other_call(id, name, arguments)

    def _result(self, block: object, details: object) -> Iterator[Record]:
        match block:
            case {"type": "tool_result", "tool_use_id": str(id), **others}:
                yield CallEnded(id)
                text = _REMINDER.sub("", text_of(others.get("content")))
                if id in self._unread_results or text.startswith("The user doesn't want"):
                    self._unread_results.discard(id)
                    return
                match details:
                    case {"persistedOutputPath": path}:
                        yield Text("output", text, saved_output(path, self._projects))
                    case {"file": {"content": str(content)}}:  # without the lines' numbers
                        yield Text("output", content)
                    case {"structuredPatch": _}:
                        pass
                    case _:
                        yield Text("output", text)

    def _error(self, fields: dict[str, Any], text: str) -> Record:
        match fields:
            case {"quotaLimits": {"status": "rejected", "resetsAt": until}}:
                return LimitHit(reset_time(until))
            case {"error": "rate_limit"} if _LIMIT.search(text):
                return LimitHit(_reset_in_words(text, self.record_time()))
        return TurnState(is_open=False, is_cut=True)


def _user_text(text: str) -> Iterator[Record]:
    if text.startswith("[Request interrupted"):
        yield TurnState(is_open=False, is_cut=True)
    elif text.strip() and not _OWN_TAG.match(text):
        yield UserMessage(text)


def _reset_in_words(text: str, written: float) -> float | None:
    """Reads `resets 6:30am (UTC)`. It leaves out the seconds, so the minute's end is taken."""
    if not (found := _RESET.search(text)):
        return None
    try:
        now = datetime.fromtimestamp(written, ZoneInfo(found["zone"]))
        clock = datetime.strptime(found["time"], "%I:%M%p" if ":" in found["time"] else "%I%p")
        reset = now.replace(hour=clock.hour, minute=clock.minute, second=0, microsecond=0) + timedelta(
            minutes=1
        )
        days = (reset + timedelta(days=count) for count in range(366))
        return next(
            day for day in days if day > now and found["day"] in (None, f"{day:%b} {day.day}")
        ).timestamp()
    except (LookupError, OSError, ValueError, OverflowError, StopIteration):
        return None
