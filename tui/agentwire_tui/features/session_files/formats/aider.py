"""Aider's file: `.aider.chat.history.md`, which all its runs in one project add to.

It is Markdown with no times. `#### ` starts the user's lines and `> ` Aider's own, both end in two spaces,
and all else is the model's. Aider folds nothing, so the file is read only for whole replies, exact commands,
the model and the context.
"""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from agentwire_tui.agents.pending_call import PendingCall
from agentwire_tui.features.session_files.formats.files import AgentFiles, LineParser, SideFacts, latest_first
from agentwire_tui.features.session_files.records import (
    CallEnded,
    CallMade,
    Details,
    Record,
    Text,
    TurnState,
    UserMessage,
)
from agentwire_tui.features.session_files.tail import FileTail, NewLines, Tail

_Kind = Literal["start", "message", "notice", "reply"]

_FILE_NAME, _FLAG = ".aider.chat.history.md", "--chat-history-file"
_LINE_END = "  "
_START = re.compile(r"# aider chat started at [\d :-]+")
_COMMAND = re.compile(r"\s*[/!]")
_THINKING = re.compile(r"(?s)<(thinking-content-\w+)>.*?(</\1>|\Z)")
_SHELL_FENCE = re.compile(r"```(bash|sh|shell|cmd|batch|powershell|ps1|zsh|fish|ksh|csh|tcsh)")
_MODEL = re.compile(r"(?:Main model|Model): (\S+) with ")
_TOKENS = re.compile(r"Tokens: (\d{1,6}(?:\.\d)?)(k?) sent,.* (\d{1,6}(?:\.\d)?)(k?) received")
_STOPPED = re.compile(r"\^C (again|Keyboard)|litellm\.\w+:")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_CALL = "asked"  # Aider asks about one command at a time
_LONG_AGO = 1.0


class AiderFiles(AgentFiles):
    def sessions(self, since: float, most: int) -> list[Path]:
        return latest_first(self._candidates(), since)[:1]

    def tail(self, path: Path) -> Tail:
        return _MarkdownTail(path)

    def parser(self, path: Path) -> LineParser:
        return _AiderParser(path)

    def side_facts(self, session: Path | None) -> SideFacts:
        """An open turn may be another run's, and the screen always shows whether this one works."""
        return SideFacts(is_busy=False)

    def _candidates(self) -> list[Path]:
        folder, arguments = self.process.folder, self.process.arguments
        named = self.process.environment.get("AIDER_CHAT_HISTORY_FILE")
        for word, following in pairwise([*arguments, ""]):
            if word.partition("=")[0] == _FLAG:
                named = word.partition("=")[2] or following
        if named:
            return [folder / named]
        root = next((each for each in (folder, *folder.parents) if os.path.lexists(each / ".git")), folder)
        return [root / _FILE_NAME]


