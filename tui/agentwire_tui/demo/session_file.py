"""Keeps a session file as Claude Code does, so that the demo shows an agent's task, model and context."""

import contextlib
import json
import re
import subprocess
import uuid
from datetime import UTC, datetime
from pathlib import Path

_TOKENS_PER_TURN = 7_400


class ScriptedSessionFile:
    """Appends each turn's message and its last reply."""

    def __init__(self) -> None:
        folder = Path.home() / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(Path.cwd()))
        folder.mkdir(parents=True, exist_ok=True)
        self._path = folder / f"{uuid.uuid4()}.jsonl"
        self._tokens = 3_100 * len(Path.cwd().name)
        # The engine reads files only for a process of the agent's name. This one ends when we do.
        with contextlib.suppress(OSError):
            self._namesake = subprocess.Popen(
                ["claude"], executable="cat", stdin=subprocess.PIPE, stderr=subprocess.DEVNULL
            )

    def message(self, text: str) -> None:
        self._append("user", {"content": text})

    def reply(self, text: str) -> None:
        self._tokens += _TOKENS_PER_TURN
        facts = {"model": "demo", "usage": {"input_tokens": self._tokens}, "stop_reason": "end_turn"}
        self._append("assistant", {"content": [{"type": "text", "text": text}], **facts})

    def _append(self, kind: str, message: dict[str, object]) -> None:
        record = {"type": kind, "uuid": str(uuid.uuid4()), "timestamp": datetime.now(UTC).isoformat()}
        with self._path.open("a") as file:
            print(json.dumps({**record, "message": message}), file=file)
