"""Reads the commands that Gemini CLI is about to run from its chat files.

Its dialog leaves out an escape sequence with all the text inside it, and the shell runs that text.
Nothing on the screen shows this, but the call is in the file before the dialog opens.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from agentwire_tui.base.regular_files import open_regular, read_regular

_MOST_CHATS = 20
_TAIL_BYTES = 2_000_000  # far more than a model writes in one reply
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def hides_text(shown: str, folder: str, environment: Mapping[str, str]) -> bool:
    """Whether a command that waits in `folder` has control characters, and could be drawn as `shown`.

    Every recent chat of the folder counts, so none has to be linked to its pane.
    """
    chats = _recent_chats(chat_folders(folder, environment))
    commands = (command for chat in chats for command in _waiting_commands(chat))
    return any(_CONTROL.search(command) and _is_subsequence(shown, command) for command in commands)


def chat_folders(folder: str, environment: Mapping[str, str]) -> list[Path]:
    """Returns the folders in which an agent with this environment keeps the chats of `folder`."""
    home = Path(environment.get("GEMINI_CLI_HOME") or environment.get("HOME") or Path.home())
    found = []
    for root in (home / ".gemini", home / ".cache/.gemini"):  # the second is used in macOS's sandbox
        for marker in root.glob("tmp/*/.project_root"):
            with suppress(OSError, ValueError):
                if Path(os.fsdecode(read_regular(marker, 4096).strip())).samefile(folder):
                    found.append(marker.parent / "chats")
    return found


def _recent_chats(folders: list[Path]) -> list[Path]:
    changed: dict[Path, float] = {}
    for chat in (chat for folder in folders for chat in folder.glob("**/*.jsonl")):
        with suppress(OSError):
            changed[chat] = chat.stat().st_mtime
    return sorted(changed, key=changed.__getitem__)[-_MOST_CHATS:]


def _waiting_commands(chat: Path) -> Iterator[str]:
    """Yields the commands that wait for approval.

    A message is written again whenever one of its calls changes, so the last status counts.
    """
    try:
        with open_regular(chat) as file:
            file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
            lines = file.read(_TAIL_BYTES).split(b"\n")
    except OSError:
        return
    latest = {}
    for call in (call for line in lines if b'"toolCalls"' in line for call in _calls(line)):
        match call:
            case {"id": str(id), "status": str(status), "args": {"command": str(command)}}:
                latest[id] = (status, command)
    yield from (command for status, command in latest.values() if status == "scheduled")


def _calls(line: bytes) -> list[object]:
    with suppress(ValueError, RecursionError):  # the first line is cut, and the last may be half written
        match json.loads(line):
            case {"toolCalls": list(calls)}:
                return calls
    return []


def _is_subsequence(shown: str, command: str) -> bool:
    rest = iter(command)
    return all(char in rest for char in shown if not char.isspace())
