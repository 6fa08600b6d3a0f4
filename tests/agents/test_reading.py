import json
import shlex

import pytest

from agentwire_tui.agents.output import output_lines
from tests.agents.screens import grab, read, recorded, recorded_text, said, screen_of
from tests.support.printer import Printer
from tests.support.replay import RECORDINGS, label
from tests.support.tmux import SHELL
from tests.support.waiting import wait_for

RULE = "─" * 48
PERMISSIONS = [f"{cli}-shell-120x40" for cli in ("claude", "claude-old", "codex", "gemini")]


def claude_screen(transcript, draft=""):
    return screen_of(f"{transcript}\n\n{RULE}\n❯\xa0{draft}\n{RULE}\n  ? for shortcuts", (48, 60))


@pytest.mark.parametrize("name", [*PERMISSIONS, "claude-old-idle-120x40", "gemini-idle-120x40"])
def test_an_agent_that_left_its_screen_to_a_shell_is_gone(tmux, sandbox, name):
    events = (RECORDINGS / f"{name}.cast").read_text().split("\n")[1:-1]
    (sandbox / "bytes").write_text("".join(json.loads(event)[2] for event in events))
    drain = "stty min 0 time 1; cat >/dev/null; stty sane"  # of tmux's replies to the recording's queries
    script = f"stty raw -echo; cat {sandbox}/bytes; tmux wait-for killed; {drain}; echo Killed; exec {SHELL}"
    pane = tmux.new_session("agent", shlex.join(["sh", "-c", script]))
    wait_for(lambda: tmux.screen(pane).rstrip("\n") == recorded_text(name))
    alive = read(grab(tmux, pane))
    assert alive.agent

    tmux("wait-for", "-S", "killed")
    tmux.wait_for_screen(pane, r"(?m)^\$")
    wait_for(lambda: read(grab(tmux, pane), alive).agent is None, describe=lambda: tmux.screen(pane))
    tmux.type_line(pane, "sleep 60")
    wait_for(
        lambda: tmux.show(pane, "#{pane_current_command}") == "sleep", describe=lambda: tmux.screen(pane)
    )
    assert read(grab(tmux, pane), alive).dialog is None


@pytest.mark.parametrize(
    "prompt", ["$ ", "ada@box:~/shop$ git st", "[root@box ~]# ", "box% ", "❯ ", "➜  shop "]
)
def test_a_remote_shell_prompt_ends_the_agent(prompt):
    before = read(recorded("claude-old-shell-120x40", command="ssh"))
    after = read(screen_of(f"{recorded_text('claude-old-shell-120x40')}\n{prompt}", command="ssh"), before)
    assert (before.agent, after.agent, after.state, after.dialog) == ("claude", None, "idle", None)


def test_a_screen_that_fits_nothing_keeps_the_agent():
    half_drawn = screen_of("● Working on it\n\n────")
    screen_state = read(half_drawn, read(recorded("claude-old-idle-120x40")))
    assert (screen_state.agent, screen_state.state, output_lines(half_drawn, screen_state)) == (
        "claude",
        "unknown",
        None,
    )
    assert read(half_drawn).agent is None


def test_an_unfamiliar_dialog_is_unknown():
    screen_state = read(recorded("claude-shell-120x40", ("Do you want to proceed?", "Pick a colour theme")))
    assert (screen_state.agent, screen_state.state, screen_state.dialog) == ("claude", "unknown", None)


@pytest.mark.parametrize("name", ["claude-shell-48x30", "claude-old-ask-single-48x30", "codex-shell-48x30"])
def test_a_dialog_in_a_draft_or_a_reply_is_only_text(name):
    quoted = recorded_text(name).replace("\n", "\n  ")
    for screen in (claude_screen("● Hello", f"look:\n  {quoted}"), claude_screen(f"● It said:\n  {quoted}")):
        screen_state = read(screen)
        assert (screen_state.agent, screen_state.state, screen_state.dialog) == ("claude", "idle", None)


@pytest.mark.parametrize("name", PERMISSIONS)
@pytest.mark.parametrize(
    "change", [("6*7", "6*8"), ("touch marker.txt &&", "touch marker .txt &&"), ("3. ", "3. Oh ")]
)
def test_another_command_or_option_is_another_prompt(name, change):
    first = read(recorded(name))
    assert read(recorded(name, change), first).dialog.id != first.dialog.id


@pytest.mark.parametrize(
    "changes",
    [
        [("❯ 1.", "  1."), ("  3. [", "❯ 3. [")],
        [("[ ] Types", "[✔] Types")],
        [("[ ] Type something else", "[✔] Fuzzing, and\n           1. more")],
    ],
)
def test_what_the_user_does_in_a_dialog_keeps_its_id(changes):
    name = "claude-ask-multi-120x40"
    before, after = read(recorded(name)).dialog, read(recorded(name, *changes)).dialog
    assert after.id == before.id
    assert [option.label for option in after.options] == [option.label for option in before.options]


