"""OpenCode, Kilo and Copilot CLI on saved screens: what is read from them, and which keys they get."""

import json
from dataclasses import replace

import pytest

from agentwire_tui.agents import answering, dialog_steps, driver
from agentwire_tui.agents.driver import AnswerError
from agentwire_tui.agents.output import opens_message, output_lines
from agentwire_tui.agents.output_blocks import read_call, split_blocks
from agentwire_tui.agents.pending_call import PendingCall, with_pending_call
from agentwire_tui.agents.profile_files import load_profiles
from agentwire_tui.delivery import interrupt
from agentwire_tui.delivery.evidence import text_to_paste
from agentwire_tui.delivery.interrupt import Interrupter, NotStopped
from agentwire_tui.delivery.snapshot import TerminalSnapshot, take_snapshot
from agentwire_tui.text.screen import Screen, styled_rows
from tests.agents.screens import read
from tests.agents.test_answering import Slides
from tests.support.reader_pane import ReaderPane
from tests.support.replay import RECORDINGS

COMMAND = "touch marker.txt && python3 -c 'print(6*7)'"
_LINES = (RECORDINGS / "screens-opencode-copilot.jsonl").read_text().splitlines()
SAVED = {each["name"]: each for each in map(json.loads, _LINES)}


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(driver, "EFFECT_SECONDS", 0.1)
    for module in (driver, dialog_steps, answering):
        monkeypatch.setattr(module, "SETTLE_SECONDS", 0)
    for name in ("STOP_SECONDS", "_PAIR_SECONDS", "_SECOND_PRESS_SECONDS"):
        monkeypatch.setattr(interrupt, name, 0.02)


def saved(name):
    each = SAVED[name]
    rows, shown = styled_rows(each["capture"]), {key: each[key] for key in ("title", "cursor_visible")}
    return Screen(rows, *each["size"], cursor=tuple(each["cursor"]), alternate=True, **shown)


def lines_of(name):
    screen_state = read(screen := saved(name))
    return screen_state.profile, output_lines(screen_state.as_read(screen), screen_state)


@pytest.mark.parametrize(
    ("name", "state", "draft"),
    [
        ("opencode-start", "idle", ""),
        ("opencode-home-draft", "idle", "draft one"),
        ("opencode-twolines", "idle", "a\nb"),
        ("opencode-folded-paste", "idle", "[Pasted ~4 lines]"),
        ("opencode-slash", "idle", "/mod"),
        ("opencode-idle-50", "idle", ""),
        ("opencode-wide", "idle", ""),
        ("opencode-queued", "working", ""),
        ("opencode-limit", "working", ""),
        ("kilo-start", "idle", ""),
        ("copilot-start", "idle", ""),
        ("copilot-colour-start", "idle", ""),
        ("copilot-colour-draft", "idle", "a\nb"),
        ("copilot-colour-shell", "idle", ""),
        ("copilot-shellmode", "idle", ""),
        ("copilot-slash", "idle", "/model"),
        ("copilot-working", "working", ""),
        ("copilot-working-draft", "working", "a draft"),
        ("copilot-interrupted", "idle", "scenario working"),
    ],
)
def test_the_box_is_read(name, state, draft):
    found = read(saved(name))
    assert (found.agent, found.state, found.draft) == (name.partition("-")[0], state, draft)


@pytest.mark.parametrize("name", ["opencode-palette", "opencode-sub-view"])
def test_a_box_without_the_keys_takes_no_message(name):
    found = read(saved(name), read(saved("opencode-start")))
    assert (found.agent, found.state, found.box) == ("opencode", "unknown", None)


@pytest.mark.parametrize(
    "names", ["opencode-shellmode opencode-start", "copilot-colour-shell copilot-colour-start"]
)
def test_shell_mode_is_seen_under_the_box(names):
    shell, plain = (read(saved(name)) for name in names.split())
    sign = shell.profile.sending.shell_footer
    assert sign.search(shell.box.footer) and not sign.search(plain.box.footer)


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("opencode-shell-done", COMMAND),
        ("opencode-shell-80", COMMAND),
        ("opencode-wide-shell", COMMAND),
        ("opencode-two", "echo one\necho two"),
        ("opencode-shell-50", None),
        ("opencode-tall", None),  # it shows 7 of 60 lines, and no sign of the others
        ("opencode-always", None),
        ("kilo-shell", COMMAND),
        ("copilot-shell", COMMAND),
        ("copilot-deny3-typed", "touch one\ntouch two"),
        ("copilot-tall", None),
    ],
)
def test_a_command_is_exact_or_unknown(name, command):
    found = read(saved(name))
    assert (found.agent, found.dialog.kind) == (name.partition("-")[0], "permission")
    assert found.dialog.command.exact == command and "┃" not in found.dialog.detail


