"""The files that Qwen Code, pi and Aider wrote on a tour of the rig's scenarios."""

import json
import shutil
import time

import pytest

from agentwire_tui.agents.pending_call import PendingCall
from agentwire_tui.agents.process import AgentProcess
from agentwire_tui.features.session_files.formats import FORMATS
from agentwire_tui.features.session_files.records import CallMade, LimitHit, UserMessage
from agentwire_tui.features.session_files.session_file import SessionFile
from tests.session_files.test_formats import entries_of, opened, read, state_after, texts
from tests.support.replay import RECORDINGS

TOURS = {path.name.partition("-")[0]: path for path in (RECORDINGS / "sessions/tours").iterdir()}
COMMAND = "touch marker.txt && python3 -c 'print(6*7)'"
THOUGHT_OUT = (
    "# Title\n\nHere is **code**:\n\n```python\nx = 1\nprint(x)\n```\n\n- one\n- two\n\n> quoted\n\nThe end."
)
TOKENS = "> Tokens: 2.3k sent, 27 received.  \n"


def turn(agent, message):
    entries = read(TOURS[agent], agent)
    starts = [index for index, (_, record) in enumerate(entries) if isinstance(record, UserMessage)]
    start = next(index for index in starts if entries[index].record.text == message)
    return entries[start : next((index for index in starts if index > start), None)]


def calls(entries):
    return [record.call for _, record in entries if isinstance(record, CallMade)]


def files_of(agent, folder, arguments=(), **environment):
    return FORMATS[agent](AgentProcess(1, 0, arguments, folder, {"HOME": str(folder.parent), **environment}))


@pytest.mark.parametrize("agent", TOURS)
def test_a_command_waits_until_it_has_run(agent):
    entries = turn(agent, "scenario shell")
    asked = next(index for index, (_, record) in enumerate(entries) if isinstance(record, CallMade))
    assert list(state_after(entries[: asked + 1]).calls.values()) == [PendingCall(COMMAND)]
    state = state_after(entries)
    assert (state.calls, state.is_open) == ({}, False)
    assert state.turns[-1].reply.startswith("I will create" if agent == "aider" else "Done.")


@pytest.mark.parametrize("agent", TOURS)
def test_a_reply_is_whole_and_without_thoughts(agent):
    assert state_after(turn(agent, "scenario think")).turns[-1].reply == THOUGHT_OUT


@pytest.mark.parametrize(
    ("agent", "model", "context"),
    [("qwen", "mock", 120), ("pi", "mock", 120), ("aider", "anthropic/claude-sonnet-4-5", 2995)],
)
def test_the_model_and_context_are_known(agent, model, context):
    state = state_after(read(TOURS[agent], agent))
    assert (state.model, state.context) == (model, context)


@pytest.mark.parametrize("agent", ["qwen", "pi"])
def test_folded_output_and_changes_are_read(agent):
    [output] = texts(turn(agent, "scenario fold"), "output")
    assert output.splitlines() == ["FAILED row" if n == 30 else f"row {n}" for n in range(60)]
    assert '+    return f"Hello, {name}!"' in calls(turn(agent, "scenario edit"))[-1].diff
    assert "+2. Second item" in calls(turn(agent, "scenario write"))[-1].diff


@pytest.mark.parametrize(
    ("agent", "message"), [("qwen", "scenario edit"), ("pi", "scenario slow"), ("aider", "scenario slow")]
)
def test_a_refusal_or_an_interrupt_cuts_the_turn(agent, message):
    state = state_after(turn(agent, message))
    assert not (state.is_open or state.turns[-1].is_answered)


def test_the_users_answers_to_qwen_are_no_output():
    assert texts(turn("qwen", "scenario ask-tabs"), "output") == []


def test_pi_writes_a_usage_limit_down():
    assert state_after(turn("pi", "scenario limit")).limit == LimitHit(None)


@pytest.mark.parametrize("agent", ["qwen", "pi"])
def test_a_field_of_another_type_is_skipped(agent, tmp_path):
    def variants(value):
        yield from (None, "", [None], {})
        keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
        for key in keys:
            for other in variants(value[key]):
                changed = value.copy()
                changed[key] = other
                yield changed

    parser = files_of(agent, tmp_path).parser(TOURS[agent])
    records = [json.loads(line) for line in TOURS[agent].read_text().splitlines() if '"message"' in line]
    damaged = (json.dumps(each).encode() for record in records[:20] for each in variants(record))
    state = state_after(entry for line in damaged for entry in parser.entries(line))
    assert state.model == "mock"


