"""Saved screens of Claude Code and Gemini CLI under the set-ups of `settings.py`."""

import json
from dataclasses import replace

import pytest

from agentwire_tui.agents import answering
from agentwire_tui.agents.output import output_lines
from agentwire_tui.agents.screen_state import read_screen
from agentwire_tui.delivery.interrupt import Interrupter
from agentwire_tui.delivery.snapshot import take_snapshot
from agentwire_tui.text.screen import Screen
from agentwire_tui.watching.status import Status
from tests.agents.screens import PROFILES, read, recorded
from tests.agents.settings import COMMAND, SETUPS, UNSURE_OF_COMMANDS
from tests.agents.test_answering import Slides
from tests.agents.test_macos import on_macos
from tests.agents.test_setups import claude
from tests.support.replay import RECORDINGS

STATES = {
    "start": "idle",
    "draft": "idle",
    "idle": "idle",
    "working": "working",
    "permission": "blocked",
    "question": "blocked",
}


def _saved():
    for line in (RECORDINGS / "settings.jsonl").read_text().splitlines():
        saved = json.loads(line)
        key = saved.pop("setup"), saved.pop("step")
        yield key, Screen(**saved | {"cursor": tuple(saved["cursor"])})


SCREENS = dict(_saved())


@pytest.mark.parametrize("platform", ["linux", "macos"])
@pytest.mark.parametrize("name", SETUPS)
def test_each_screen_reads_as_with_the_default_settings(name, platform):
    agent, screen_state = SETUPS[name].cli.removesuffix("-old"), None
    for step, state in STATES.items():
        screen = SCREENS[name, step]
        script = agent if screen.command == "node" else ""
        if platform == "macos":
            screen = replace(screen, styled_rows=[on_macos(agent, row) for row in screen.styled_rows])
        screen_state = read_screen(PROFILES, screen, screen_state, script)
        draft = "" if step != "draft" else "scenario slow" if "reader" in name else "half a thought"
        if state == "blocked" and name == "gemini-screen-reader":
            assert (screen_state.agent, screen_state.box) == (agent, None)  # so that nothing is typed there
            assert screen_state.may_need_you or step == "question"
            continue
        assert (screen_state.agent, screen_state.state, screen_state.draft) == (agent, state, draft), step
        lines = output_lines(screen_state.as_read(screen), screen_state)
        for chrome in (
            "Making tea",
            "MARK 0",
            "Add tests",
            "Fix the parser",
            "esc to cancel,",
            "Shift+Tab",
            "█\n",
        ):
            assert not any(chrome in f"{line.text}\n" for line in lines), step
        if dialog := screen_state.dialog:
            labels = [option.label for option in dialog.options]
            assert dialog.kind == step
            if step == "question":
                assert [label.split()[0] for label in labels[:3]] == ["PostgreSQL", "SQLite", "Redis"]
            else:
                assert labels[-1] in ("No", "No, suggest changes (esc)")
                assert dialog.command.exact == (None if name in UNSURE_OF_COMMANDS else COMMAND)


@pytest.mark.parametrize("step", ["permission", "question"])
@pytest.mark.parametrize("name", ["claude-tasks", "claude-old-tasks"])
def test_a_dialog_reads_as_without_the_task_list_under_it(name, step):
    screen = SCREENS[name, step]
    first = next(index for index, row in enumerate(screen.rows) if " tasks " in row and index >= screen.top)
    rows = [*screen.styled_rows[:first], *[""] * (len(screen.rows) - first)]
    without = read(replace(screen, styled_rows=rows)).dialog
    assert read(screen).dialog == without is not None
    for other in ("✔ Add tests", "◼ Add tests (@ann)", " … +3 pending, 1 completed", "  Reading app.py…"):
        rows[first : first + 3] = [*screen.rows[first : first + 2], f"  {other}"]
        assert read(replace(screen, styled_rows=list(rows))).dialog == without


@pytest.mark.parametrize(
    ("name", "hints", "vim_hints"),
    [
        (
            "single",
            "↑/↓ to navigate · enter to select",
            "↑/↓ to navigate · enter to submit · ctrl+g to edit in Vim",
        ),
        (
            "multi",
            "↑/↓ to navigate · space to toggle · esc to cancel",
            "↑/↓ to navigate · ctrl+g to edit in Vim",
        ),
    ],
)
def test_a_question_stays_the_same_when_vim_mode_shows_in_its_hints(name, hints, vim_hints):
    usual = read(recorded(f"claude-ask-{name}-120x40"))
    inserting = read(recorded(f"claude-ask-{name}-120x40", (hints, f"-- INSERT -- · {vim_hints}")))
    assert inserting.dialog == usual.dialog is not None


