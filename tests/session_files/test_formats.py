"""The readers, on files that each version of the real agents wrote, and on damage to those."""

import json
import os
import random
from datetime import datetime
from pathlib import Path

import pytest

from agentwire_tui.agents.process import AgentProcess
from agentwire_tui.features.session_files.conversation import Conversation
from agentwire_tui.features.session_files.formats import FORMATS
from agentwire_tui.features.session_files.records import LimitHit, Text, UserMessage
from agentwire_tui.features.session_files.session_file import SessionFile
from agentwire_tui.features.session_files.tail import FIRST_BYTES, FileTail
from tests.support.replay import RECORDINGS
from tests.support.session_pane import ClaudeFile

FILES = sorted((RECORDINGS / "sessions").glob("*.jsonl"))
each_file = pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)


def opened(path, agent, home=Path("/nowhere")):
    return SessionFile(FORMATS[agent](AgentProcess(1, 0, [], home, {"HOME": str(home)})), path, since=0)


def entries_of(file):
    entries, has_more = [], True
    while has_more:
        _, new, has_more, _ = file.read()
        entries += new
    return entries


def read(path, agent=None, **options):
    return entries_of(opened(path, agent or path.stem.partition("-")[0], **options))


def texts(entries, kind):
    return [
        record.text
        for _, record in entries
        if isinstance(record, Text) and record.kind == kind and record.text
    ]


def state_after(entries):
    conversation = Conversation()
    for entry in entries:
        conversation.add(entry)
    return conversation


def test_every_version_has_a_file():
    assert len(FILES) == 11


@each_file
def test_a_file_gives_each_message_call_and_output_once(path):
    entries = read(path)
    messages = [record.text for _, record in entries if isinstance(record, UserMessage)]
    assert messages == ["scenario tests", "scenario edit", "scenario limit"]
    assert texts(entries, "prose") == [
        "I will run **the** tests.",
        "One test fails.\n\nShall I mend it?",
        "Done.",
    ]
    assert [text for text in texts(entries, "commands") if "python3" in text] == [
        texts(entries, "commands")[0]
    ]
    assert texts(entries, "commands")[0].startswith("python3 -c")
    output = "\n".join(texts(entries, "output")).split("\n")
    assert output[:60] == [f"FAILED test_one {n}" if n == 30 else f"ok {n}" for n in range(60)]
    assert output.count("FAILED test_one 30") == output.count('    return f"Hello, {name}!"') == 1


@each_file
def test_a_file_gives_its_turns_and_facts(path):
    entries = read(path)
    starts = [index for index, (_, record) in enumerate(entries) if isinstance(record, UserMessage)]
    assert state_after(entries[: starts[0] + 1]).is_open
    state = state_after(entries)
    assert [turn.reply for turn in state.turns] == ["One test fails.\n\nShall I mend it?", "Done.", ""]
    assert (state.context, state.calls, state.is_open) == (120, {}, False) and state.model and state.title
    if path.stem.startswith("gemini"):  # its daily quota names no time, and 0.45.2 writes no cause
        assert state.limit == (None if path.stem == "gemini-0.45.2" else LimitHit(None))
    else:
        assert 7190 < state.limit.until - entries[starts[-1]].time < 7270


@each_file
@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 4))))
def test_damage_costs_only_the_damaged_lines(path, seed, tmp_path):
    chance, lines = random.Random(seed), path.read_bytes().splitlines()
    others = [None, True, -1, 1e308, "", "\ud800\0", [], {}, [None], [{"type": "text"}], {"type": []}]

    def with_other_value(value):
        if not (isinstance(value, dict | list) and value) or chance.random() < 0.15:
            return chance.choice(others)
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = with_other_value(value[key])
        return value

    def damaged(line):
        cut = chance.randrange(len(line) - 1)
        retyped = (json.dumps(with_other_value(json.loads(line))).encode() for _ in range(20))
        return [line[:cut], line[:cut] + b"\xff\0" + line[cut:], b"[" * 5000, b"", *retyped]

    whole = [line + b"\r" for line in lines]
    (copy := tmp_path / f"{seed}-a.jsonl").write_bytes(
        b"\n".join([whole[0], *(bad for line in lines for bad in damaged(line)), b""])
    )
    state_after(read(copy, path.stem.partition("-")[0]))
    mixed = [part for line in whole for part in (line, *damaged(line)[:4])]
    (copy := tmp_path / f"{seed}-b.jsonl").write_bytes(b"\n".join([*mixed, b""]))
    assert read(copy, path.stem.partition("-")[0]) == read(path)


