"""OpenCode's database and Copilot CLI's events, as the real agents wrote them."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from agentwire_tui.agents.process import AgentProcess
from agentwire_tui.features.session_files.formats import FORMATS
from agentwire_tui.features.session_files.records import TurnState, UserMessage
from agentwire_tui.features.session_files.session_file import SessionFile
from tests.session_files.test_formats import entries_of, state_after, texts
from tests.support.replay import RECORDINGS

COMMAND = "touch marker.txt && python3 -c 'print(6*7)'"
LATER = 1_900_000_000_000


def files_of(agent, home, folder="/project"):
    return FORMATS[agent](AgentProcess(1, 0, [agent], home / folder, {"HOME": str(home)}))


def messages(entries):
    return [record.text for _, record in entries if isinstance(record, UserMessage)]


class Database:
    """A copy of OpenCode's, held open for writing as the agent does."""

    def __init__(self, home):
        self.files, self.path = files_of("opencode", home), home / ".local/share/opencode/opencode.db"
        self.path.parent.mkdir(parents=True)
        self.writer = sqlite3.connect(self.path, timeout=0, isolation_level=None)
        self.writer.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF")
        self.writer.executescript((RECORDINGS / "sessions/other/opencode-1.19.5.sql").read_text())
        [self.session] = self.files.sessions(0, 9)
        self.file = SessionFile(self.files, self.session, since=0)

    def message(self, number, role, completed=False, **more):
        time = {"created": LATER + number} | ({"completed": LATER + 500} if completed else {})
        row = [
            f"msg_{number}",
            self.session.name,
            LATER + number,
            LATER,
            json.dumps({"role": role, "time": time, **more}),
        ]
        self.writer.execute("INSERT OR REPLACE INTO message VALUES (?, ?, ?, ?, ?)", row)

    def part(self, number, data):
        row = [
            f"prt_{number}",
            f"msg_{number}",
            self.session.name,
            LATER,
            LATER,
            data if isinstance(data, str) else json.dumps(data),
        ]
        self.writer.execute("INSERT OR REPLACE INTO part VALUES (?, ?, ?, ?, ?, ?)", row)

    def contents(self):
        return {
            path.name: path.read_bytes() for path in self.path.parent.iterdir() if "-shm" not in path.name
        }


@pytest.fixture
def database(tmp_path):
    database = Database(tmp_path)
    with closing(database.writer):
        yield database


def test_opencodes_conversation_is_read_once(database):
    title, entries, has_more, _ = database.file.read()
    assert not has_more
    assert messages(entries) == [
        f"scenario {name}" for name in ("shell", "edit", "two", "folded", "think", "sub")
    ]
    assert texts(entries, "prose")[0] == "I will create the marker file."
    assert texts(entries, "commands")[0] == COMMAND
    assert sum("\n29\nFAILED test_42\n31\n" in text for text in texts(entries, "output")) == 1
    assert not any("Let me consider" in text or "rejected" in text for text in map(str, entries))
    assert [record for _, record in entries].count(
        TurnState(is_open=False, is_cut=True, is_refused=True)
    ) == 1
    state = state_after(title + entries)
    assert (state.title, state.model, state.context, state.is_open) == (
        "Demo",
        "claude-sonnet-4-5",
        120,
        False,
    )
    assert entries_of(database.file) == []


def test_only_the_folders_main_conversations_are_offered(database, tmp_path):
    [subagent] = database.files.subagents(database.session, 0)
    assert texts(entries_of(SessionFile(database.files, subagent, 0)), "commands") == [COMMAND]
    assert files_of("opencode", tmp_path, "/elsewhere").sessions(0, 9) == []
    assert files_of("kilo", tmp_path).sessions(0, 9) == database.files.sessions(LATER / 1000, 9) == []


def test_a_call_waits_and_ends_in_one_row(database):
    entries = entries_of(database.file)
    database.message(1, "assistant")
    for state, waiting in [
        ({"status": "pending", "input": {}}, []),
        ({"status": "running", "input": {"command": "make"}}, ["make"]),
        ({"status": "completed", "input": {"command": "make"}, "output": "made"}, []),
    ]:
        database.part(1, {"type": "tool", "tool": "bash", "state": state})
        entries += entries_of(database.file) + entries_of(database.file)
        assert [call.command for call in state_after(entries).calls.values()] == waiting
    assert (texts(entries, "commands").count("make"), texts(entries, "output").count("made")) == (1, 1)