def test_the_scroll_bar_that_flashes_beside_opencodes_diff_leaves_the_id_alone():
    first, second = (read(saved(f"opencode-wide-{name}")).dialog for name in ("edit-bar", "edit"))
    assert first.id == second.id and first.detail.endswith('return f"Hello, {name}!"')


def test_copilots_timer_and_a_typed_reason_leave_the_id_alone():
    for pair in (("shell", "shell-timer"), ("two", "deny3-typed"), ("ask-single", "ask-typed")):
        assert len({read(saved(f"copilot-{name}")).dialog.id for name in pair}) == 1


@pytest.mark.parametrize("name", ["opencode-shell-done", "copilot-shell"])
@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([COMMAND], COMMAND),
        ([COMMAND, "ls"], COMMAND),
        ([], None),
        ([COMMAND + "\x1b]0;; rm -r .\x07"], None),
        ([COMMAND, COMMAND + "\x1b]0;; rm -r .\x07"], None),
    ],
)
def test_the_session_file_must_confirm_the_command(name, calls, expected):
    dialog = with_pending_call(read(saved(name)).dialog, [PendingCall(each) for each in calls])
    assert (dialog.command.exact, dialog.command.from_file) == (expected, False)


@pytest.mark.parametrize(("agent", "word"), [("opencode", "echo"), ("copilot", "touch")])
def test_the_session_file_completes_a_tall_command(agent, word):
    command = "\n".join(f"{word} row{n}" for n in range(60))
    assert (
        with_pending_call(read(saved(f"{agent}-tall")).dialog, [PendingCall(command)]).command.exact
        == command
    )


@pytest.mark.parametrize("name", ["opencode-edit", "copilot-edit"])
def test_a_rule_sees_the_new_text_of_an_edit(name):
    found = read(saved(name))
    head, text = read_call(found.profile, found.dialog)
    assert (head.tool, head.path, text) == ("edit", "app.py", '    return f"Hello, {name}!"')
    assert found.dialog.command is None


@pytest.mark.parametrize(
    ("name", "cursor", "ticked", "typed"),
    [
        ("opencode-ask-single-2", 2, [], ""),
        ("opencode-ask-single-typing", 4, [], ""),
        ("opencode-ask-single-typed", 4, [], "my text"),
        ("opencode-ask-multi-t", 3, ["Lint", "Unit tests"], ""),
        ("copilot-colour-other", 4, [], ""),
        ("copilot-ask-other", 4, [], ""),
        ("copilot-ask-typed", 4, [], "my text"),
        ("copilot-ask-multi-t", 3, ["Lint", "Unit tests"], ""),
        ("copilot-form", 1, [], ""),
    ],
)
def test_a_question_is_read_as_the_user_has_left_it(name, cursor, ticked, typed):
    found = read(saved(name))
    options = found.dialog.options
    assert (found.dialog.kind, found.dialog.multi, options[-1].free_text) == ("question", bool(ticked), True)
    assert (found.on_screen.cursor, found.on_screen.typed, found.box) == (cursor, typed, None)
    assert [option.label for option in options if option.checked] == ticked


@pytest.mark.parametrize("name", ["opencode-ask-long-80", "copilot-ask-long-60"])
def test_a_wrapped_label_is_one_option(name):
    first, *others = (option.label for option in read(saved(name)).dialog.options)
    assert first.startswith("Expand and contract") and first.endswith("new tables (Recommended)")
    assert others[:-1] == ["日本語のラベル 🚀 一括移行", "Café ☕ naïve résumé"]