@pytest.mark.parametrize("name", ["claude-shell-120x40", "claude-ask-long-120x40", "codex-shell-120x40"])
def test_a_dialog_that_tmux_has_cropped_for_a_narrower_pane_is_still_the_same(tmux, name):
    printer = Printer(tmux)
    printer.print("\x1b[?1049h\x1b[H" + recorded_text(name))
    wait_for(lambda: tmux.screen(printer.pane).rstrip("\n") == recorded_text(name))
    screen_state = first = read(grab(tmux, printer.pane))
    for size in ((70, 40), (50, 38), (50, 38), (47, 44)):
        tmux.resize(printer.pane, *size)
        screen_state = read(grab(tmux, printer.pane), screen_state)
        assert screen_state.dialog == first.dialog
    assert screen_state.on_screen.dialog.id != first.dialog.id


def test_a_command_that_ends_before_the_edge_of_a_narrower_pane_is_another_prompt():
    name = "claude-shell-120x40"
    first = read(recorded(name, alternate=True))
    rows = recorded_text(name).replace(" && python3 -c 'print(6*7)'", "").split("\n")
    narrower = screen_of("\n".join(row[:70] for row in rows), (70, 40), alternate=True)
    dialog = read(narrower, first).dialog
    assert dialog.id != first.dialog.id
    assert "python3" not in dialog.detail


def test_a_stale_top_in_the_history_is_not_shown_as_the_command():
    def permission(tail):
        lines = "\n".join(f"   echo {word}" for word in ["first", *range(12), tail])
        options = " Do you want to proceed?\n ❯ 1. Yes\n   2. No\n\n Esc to cancel"
        return screen_of(f"{RULE}\n Bash command\n\n{lines}\n\n{options}", (48, 12))

    first = read(permission("one"))
    second = read(permission("two"), first)
    assert "echo first" in first.dialog.detail
    assert "echo first" not in second.dialog.detail
    assert "not shown in the pane" in second.dialog.detail
    assert first.dialog.id != second.dialog.id == read(permission("two"), second).dialog.id


def test_a_suggestion_is_not_a_draft():
    assert read(claude_screen("", "\x1b[7mr\x1b[0;2mun the tests\x1b[0m")).draft == ""
    assert read(claude_screen("", "run the tests\x1b[7m \x1b[0m")).draft == "run the tests"


@pytest.mark.parametrize(
    "lines",
    [
        ["error: the first thing that went wrong was this", "error: and the second was that"],
        ["PASS tests/test_parser.py::test_long_enough", "PASS tests/test_lexer.py::test_other"],
        ["src/shop/checkout/basket.py", "src/shop/checkout/payment.py"],
        ["1. A step that reaches right up to the edge", "2. Another"],
        ["A short line", "and another"],
    ],
)
def test_separate_lines_stay_separate(lines):
    assert said(claude_screen("● Result\n  " + "\n  ".join(lines))) == ["Result", *lines]


def test_a_message_whose_start_scrolled_away_is_an_echo():
    screen = claude_screen("\x1b[48;5;236m  error: my own words\n  \n  and more\x1b[49m\n\n  Read 1 file")
    assert (said(screen, "echo"), said(screen)) == (["error: my own words", "and more"], ["Read 1 file"])


def test_a_message_that_ends_a_half_drawn_frame_is_no_input_box():
    def ending_in(text):
        rows = [" Gemini CLI v0.72.0", "", "✦ Noted.", "▄" * 120, f" > {text}", "▀" * 120, ""]
        return screen_of("\n".join(rows), title=label("gemini-idle-120x40")["title"])

    for previous in (None, read(recorded("gemini-idle-120x40"))):
        screen_state = read(ending_in("next message"), previous)
        assert (screen_state.agent, screen_state.state, screen_state.box) == ("gemini", "unknown", None)
    with_all_else_hidden = read(ending_in("  Type your message or @path/to/file"))
    assert read(ending_in("next message"), with_all_else_hidden).draft == "next message"


@pytest.mark.parametrize("cli", ["claude", "claude-old"])
def test_a_permission_waits_for_its_diff_to_load(cli):
    """The general reader would make it a menu, which then gives way to a second prompt."""
    diff = ' 1  def greet(name):\n 2 -    return "Hello " + name\n 2 +    return f"Hello, {name}!"'
    loading = recorded(f"{cli}-edit-120x40", (diff, " …"), cursor_visible=False)
    for previous in (None, read(recorded(f"{cli}-idle-120x40"))):
        screen_state = read(loading, previous)
        assert (screen_state.agent, screen_state.dialog, screen_state.may_need_you) == ("claude", None, False)


@pytest.mark.parametrize("cli", ["claude", "claude-old"])
def test_the_hint_under_a_plans_feedback_is_not_typed_text(cli):
    typing = recorded(f"{cli}-plan-120x40", ("Tell Claude what to change", "Test it first"))
    assert read(typing).on_screen.typed == "Test it first"


def test_a_cropped_dialog_is_the_same_although_the_bullet_above_it_has_blinked():
    name = "claude-shell-48x30"
    first = read(recorded(name, ("  Creating the marker", "● Creating the marker"), alternate=True))
    cropped = "\n".join(row[:40] for row in recorded_text(name).split("\n"))
    screen_state = read(screen_of(cropped, (40, 30), alternate=True), first)
    assert screen_state.on_screen.dialog.id != first.dialog.id
    assert screen_state.dialog == first.dialog