class _MarkdownTail:
    """Gives each piece that Aider has written as a line of JSON, with the time at which it was there.

    Of what the file has at first, only the last turn gets a recent time.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._lines = path, FileTail(path, keeps_blanks=True)
        self._is_history = True

    def read(self) -> NewLines:
        step = self._lines.read()
        self._is_history |= step.is_restart
        pieces = list(_pieces([line.decode(errors="replace") for line in step.lines]))
        messages = [index for index, (kind, _) in enumerate(pieces) if kind == "message"]
        recent = 0 if not self._is_history else len(pieces) if step.has_more else max(messages, default=0)
        self._is_history &= step.has_more
        changed = _LONG_AGO
        with suppress(OSError):
            changed = self._path.stat().st_mtime
        lines = [
            json.dumps({kind: text, "timestamp": _timestamp(changed if index >= recent else _LONG_AGO)})
            for index, (kind, text) in enumerate(pieces)
        ]
        return step._replace(lines=[line.encode() for line in lines])


def _timestamp(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat()


def _pieces(lines: Sequence[str]) -> Iterator[tuple[_Kind, str]]:
    """Yields each message, notice and reply. Aider writes each in one go."""
    kind: _Kind | None = None
    piece: list[str] = []
    for above, line in zip(["", *lines], lines, strict=False):
        if begun := _kind_begun(kind, above, line, has_ended=_has_ended(piece)):
            if kind:
                yield kind, _text(kind, piece)
            kind, piece = begun, []
        piece.append(line)
    if kind:
        yield kind, _text(kind, piece)


def _has_ended(piece: Sequence[str]) -> bool:
    """Whether a blank line follows the end of a message or notice."""
    return len(piece) > 1 and not piece[-1] and (piece[-2].endswith(_LINE_END) or not piece[-2])


def _kind_begun(kind: _Kind | None, above: str, line: str, has_ended: bool) -> _Kind | None:
    """Returns the kind of the piece that this line begins, or None if it goes on with the one before."""
    is_marked = line.endswith(_LINE_END) and not above
    if not above and _START.fullmatch(line):
        return "start"
    if is_marked and line.startswith("#### "):
        return "message"
    if line.startswith(">") and (is_marked if kind == "reply" else not has_ended or is_marked):
        return "notice"
    return "reply" if line and kind != "reply" and (kind is None or has_ended) else None


def _text(kind: _Kind, lines: Sequence[str]) -> str:
    if kind == "message":
        lines = [line.removeprefix("#### ").removesuffix(_LINE_END) for line in lines]
    text = "\n".join(lines)
    return text.removeprefix(">").strip() if kind == "notice" else text.strip("\n")


class _AiderParser(LineParser):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._commands: dict[str, str] = {}  # that this turn's replies offer, by their unpadded text
        self._awaits_reply = self._is_stopped = self._is_asking = self._has_controls = False
        self._doubtful_turns = 0  # in which a reply may be that to another run's message

    def records(self, fields: dict[str, Any]) -> Iterator[Record]:
        self.was_repeat = True  # any text is of this format
        match fields:
            case {"message": str(text)}:
                yield from self._message(text)
            case {"reply": str(text)}:
                yield from self._reply(text)
            case {"notice": str(text)}:
                yield from self._notice(text)

    def _message(self, text: str) -> Iterator[Record]:
        self._commands, self._is_stopped, self._is_asking, self._has_controls = {}, False, False, False
        if _COMMAND.match(text) or text == "<blank>":
            return
        self._doubtful_turns = 2 if self._awaits_reply else max(self._doubtful_turns - 1, 0)
        self._awaits_reply = True
        yield UserMessage(text)

    def _reply(self, text: str) -> Iterator[Record]:
        self._awaits_reply = False
        self._has_controls |= bool(_CONTROL.search(text))
        self._commands |= {_unpadded(command): command for command in _shell_blocks(text)}
        if not self._is_stopped:
            if not self._doubtful_turns:
                yield Text("prose", _THINKING.sub("", text).strip())
            yield TurnState(is_open=False)

    def _notice(self, text: str) -> Iterator[Record]:
        """Aider writes a command down just before it asks, and the question only with its answer."""
        self._has_controls |= bool(_CONTROL.search(text))
        if self._is_asking:
            self._is_asking = False
            yield from (CallEnded(_CALL), TurnState(is_open=False))
        if command := self._commands.get(_unpadded(text)):
            self._is_asking = True
            yield CallMade(_CALL, PendingCall(None if self._has_controls else command), follows_reply=True)
        elif found := _MODEL.match(text):
            yield Details(model=found[1])
        elif found := _TOKENS.match(text):
            sent, received = (float(found[at]) * (1000 if found[at + 1] else 1) for at in (1, 3))
            yield Details(context=round(sent + received))
        elif _STOPPED.match(text):
            self._awaits_reply, self._is_stopped = False, text.startswith("^C")
            yield TurnState(is_open=False, is_cut=True)


def _shell_blocks(reply: str) -> Iterator[str]:
    block: list[str] | None = None
    for line in reply.split("\n"):
        if block is None:
            block = [] if _SHELL_FENCE.match(line.strip()) else None
        elif line.strip().startswith("```"):
            yield "\n".join(block).strip()
            block = None
        else:
            block.append(line)


def _unpadded(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.split("\n"))