@pytest.mark.parametrize("name", ["opencode-ask-tabs2", "copilot-ask-tabs2"])
def test_tabs_are_listed(name):
    dialog = read(saved(name)).dialog
    assert [(tab.label, tab.current) for tab in dialog.tabs[:3]] == [
        ("Database", False),
        ("Checks", True),
        ("Deploy", False),
    ]
    assert (dialog.header, dialog.multi) == ("Checks", True)


@pytest.mark.parametrize("labels", [["Database", "Checks", "Deploy"], ["Database", "Checks"]])
def test_copilots_shaded_tabs_are_told_by_their_colours(labels):
    screen = saved("copilot-colour-tabs")
    if "Deploy" not in labels:
        screen = replace(screen, styled_rows=[row.replace("Deploy", "") for row in screen.styled_rows])
    dialog = read(screen).dialog
    assert [(tab.label, tab.current) for tab in dialog.tabs] == [
        (each, each == "Database") for each in labels
    ]
    assert dialog.question == "Which database should the service use?"


def test_a_question_in_columns_is_no_row_of_tabs():
    screen = saved("copilot-colour-tabs")
    rows = ["  name   size" if "Deploy" in row else row for row in screen.styled_rows]
    dialog = read(replace(screen, styled_rows=rows)).dialog
    assert not dialog.tabs and dialog.question.endswith("name size")


def test_copilots_hint_after_a_command_is_no_part_of_it():
    hinted = saved("copilot-colour-hint")
    typed = replace(hinted, cursor=(len("┃ /exit [print]"), hinted.cursor[1]))
    holds = [TerminalSnapshot(each, read(each)).box_holds("/exit", "") for each in (hinted, typed)]
    assert holds == [True, False]


@pytest.mark.parametrize("agent", ["opencode", "kilo"])
def test_opencodes_own_commands_get_no_space_which_would_make_them_a_message(agent):
    snapshot = TerminalSnapshot(screen := saved(f"{agent}-start"), read(screen))
    pasted = [text_to_paste(text, snapshot) for text in ("/exit", "/new", "/quit", "/ex", "see @app")]
    assert pasted == ["/exit", "/new", "/quit", "/ex ", "see @app "]


def test_a_resumed_conversation_is_old_though_it_is_drawn_before_the_box():
    class CopilotPane(ReaderPane):
        def read_screen(self, screen):
            return super().read_screen(replace(screen, command="copilot" if screen.alternate else "bash"))

    pane, resumed = CopilotPane(r"ALARM \d", size=(160, 40)), saved("copilot-colour-resumed")
    start = f"\x1b[?1049h\x1b]2;{resumed.title}\x07"
    pane.feed(start)
    pane.paint(*saved("copilot-colour-noted").rows, seconds=2)
    assert pane.hits == ["ALARM 1"]
    pane.feed("\x1b[?1049l$ ")
    pane.wait(2)
    pane.feed(start)
    pane.paint(*resumed.rows[:20], seconds=2)
    pane.paint(*resumed.rows, seconds=2)
    assert pane.hits == ["ALARM 1"]


def test_buttons_without_colours_are_not_answered():
    screen = saved("opencode-shell-done")
    assert read(replace(screen, styled_rows=screen.rows)).dialog is None


@pytest.mark.parametrize("name", ["opencode-folded-done", "copilot-folded-done"])
def test_words_prose_and_tools_are_told_apart(name):
    profile, lines = lines_of(name)
    blocks = [
        (block.head.shape.kind, lines[block.lines.start].text) for block in split_blocks(profile, lines)[-3:]
    ]
    assert [kind for kind, _ in blocks] == ["text", "tool", "text"]
    assert (blocks[0][1], blocks[2][1]) == ("Running the tests.", "One test failed.")
    assert [line.text for line in lines if line.role == "echo"][-1] == "scenario folded"


def test_copilots_shaded_message_is_the_users():
    _, lines = lines_of("copilot-colour-done")
    assert next(line.text for line in lines if line.role == "echo") == "scenario ask-single"
    assert [line.text for line in lines if line.role == "output"][-2:] == [
        "I need one decision first.",
        "Done.",
    ]


def test_answers_are_the_users_words_but_no_message():
    profile, lines = lines_of("opencode-tabs-done")
    echoes, screen = [line for line in lines if line.role == "echo"], saved("opencode-tabs-done")
    assert "SQLite" in [line.text for line in echoes]
    assert [line.text for line in echoes if opens_message(profile.transcript, screen, line)][
        -1
    ] == "scenario ask-tabs"


