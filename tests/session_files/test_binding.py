"""Which file a pane gets, and which of its calls count."""

import time

import pytest

from agentwire_tui.agents.process import AgentProcess
from agentwire_tui.features.session_files.bound_session import BoundSession
from agentwire_tui.features.session_files.file_choice import Evidence, choose_file
from agentwire_tui.features.session_files.formats import FORMATS
from agentwire_tui.features.session_files.shown import ShownMessage
from agentwire_tui.text.line_key import line_key
from tests.support.session_pane import ClaudeFile


@pytest.fixture
def files(tmp_path):
    """The files of an agent that has run for a minute."""
    return FORMATS["claude"](AgentProcess(1, time.time() - 60, [], tmp_path, {"HOME": str(tmp_path)}))


@pytest.fixture
def file(tmp_path):
    return ClaudeFile(tmp_path, tmp_path)


def chosen(files, message, *lines):
    return choose_file(files, Evidence([message], list(map(line_key, lines)), False, {})).path


def test_a_message_in_a_first_frame_waits_for_other_agents_files(files, file):
    file.user("continue")
    assert chosen(files, ShownMessage("continue", 0.0, noticed_at=time.time() + 60)) is None
    assert chosen(files, ShownMessage("continue", 0.0, noticed_at=time.time() - 1)) == file.path


def test_an_old_file_needs_more_than_the_same_last_word(files, file):
    file.age = 864_000
    file.user("continue")
    file.reply("The migration is written.")
    assert chosen(files, ShownMessage("continue", None), "All of the tests pass.") is None
    assert chosen(files, ShownMessage("continue", None), "The migration is written.") == file.path


def test_a_call_waits_only_until_its_process_ends_or_the_user_goes_on(files, file):
    session = BoundSession(files, file.path, time.time(), "")

    def commands():
        for entry, conversation, _ in session.read()[0]:
            conversation.add(entry)
        return [call.command for call in session.calls]

    file.age = 3600
    file.call(id="old", command="make clean")
    file.age = 0
    file.call(id="new", command="make")
    assert commands() == ["make"]
    file.user("never mind")
    assert commands() == []
