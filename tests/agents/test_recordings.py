import re

import pytest

from agentwire_tui.agents.output import output_lines
from tests.agents.screens import grab, read, recorded, said
from tests.support.replay import NAMES, Replay, label


def expected_options(name):
    return [option for option in label(name)["prompt"]["options"] if option != "Submit"]


@pytest.mark.parametrize("name", NAMES)
def test_a_recording_reads_as_labelled(tmux, name):
    expected = label(name)
    screen = grab(tmux, Replay(tmux, name).wait().pane)
    screen_state = read(screen)

    assert screen_state.agent == expected["agent"].removesuffix("-old")
    assert screen_state.state == expected["state"]
    assert bool(screen_state.draft) == ("draft" in name)
    assert not screen_state.scrolled
    if expected["prompt"]:
        dialog = screen_state.dialog
        for key in ("kind", "header", "question", "multi"):
            assert getattr(dialog, key) == expected["prompt"][key]
        assert [option.label for option in dialog.options] == expected_options(name)
        assert dialog.more == name.startswith("gemini-ask")
    else:
        assert screen_state.dialog is None

    for line in output_lines(screen, screen_state):
        assert line.text == line.text.strip() != ""
        if line.role == "output":
            chrome = r"^[●⎿✦•✓│]|for shortcuts|/effort|esc to (interrupt|cancel,)|focus-events|^\w+…$"
            assert not re.search(rf"{chrome}|^scenario |→ SQLite|after that|rename the helper", line.text)


@pytest.mark.parametrize("name", [name for name in NAMES if label(name)["prompt"]])
def test_options_are_read_without_colour_too(name):
    assert [option.label for option in read(recorded(name)).dialog.options] == expected_options(name)


@pytest.mark.parametrize("name", [name for name in NAMES if "-shell-" in name])
def test_a_permission_shows_its_command(tmux, name):
    dialog = read(grab(tmux, Replay(tmux, name).wait().pane)).dialog
    command = "touch marker.txt && python3 -c 'print(6*7)'"
    is_wrapped = name == "codex-shell-48x30"
    assert dialog.command.drawn == (command.replace("-c ", "-c\n") if is_wrapped else command)
    assert dialog.command.exact == (None if is_wrapped else command)
    assert dialog.command.drawn in dialog.detail


@pytest.mark.parametrize("name", [name for name in NAMES if "-edit-" in name])
def test_a_permission_shows_its_diff(name):
    detail = read(recorded(name)).dialog.detail
    assert re.search(r'2 - +return "Hello " \+ name\n *2 \+ +return f"Hello, \{name\}!"', detail)


@pytest.mark.parametrize("cli", ["claude", "claude-old", "gemini"])
def test_a_question_has_one_id_at_every_size(cli):
    names = [name for name in NAMES if name.startswith(f"{cli}-ask-single")]
    assert len(names) >= 3
    assert len({read(recorded(name)).dialog.id for name in names}) == 1


@pytest.mark.parametrize("cli", ["claude", "claude-old", "gemini"])
def test_tabs_are_listed(tmux, cli):
    tabs = read(grab(tmux, Replay(tmux, f"{cli}-ask-tabs-120x40").wait().pane)).dialog.tabs
    assert [tab.label for tab in tabs[:3]] == ["Database", "Checks", "Deploy"]
    assert [(tab.current, tab.answered) for tab in tabs] == [(True, False)] + [(False, False)] * 3


@pytest.mark.parametrize("cli", ["claude", "claude-old", "gemini"])
def test_a_reply_comes_out_line_by_line(tmux, cli):
    screen = grab(tmux, Replay(tmux, f"{cli}-stream-120x40").wait().pane)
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


def test_a_turn_goes_on_behind_a_draft(tmux):
    working = read(grab(tmux, Replay(tmux, "claude-slow-120x40").wait().pane))
    drafting = read(grab(tmux, Replay(tmux, "claude-slow-draft-120x40").wait().pane), working)
    assert drafting.state == "working"
    finished = recorded("claude-stream-120x40", ("❯\xa0", "❯\xa0and after that"), alternate=True)
    assert read(finished, drafting).state == "idle"