@pytest.mark.parametrize(
    ("agent", "screens", "choices", "text", "keys"),
    [
        ("opencode", "two interrupted", ["allow"], None, ["Enter"]),
        ("opencode", "two two-3 interrupted", ["deny"], None, ["Right", "Enter"]),
        ("opencode", "two-3 two interrupted", ["allow"], None, ["Left", "Enter"]),
        ("opencode", "ask-single interrupted", ["SQLite"], None, ["2"]),
        (
            "opencode",
            "ask-single-typed ask-single-esc ask-single-2 interrupted",
            ["2"],
            None,
            ["Escape", "Up", "2"],
        ),
        (
            "opencode",
            "ask-single-esc ask-single-typing ask-single-typed interrupted",
            [],
            "my text",
            ["Enter", "my text", "Enter"],
        ),
        ("opencode", "ask-multi-t ask-multi-review interrupted", ["1", "3"], None, ["Right", "Enter"]),
        ("copilot", "two start", ["allow"], None, ["1"]),
        ("copilot", "two start", ["deny"], None, ["Escape"]),
        ("copilot", "deny3-typed two start", ["allow"], None, ["Up", "Enter"]),
        ("copilot", "ask-other ask-typed start", [], "my text", ["my text", "Enter"]),
    ],
)
async def test_an_answer_takes_the_agents_own_keys(agent, screens, choices, text, keys):
    terminal = Slides(*(saved(f"{agent}-{name}") for name in screens.split()))
    await answering.answer(terminal, read, read(terminal.screens[0]).dialog, choices, text)
    assert terminal.sent == keys


async def test_enter_waits_for_the_wanted_button():
    terminal = Slides(saved("opencode-two"))
    with pytest.raises(AnswerError, match="the cursor did not move"):
        await answering.answer(terminal, read, read(saved("opencode-two")).dialog, ["deny"], None)
    assert terminal.sent == ["Right"]


async def test_the_reason_for_a_denial_is_left_empty(monkeypatch):
    monkeypatch.setattr(answering, "_GONE_SECONDS", 0)
    terminal = Slides(*map(saved, ["opencode-two-3", "kilo-reject", "opencode-interrupted"]))
    first = read(terminal.screens[0])
    untitled = lambda screen: read(replace(screen, title=first.title), first)  # noqa: E731
    await answering.answer(terminal, untitled, first.dialog, ["deny"], None)
    assert terminal.sent == ["Enter", "Enter"]


@pytest.mark.parametrize(
    "screens",
    [
        "opencode-queued opencode-esc1 opencode-interrupted",
        "opencode-esc1 opencode-interrupted",  # the user has pressed it once
        "copilot-working copilot-working copilot-interrupted",
        "copilot-working copilot-working copilot-working copilot-working copilot-interrupted2",
    ],
)
async def test_an_interrupt_presses_twice_and_no_more_than_it_takes(screens):
    terminal = Slides(*map(saved, screens.split()))
    await Interrupter(terminal, read).stop(await take_snapshot(terminal, read))
    assert terminal.sent == ["Escape"] * (len(terminal.screens) - 1)


async def test_the_second_press_never_reaches_a_dialog():
    terminal = Slides(saved("copilot-working"), saved("copilot-shell"))
    with pytest.raises(NotStopped):
        await Interrupter(terminal, read).stop(await take_snapshot(terminal, read))
    assert terminal.sent == ["Escape"]


def test_a_profile_may_extend_one_of_a_later_file(tmp_path):
    (tmp_path / "a.yaml").write_text("agent: wren\nextends: robin\n")
    (tmp_path / "b.yaml").write_text("agent: robin\nextends: opencode\ninterrupt_key: C-g\n")
    (tmp_path / "c.yaml").write_text("agent: loop\nextends: loop\n")
    profiles, [problem] = load_profiles(tmp_path)
    by_name = {profile.agent: profile for profile in profiles}
    assert (by_name["wren"].interrupt_key, by_name["wren"].dialogs) == ("C-g", by_name["opencode"].dialogs)
    assert not by_name["wren"].hints.title and "c.yaml:2: extends must name an agent" in problem