@pytest.mark.parametrize("grey", ["90", "37", "38;5;246"])
def test_grey_text_is_a_suggestion_only_with_the_cursor_before_it(grey):
    screen = claude("● Done.", f"❯\xa0\x1b[{grey}mrun the tests\x1b[0m")
    assert [read(replace(screen, cursor=(column, 4))).draft for column in (2, 15)] == ["", "run the tests"]
    assert read(replace(claude("● Done.", "❯\xa0run the tests"), cursor=(2, 4))).draft == "run the tests"


def test_without_colours_only_claude_codes_own_examples_are_no_draft():
    drafts = [read(claude("", f'❯\xa0Try "{text}"')).draft for text in ("refactor <filepath>", "harder")]
    assert drafts == ["", 'Try "harder"']


def test_a_reply_that_trails_off_is_no_spinner():
    screen = claude("● Let me see…\n\n\x1b[31m● Fixing the parser…\x1b[0m")
    assert [line.text for line in output_lines(screen, read(screen))] == ["Let me see…"]


def test_a_dialog_above_a_box_that_has_the_cursor_is_only_quoted():
    screen = SCREENS["gemini-no-colour", "permission"]
    row = next(index for index, text in enumerate(screen.rows) if "Type your message" in text)
    assert read(replace(screen, cursor=(3, row - screen.top))).dialog is None


@pytest.mark.parametrize(
    ("status", "state"),
    [("press tab twice for more".rjust(99), "idle"), ("⠹ Thinking... (esc to cancel, 2s)", "working")],
)
def test_gemini_clis_minimal_view_has_no_rule_above_its_box(status, state):
    rows = ["✦ Done.", "", status, "▄" * 100, " >   Type your message or @path/to/file", "▀" * 100]
    screen = Screen(rows, 100, 6, cursor=(3, 4), title="Gemini CLI (project)", cursor_visible=False)
    screen_state = read(screen)
    assert (screen_state.agent, screen_state.state) == ("gemini", state)
    assert [line.text for line in output_lines(screen, screen_state)] == ["Done."]


def test_a_dialog_that_opens_just_after_a_pause_asks_for_no_frame_in_the_past():
    status = Status()
    for now, step in ((1, "working"), (2, "idle"), (3, "permission")):
        status.observe(read(SCREENS["gemini-alternate", step]), now, transcript_grows=False)
    assert status.look_again > 3


async def test_a_screen_readers_dialog_gets_its_number_and_then_enter():
    asked = SCREENS["claude-screen-reader", "permission"]
    typed = replace(asked, styled_rows=[row.replace("to cancel:", "to cancel: 4") for row in asked.rows])
    terminal = Slides(asked, typed, SCREENS["claude-screen-reader", "idle"])
    await answering.answer(terminal, read, read(asked).dialog, ["No"], None)
    assert terminal.sent == ["4", "Enter"]
    terminal = Slides(typed)
    with pytest.raises(answering.AnswerError, match=r"typed in the prompt already.*nothing was sent"):
        await answering.answer(terminal, read, read(asked).dialog, ["Yes"], None)


def test_a_shell_under_the_remains_of_a_screen_readers_box_is_no_agent():
    screen = SCREENS["claude-screen-reader", "idle"]
    assert read(replace(screen, command="bash"), read(screen)).agent is None


async def test_in_vim_mode_with_no_indicator_the_hint_shows_that_the_key_would_now_interrupt():
    inserting = SCREENS["claude-focus", "working"]
    rows = [
        row.replace("manual mode on", "manual mode on · esc to interrupt") for row in inserting.styled_rows
    ]
    terminal = Slides(inserting, replace(inserting, styled_rows=rows), SCREENS["claude-focus", "idle"])
    await Interrupter(terminal, read).stop(await take_snapshot(terminal, read))
    assert terminal.sent == ["Escape", "Escape"]


def test_a_screen_readers_dialog_reads_as_without_the_task_list_under_it():
    screen = SCREENS["claude-screen-reader", "permission"]
    rows = [*screen.rows[3:], "0/2 tasks done", "◻  Fix the parser", "◻  Add tests"]
    with_tasks = replace(screen, styled_rows=rows, cursor=(screen.cursor[0], screen.cursor[1] - 3))
    assert read(with_tasks).dialog == read(screen).dialog is not None