def test_a_queued_message_follows_the_reply_that_it_waited_for(database):
    entries_of(database.file)
    database.message(1, "assistant")
    database.part(1, {"type": "text", "text": "", "time": {"start": LATER}})
    database.message(2, "user")
    database.part(2, {"type": "text", "text": "and then?"})
    assert entries_of(database.file) == []
    database.part(1, {"type": "text", "text": "All of it.", "time": {"start": LATER, "end": LATER + 400}})
    database.message(1, "assistant", completed=True, finish="stop")
    turns = state_after(entries_of(database.file)).turns
    assert [(turn.prompt, turn.reply) for turn in turns] == [("", "All of it."), ("and then?", "")]


def test_a_long_conversation_is_read_from_its_end_in_steps(database):
    for number in range(1, 400):
        database.message(number, "assistant", completed=True, finish="stop")
        database.part(number, {"type": "text", "text": f"{number} " + "x" * 9000})
    assert database.file.read().has_more
    numbers = [int(text.split()[0]) for text in texts(entries_of(database.file), "prose")]
    assert numbers == list(range(numbers[0], 400)) and numbers[0] > 200


def test_reading_changes_nothing_and_waits_for_no_writer(database):
    database.writer.execute("BEGIN IMMEDIATE")
    database.message(1, "user")
    before = database.contents()
    assert entries_of(database.file) and database.contents() == before
    database.writer.execute("COMMIT")
    assert database.writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone() == (0, 0, 0)
    database.writer.close()
    before = database.contents()
    assert entries_of(SessionFile(database.files, database.session, 0))
    assert database.contents() == before and list(database.path.parent.iterdir()) == [database.path]


def test_damaged_rows_are_skipped_and_a_lost_conversation_is_an_error(database):
    entries_of(database.file)
    for number, data in enumerate(
        ["{", "[]", '{"type": "tool", "state": 1}', '{"type": "text", "text": 1}'], 1
    ):
        database.message(number, "assistant")
        database.part(number, data)
    assert entries_of(database.file) == []
    database.writer.execute("DELETE FROM session")
    with pytest.raises(OSError, match="deleted"):
        database.file.read()
    database.writer.close()
    database.path.write_text("no database" * 100)
    assert database.files.sessions(0, 9) == []


def test_copilots_events_are_read_with_those_of_its_subagent(tmp_path):
    session = tmp_path / ".copilot/session-state/1a"
    session.mkdir(parents=True)
    shutil.copy(RECORDINGS / "sessions/other/copilot-1.0.102.jsonl", session / "events.jsonl")
    (session / "workspace.yaml").write_text(f"cwd: {tmp_path}\n")
    files = files_of("copilot", tmp_path, tmp_path)
    [path] = files.sessions(0, 9)
    assert files_of("copilot", tmp_path, session).sessions(0, 9) == []
    entries = entries_of(SessionFile(files, path, 0))
    assert messages(entries) == [f"scenario {name}" for name in ("edit", "folded", "wrapcmd", "subc")]
    assert texts(entries, "prose")[:2] == ["Done.", "Running the tests."]
    assert texts(entries, "prose")[3:] == ["Done."]
    assert sum("FAILED test_42" in text and text.endswith("\n60") for text in texts(entries, "output")) == 1
    assert "42" in texts(entries, "output")
    asking = next(
        index for index, (_, record) in enumerate(entries) if getattr(record, "text", "") == COMMAND
    )
    assert [call.command for call in state_after(entries[:asking]).calls.values() if call] == [COMMAND]
    state = state_after(entries)
    assert (state.model, state.context, state.is_open, state.turns[-2].is_cut) == (
        "gpt-4.1",
        120,
        False,
        True,
    )


def test_a_part_with_a_damaged_id_is_skipped(database):
    entries_of(database.file)
    database.message(1, "assistant", completed=True, finish="stop")
    database.part(1, {"type": "text", "text": "lost"})
    database.writer.execute("UPDATE part SET id = CAST(x'70ff' AS TEXT) WHERE id = 'prt_1'")
    database.part(1, {"type": "text", "text": "kept"})
    assert texts(entries_of(database.file), "prose") == ["kept"]


def test_no_index_is_made_for_a_log_that_has_lost_its_own(database):
    database.writer.close()
    database.path.with_name("opencode.db-wal").touch()
    before = sorted(database.path.parent.iterdir())
    assert entries_of(database.file) and sorted(database.path.parent.iterdir()) == before
