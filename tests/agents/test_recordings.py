"""The last screen of each recording, read as by an engine that starts then and knows no process."""

import re
from dataclasses import replace

import pytest

from agentwire_tui.agents.output import output_lines
from agentwire_tui.text.screen import squeeze
from tests.agents.screens import read, recorded, said
from tests.support.labels import assert_dialog_as_labelled, expected_options
from tests.support.recorded_frames import last_screen
from tests.support.replay import NAMES, label

COMMAND = "touch marker.txt && python3 -c 'print(6*7)'"
ASKING = [name for name in NAMES if label(name)["prompt"] and not label(name).get("needs_past")]


@pytest.mark.parametrize("name", [name for name in NAMES if not label(name).get("needs_past")])
def test_a_recording_reads_as_labelled(name):
    expected, screen = label(name), last_screen(name)
    screen_state = read(
        replace(screen, command=expected["command"]) if "needs_process" in expected else screen
    )

    assert (screen_state.agent, screen_state.state) == (expected["agent"], expected["state"])
    assert bool(screen_state.draft) == ("draft" in name)
    assert not screen_state.scrolled
    assert_dialog_as_labelled(name, screen_state.dialog)

    for line in output_lines(screen, screen_state) if expected["agent"] and not screen_state.live else ():
        assert line.text == line.text.strip() != ""
        if line.role == "output":
            chrome = r"^[●⎿✦•✓│]|for shortcuts|/effort|esc to (interrupt|cancel,)|focus-events|^\w+…$"
            assert not re.search(rf"{chrome}|^scenario |→ SQLite|after that|rename the helper", line.text)


@pytest.mark.parametrize("name", [name for name in ASKING if not label(name).get("needs_colour")])
def test_options_are_read_without_colour_too(name):
    screen = last_screen(name)
    dialog = read(replace(screen, styled_rows=screen.rows)).dialog
    assert [option.label for option in dialog.options] == expected_options(name)


@pytest.mark.parametrize("name", [name for name in ASKING if "-shell-" in name])
def test_a_permission_shows_its_command(name):
    dialog = read(last_screen(name)).dialog
    if not label(name)["agent"]:
        assert dialog.command is None
        return
    drawn = label(name)["prompt"].get("wrapped_command", COMMAND)
    assert squeeze(drawn) == squeeze(COMMAND)
    assert dialog.command.drawn == drawn
    assert dialog.command.exact == (COMMAND if drawn == COMMAND else None)
    assert dialog.command.drawn in dialog.detail


@pytest.mark.parametrize("name", [name for name in ASKING if "-edit-" in name and label(name)["agent"]])
def test_a_permission_shows_its_diff(name):
    detail = read(last_screen(name)).dialog.detail
    assert re.search(r'2 - +return "Hello " \+ name\n *2 \+ +return f"Hello, \{name\}!"', detail)


@pytest.mark.parametrize("cli", ["claude", "claude-old", "gemini"])
def test_a_question_has_one_id_at_every_size(cli):
    names = [name for name in NAMES if name.startswith(f"{cli}-ask-single")]
    assert len(names) >= 3
    assert len({read(recorded(name)).dialog.id for name in names}) == 1


@pytest.mark.parametrize("cli", ["claude", "claude-old", "gemini"])
def test_tabs_are_listed(cli):
    tabs = read(last_screen(f"{cli}-ask-tabs-120x40")).dialog.tabs
    assert [tab.label for tab in tabs[:3]] == ["Database", "Checks", "Deploy"]
    assert [(tab.current, tab.answered) for tab in tabs] == [(True, False)] + [(False, False)] * 3


@pytest.mark.parametrize("cli", ["claude", "claude-old", "gemini"])
def test_a_reply_comes_out_line_by_line(cli):
    screen = last_screen(f"{cli}-stream-120x40")
    lines = said(screen)
    assert lines[lines.index("Here is my plan:") :][:6] == [
        "Here is my plan:",
        "1. Read the failing test",
        "2. Fix the parser",
        "3. Run the suite again",
        "The last run printed:",
        "error: cannot find module widget",
    ]
    assert lines[-1] == "That is all for now. The parser is next."
    assert said(screen, "echo") == ["scenario stream"]


def test_a_turn_goes_on_behind_a_draft():
    working = read(last_screen("claude-slow-120x40"))
    drafting = read(last_screen("claude-slow-draft-120x40"), working)
    assert drafting.state == "working"
    finished = recorded("claude-stream-120x40", ("❯\xa0", "❯\xa0and after that"), alternate=True)
    assert read(finished, drafting).state == "idle"
