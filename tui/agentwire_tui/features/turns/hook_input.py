"""Reads what an agent gives its stop hook, and makes the `turn` request from it.

The agent waits for its hook, so this module imports little.
"""

import glob
import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agentwire_tui.base.regular_files import open_regular
from agentwire_tui.protocol.turns import ReportTurn

TRANSCRIPT_BYTES = 16 << 20  # of its end
_LONGEST_TEXT = 50_000
_GIT_SECONDS = 2.0


def turn_request(payload: Any, pane: str | None) -> ReportTurn | None:
    """Returns the request, or None unless the payload tells of the end of a main agent's turn."""
    if not isinstance(payload, dict):
        return None
    folder = _text(payload.get("cwd")) or str(Path.cwd())
    is_codex = payload.get("type") == "agent-turn-complete"
    if request := _from_codex(payload, folder) if is_codex else _from_claude(payload):
        request.pane = pane
        request.context = main_context(folder)
    return request


def main_context(folder: str) -> str:
    """Returns the folder's branch; on `main`, the repository's name; and else the folder's own name."""
    branch = _git(folder, "branch", "--show-current")
    if branch and branch != "main":
        return branch
    origin = _git(folder, "remote", "get-url", "origin").rstrip("/").removesuffix(".git")
    return origin.replace(":", "/").rpartition("/")[2] or Path(folder).name


def _from_claude(payload: dict[str, Any]) -> ReportTurn | None:
    event = payload.get("hook_event_name", "transcript_path" in payload and "Stop")
    if event != "Stop" or payload.get("agent_id") or _waits_for_agents(payload):
        return None
    prompt, answer = _last_exchange(_text(payload.get("transcript_path")))
    return ReportTurn(
        agent="claude",
        prompt=_cut(prompt),
        answer=_cut(_text(payload.get("last_assistant_message")) or answer),
        headless=os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk"),
    )


def _waits_for_agents(payload: dict[str, Any]) -> bool:
    """Whether Claude Code stops only until its background agents report. It then calls the hook again."""
    tasks = payload.get("background_tasks")
    return isinstance(tasks, list) and any(
        isinstance(task, dict)
        and task.get("type") in ("subagent", "workflow")
        and task.get("status") == "running"
        for task in tasks
    )


def _from_codex(payload: dict[str, Any], folder: str) -> ReportTurn | None:
    if _is_side_thread(_text(payload.get("thread-id"))):
        return None
    asked, headless = payload.get("input-messages"), "exec" in _text(payload.get("client"))
    return ReportTurn(
        agent="codex",
        prompt=_cut(_text(asked[-1] if isinstance(asked, list) and asked else "")),
        answer=_cut(_text(payload.get("last-assistant-message"))),
        headless=headless,
        # One daemon runs the hook for every Codex, with the TMUX_PANE of the first that was started.
        folder="" if headless else os.path.realpath(folder),
    )


def _is_side_thread(thread: str) -> bool:
    """Whether Codex notifies for a subagent, or for a thread that writes titles and leaves no record."""
    sessions = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "sessions")
    if not (thread and sessions.is_dir()):
        return False
    if (record := next(sessions.glob(f"*/*/*/rollout-*-{glob.escape(thread)}.jsonl"), None)) is None:
        return True
    try:
        with open_regular(record) as file:
            return "subagent" in json.loads(file.readline())["payload"]["source"]
    except (OSError, ValueError, LookupError, TypeError):
        return False


def _last_exchange(transcript: str) -> tuple[str, str]:
    """Returns the user's last message in Claude Code's transcript, and the agent's last words after it."""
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
        with open_regular(path) as file:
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
    """Returns the text of a message's content. A tool's call or result has none."""
    if not isinstance(content, list):
        return _text(content).strip()
    blocks = (block for block in content if isinstance(block, dict) and block.get("type") == "text")
    return "\n".join(_text(block.get("text")) for block in blocks).strip()


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


def _cut(text: str) -> str:
    """Drops the middle of a long text. Its start is needed for the summary, and its end may ask something."""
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