@each_file
def test_a_file_that_grows_by_any_pieces_gives_the_same_entries(path, tmp_path):
    chance, data, copy = random.Random(1), path.read_bytes(), tmp_path / path.name
    done = data.index(b"\n") + 1
    copy.write_bytes(data[:done])
    file, entries = opened(copy, path.stem.partition("-")[0]), []
    while done < len(data):
        with copy.open("ab") as growing:
            done += growing.write(data[done : done + chance.randrange(1, 900)])
        entries += entries_of(file)
    assert entries == read(path)


def test_only_the_end_of_a_huge_file_is_read(tmp_path):
    with (path := tmp_path / "huge").open("wb") as file:
        file.seek(2 << 30)
        file.write(b"\nlast\n")
    tail, steps = FileTail(path), []
    while not steps or steps[-1].has_more:
        steps.append(tail.read())
    assert [line for step in steps for line in step.lines] == [b"last"]
    assert len(steps) == FIRST_BYTES >> 18


def test_a_saved_output_is_read_only_from_the_agents_own_folder(tmp_path):
    file = ClaudeFile(tmp_path, tmp_path)
    (own := file.path.with_name("own.txt")).write_text("all of it")
    (secret := tmp_path / "secret.txt").write_text("a secret")
    (link := file.path.with_name("link.txt")).symlink_to(secret)
    for saved in (own, secret, link):
        result = [{"type": "tool_result", "tool_use_id": "call", "content": "a part"}]
        file.append(file.line("user", result, toolUseResult={"persistedOutputPath": str(saved)}))
    assert texts(read(file.path, "claude", home=tmp_path), "output") == ["all of it", "a part", "a part"]


@pytest.mark.parametrize(
    ("words", "until"),
    [
        ("resets 6:30am (UTC)", "2026-12-31T06:31:00Z"),
        ("resets 3am (Europe/Berlin)", "2027-01-01T02:01:00Z"),
        ("resets Jan 5, 3pm (America/New_York)", "2027-01-05T20:01:00Z"),
        ("resets Jan 5 at 3:15pm (UTC)", "2027-01-05T15:16:00Z"),
        ("resets 3am (Nowhere/Land)", None),
        ("resets 13pm (UTC)", None),
    ],
)
def test_the_reset_of_a_limit_is_read_from_words(words, until, tmp_path):
    file = ClaudeFile(tmp_path, tmp_path)
    fields = {"isApiErrorMessage": True, "error": "rate_limit", "timestamp": "2026-12-31T04:00:00Z"}
    file.append(file.line("assistant", f"You've hit your limit · {words}", **fields))
    assert read(file.path, "claude")[-1].record == LimitHit(
        until and datetime.fromisoformat(until).timestamp()
    )


def test_an_argument_is_masked_by_its_name(tmp_path):
    file = ClaudeFile(tmp_path, tmp_path)
    file.call("mcp__db__connect", user="bob", password="hunter2Xk93mQp", note="two\nlines")
    assert texts(read(file.path, "claude"), "commands") == ["mcp__db__connect(bob, [REDACTED], two lines)"]


def test_a_file_that_is_written_again_keeps_its_format(tmp_path):
    file = ClaudeFile(tmp_path, tmp_path)
    for number in range(300):
        file.result(f"line {number}")
    assert len(texts(entries_of(session := opened(file.path, "claude")), "output")) == 300
    file.path.write_bytes(b"".join(file.path.read_bytes().splitlines(keepends=True)[:-1]))
    assert (entries_of(session), session.is_unknown_format) == ([], False)
