"""From what an agent gives its stop hook to the fields of a `turn` request. It imports little."""

import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

TRANSCRIPT_BYTES = 16 << 20  # of its end
_LONGEST_TEXT = 50_000
_GIT_SECONDS = 2.0


def turn_fields(payload: Any) -> dict[str, object] | None:
    """None unless it tells of the end of a main agent's turn."""
    if not isinstance(payload, dict):
        return None
    if payload.get("type") == "agent-turn-complete":
        asked = payload.get("input-messages")
        agent, prompt = "codex", _text(asked[-1] if isinstance(asked, list) and asked else "")
        answer, headless = _text(payload.get("last-assistant-message")), payload.get("client") == "codex_exec"
    elif payload.get("hook_event_name", "transcript_path" in payload and "Stop") == "Stop":
        if payload.get("agent_id"):
            return None
        agent, (prompt, answer) = "claude", _last_exchange(_text(payload.get("transcript_path")))
        answer = _text(payload.get("last_assistant_message")) or answer
        headless = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")
    else:
        return None
    context = main_context(_text(payload.get("cwd")) or str(Path.cwd()))
    return {
        "agent": agent,
        "prompt": _cut(prompt),
        "answer": _cut(answer),
        "context": context,
        "headless": headless,
    }


def main_context(folder: str) -> str:
    """The branch; on `main`, the repository's name; else the folder's."""
    branch = _git(folder, "branch", "--show-current")
    if branch and branch != "main":
        return branch
    origin = _git(folder, "remote", "get-url", "origin").rstrip("/").removesuffix(".git")
    return origin.replace(":", "/").rpartition("/")[2] or Path(folder).name


def _last_exchange(transcript: str) -> tuple[str, str]:
    answer = ""
    for entry in _newest_first(transcript):
        message = entry.get("message")
        if entry.get("isSidechain") or entry.get("isMeta") or not isinstance(message, dict):
            continue
        text = _words(message.get("content"))
        if entry.get("type") == "assistant":
            answer = answer or text
        elif entry.get("type") == "user" and text and not text.startswith(("<", "[Request interrupted")):
            return text, answer
    return "", answer


def _newest_first(transcript: str) -> Iterator[dict[str, Any]]:
    path = Path(transcript)
    try:
        if not path.is_file():
            return
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - TRANSCRIPT_BYTES))
            lines = file.read(TRANSCRIPT_BYTES).splitlines()
    except (OSError, ValueError):
        return
    for line in reversed(lines):
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(entry, dict):
            yield entry


def _words(content: object) -> str:
    """A tool's call or result has none."""
    if not isinstance(content, list):
        return _text(content).strip()
    blocks = (block for block in content if isinstance(block, dict) and block.get("type") == "text")
    return "\n".join(_text(block.get("text")) for block in blocks).strip()


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


def _cut(text: str) -> str:
    """The start is summed up, and the end may ask something."""
    if len(text) <= _LONGEST_TEXT:
        return text
    start, end = text[: _LONGEST_TEXT // 2], text[-_LONGEST_TEXT // 2 :]
    return f"{start}\n…\n{end}"


def _git(folder: str, *arguments: str) -> str:
    try:
        done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, timeout=_GIT_SECONDS)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace").strip()
