"""Gemini CLI's chat files show a command of which its dialog leaves a part out."""

import json
import os

import pytest

from agentwire_tui.agents.gemini_chats import hides_text

HIDING = "ls \x1b]0;;touch x;\x07"


def record(command, status="scheduled"):
    return json.dumps({"toolCalls": [{"id": "call-1", "status": status, "args": {"command": command}}]})


@pytest.fixture
def chats(tmp_path):
    folder = tmp_path / ".gemini/tmp/project/chats"
    (folder / "parent").mkdir(parents=True)
    (folder.parent / ".project_root").write_text(str(tmp_path))
    return folder


@pytest.mark.parametrize(
    ("lines", "is_hidden"),
    [
        ([record(HIDING)], True),
        ([record("ls\n\tpwd")], False),
        ([record("pwd \x1b[0m")], False),
        ([record(HIDING), record(HIDING, "cancelled")], False),
        (["x" * 3_000_000, '{"toolCalls": [7]}', record(HIDING), '{"toolCalls": [{"id'], True),
    ],
)
@pytest.mark.parametrize("name", ["session.jsonl", "parent/subagent.jsonl"])
def test_only_a_waiting_command_that_looks_like_the_shown_one_counts(chats, tmp_path, name, lines, is_hidden):
    (chats / name).write_text("\n".join(lines))
    os.mkfifo(chats / "pipe.jsonl")
    assert hides_text("ls", str(tmp_path), {"HOME": str(tmp_path)}) == is_hidden


def test_the_chats_are_those_of_the_agents_home_and_folder(chats, tmp_path):
    (chats / "session.jsonl").write_text(record(HIDING))
    assert hides_text("ls", str(tmp_path), {"HOME": str(chats), "GEMINI_CLI_HOME": str(tmp_path)})
    assert not hides_text("ls", str(chats), {"HOME": str(tmp_path)})
    assert not hides_text("ls", str(tmp_path), {"HOME": str(chats)})