@pytest.mark.parametrize(
    ("agent", "place", "arguments", "environment"),
    [
        ("qwen", ".qwen/projects/{dashed}/chats/a.jsonl", [], {}),
        ("qwen", "q/projects/{dashed}/chats/a.jsonl", [], {"QWEN_HOME": "{home}/q"}),
        (
            "qwen",
            "r/projects/{dashed}/chats/a.jsonl",
            [],
            {"QWEN_HOME": "/q", "QWEN_RUNTIME_DIR": "{home}/r"},
        ),
        ("pi", ".pi/agent/sessions/-{slashless}--/a.jsonl", [], {}),
        ("pi", "p/sessions/-{slashless}--/a.jsonl", [], {"PI_CODING_AGENT_DIR": "{home}/p"}),
        ("pi", "s/a.jsonl", [], {"PI_CODING_AGENT_SESSION_DIR": "~/s"}),
        ("aider", "my_app/.aider.chat.history.md", [], {}),
        ("aider", "my_app/a.md", ["aider", "--chat-history-file", "a.md"], {"AIDER_CHAT_HISTORY_FILE": "b"}),
        ("aider", "my_app/b", [], {"AIDER_CHAT_HISTORY_FILE": "b"}),
    ],
)
def test_the_files_are_found_where_the_process_keeps_them(agent, place, arguments, environment, tmp_path):
    folder = tmp_path / "my_app"
    (folder / ".git").mkdir(parents=True)
    dashed = "".join(char if char.isalnum() else "-" for char in str(folder))
    path = tmp_path / place.format(dashed=dashed, slashless=str(folder).replace("/", "-"))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    environment = {name: value.format(home=tmp_path) for name, value in environment.items()}
    assert files_of(agent, folder, arguments, **environment).sessions(0, 9) == [path]


def test_aiders_file_is_at_the_top_of_the_repository(tmp_path):
    (tmp_path / ".git").touch()
    (path := tmp_path / ".aider.chat.history.md").touch()
    assert files_of("aider", tmp_path / "src/deep").sessions(0, 9) == [path]


def test_aiders_lines_are_told_apart():
    entries = read(TOURS["aider"], "aider")
    assert [record.text for _, record in entries if isinstance(record, UserMessage)][:2] == [
        "scenario shell",
        "first line\nsecond line\n\n  fourth",
    ]
    assert not any("SearchReplaceNoExactMatch" in text for text in texts(entries, "prose"))
    assert calls(turn("aider", "scenario shmulti")) == [
        PendingCall("touch a.txt\ntouch b.txt\n\n  touch c.txt")
    ]
    assert calls(turn("aider", "scenario shodd")) == [PendingCall(None)]


def test_only_the_last_turn_in_aiders_file_and_what_follows_are_new(tmp_path):
    path = shutil.copy(TOURS["aider"], tmp_path / "chat.md")

    def add(text):
        with path.open("a") as chat:
            chat.write(text)

    add("\n#### again  \n")
    file = SessionFile(files_of("aider", tmp_path), path, since=time.time() - 60)
    assert [record for _, record in entries_of(file)] == [UserMessage("again")]
    add("\n#### A heading\n\n> A quote\n\n")
    assert texts(entries_of(file), "prose") == ["#### A heading\n\n> A quote"]


def test_a_reply_that_may_be_another_runs_is_left_out(tmp_path):
    (path := tmp_path / "chat.md").write_text(
        f"\n#### one  \n\n#### two  \n\nTo one.\n\n{TOKENS}\n#### three  \n\nTo two.\n\n{TOKENS}"
        f"\nTo three.\n\n{TOKENS}\n#### four  \n\nTo four.\n\n{TOKENS}"
    )
    assert texts(entries_of(opened(path, "aider")), "prose") == ["To four."]


def test_a_reply_cannot_pass_a_harmless_command_off_for_the_one_that_is_asked(tmp_path):
    hidden = "ls\x1b]0;; rm -rf x\x07"
    (path := tmp_path / "chat.md").write_text(
        f"\n#### go  \n\n```bash\n{hidden}\n```\n\n```bash\nls\n```\n\n{TOKENS}> {hidden}  \n> ls  \n"
    )
    assert list(state_after(read(path, "aider")).calls.values()) == [PendingCall(None)]
