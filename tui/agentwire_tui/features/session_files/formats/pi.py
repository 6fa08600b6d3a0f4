"""pi's files: `sessions/--FOLDER--/TIME_ID.jsonl`, which hold every branch of one conversation."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from agentwire_tui.base.regular_files import read_regular
from agentwire_tui.features.session_files.formats.files import (
    AgentFiles,
    LineParser,
    count_of,
    latest_first,
    parse_json,
    saved_output,
    text_of,
)
from agentwire_tui.features.session_files.formats.tool_calls import change_call, command_call, other_call
from agentwire_tui.features.session_files.records import (
    CallEnded,
    Details,
    LimitHit,
    Record,
    Text,
    TurnState,
    UserMessage,
)

_LIMIT = re.compile(r"(?i)usage limit|insufficient_quota|quota exceeded|out of (extra )?usage")
_RESET = re.compile(r"(?i)try again in ~?(\d{1,5}) min")
_LARGEST_SETTINGS_BYTES = 1 << 20


class PiFiles(AgentFiles):
    marks_turns = True

    def sessions(self, since: float, most: int) -> list[Path]:
        process = self.process
        name = re.sub(r"[/\\:]", "-", str(process.folder).removeprefix("/"))
        usual = process.home("PI_CODING_AGENT_DIR", ".pi/agent") / "sessions" / f"--{name}--"
        return latest_first((self._chosen_folder() or usual).glob("*.jsonl"), since)[:most]

    def parser(self, path: Path) -> LineParser:
        return _PiParser(path, Path(self.process.environment.get("TMPDIR") or "/tmp"))

    def _chosen_folder(self) -> Path | None:
        """Returns the folder that the user has chosen. pi erases its arguments, so no flag counts."""
        process = self.process
        chosen = process.environment.get("PI_CODING_AGENT_SESSION_DIR")
        for folder in (process.folder / ".pi", process.home("PI_CODING_AGENT_DIR", ".pi/agent")):
            with suppress(OSError):
                match parse_json(read_regular(folder / "settings.json", _LARGEST_SETTINGS_BYTES)):
                    case {"sessionDir": str(named)} if "\0" not in named:
                        chosen = chosen or named
        if chosen and chosen.startswith("~/"):
            return process.home("", chosen[2:])
        return process.folder / chosen if chosen else None


class _PiParser(LineParser):
    def __init__(self, path: Path, outputs: Path) -> None:
        super().__init__(path)
        self._outputs = outputs

    def records(self, fields: dict[str, Any]) -> Iterator[Record]:
        match fields:
            case {"type": "session_info", "name": str(title)}:
                yield Details(title=title)
            case {"type": "model_change", "modelId": str(model)}:
                yield Details(model=model)
            case {"type": "message", "message": {"role": "user", "content": content}}:
                yield UserMessage(text_of(content))
            case {"type": "message", "message": {"role": "assistant", "content": list(parts), **others}}:
                yield from self._reply(parts, others)
            case {"type": "message", "message": {"role": "toolResult", "toolCallId": str(id), **others}}:
                yield CallEnded(id)
                if others.get("isError") or others.get("toolName") not in ("edit", "write"):
                    yield Text("output", text_of(others.get("content")), self._saved(others.get("details")))
            case {"type": "message", "message": {"role": "bashExecution", "output": str(text), **others}}:
                yield Text("output", text, self._saved(others))

    def _reply(self, parts: list[object], message: dict[Any, Any]) -> Iterator[Record]:
        model, reason, error = (message.get(key) for key in ("model", "stopReason", "errorMessage"))
        yield Details(
            model=model if isinstance(model, str) else None,
            context=count_of(message.get("usage"), "totalTokens"),
        )
        yield Text("prose", text_of(parts))
        if reason == "error" and isinstance(error, str) and _LIMIT.search(error):
            wait = _RESET.search(error)
            yield LimitHit(self.record_time() + 60 * int(wait[1]) if wait else None)
        elif reason in ("error", "aborted"):
            yield TurnState(is_open=False, is_cut=True)
        else:
            yield from [record for part in parts for record in _call(part)] or [TurnState(is_open=False)]

    def _saved(self, details: object) -> Path | None:
        match details:
            case {"fullOutputPath": str(path)} if Path(path).name.startswith("pi-"):
                return saved_output(path, self._outputs)
        return None


def _call(part: object) -> Iterator[Record]:
    match part:
        case {"type": "toolCall", "id": str(id), "name": str(name), **others}:
            match name, others.get("arguments"):
                case "bash", {"command": str(command)}:
                    yield from command_call(id, command)
                case "write", {"path": str(path), "content": str(content)}:
                    yield from change_call(id, name, path, [("", content)], "the whole file")
                case "edit", {"path": str(path), **rest}:
                    edits = rest.get("edits")
                    yield from change_call(id, name, path, list(_changes(edits if edits else [rest])))
                case _, arguments:
                    yield from other_call(id, name, arguments)


def _changes(edits: object) -> Iterator[tuple[str, str]]:
    for edit in edits if isinstance(edits, list) else ():
        match edit:
            case {"oldText": str(old), "newText": str(new)}:
                yield old, new
