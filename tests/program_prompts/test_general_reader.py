"""With no profile at all, the general reader finds the dialogs that wait, and nothing else."""

import json
import re
from collections import Counter
from dataclasses import replace

import pytest

from agentwire_tui.agents.general import looking
from agentwire_tui.agents.screen_state import read_screen
from agentwire_tui.delivery.interrupt import why_not_interrupt
from agentwire_tui.delivery.modes import TerminalModes
from agentwire_tui.delivery.snapshot import TerminalSnapshot
from agentwire_tui.program_prompts.recognition import find_program_prompt
from agentwire_tui.text.redact import redact
from agentwire_tui.text.screen import Screen, squeeze
from tests.agents.screens import read, screen_of
from tests.support.labels import expected_options
from tests.support.made_up_secrets import leaks, made_up
from tests.support.reader_pane import ReaderPane, frame_of
from tests.support.recorded_frames import frames, last_screen, play
from tests.support.replay import NAMES, RECORDINGS, label

READS_KEYS = TerminalModes(reading=True, group=1, arguments=("agent",))
PROGRAMS = [json.loads(line) for line in (RECORDINGS / "programs.jsonl").read_text().splitlines()]
# Rows that end a list with tick boxes, and one that is set apart from its list with no number.
NO_OPTIONS = ("Submit", "Next", "Done", "Chat about this")
CHOSEN, PLAIN = "\x1b[36m", "\x1b[0m"
RULE = "─" * 80
HINTS = "\n Enter to select"


def reading_of(screen):
    """Returns the dialog that would be a prompt, "may need you", or None."""
    screen_state = read_screen((), screen, None)
    prompt = find_program_prompt(TerminalSnapshot(screen, screen_state, READS_KEYS))
    return (
        prompt.dialog
        if prompt
        else screen_state.dialog or ("may need you" if screen_state.may_need_you else None)
    )


def drawn(text, **screen):
    return screen_of(text, (80, 24), **{"cursor_visible": False, "cursor": (0, 23), **screen})


def labels(dialog):
    return [option.label for option in dialog.options]


def without_keys(options):
    """Some profiles leave the key out of a label."""
    return [re.sub(r" \((?i:esc)[\w ]*\)$", "", each) for each in options]


def test_each_recording_is_read_without_its_profile():
    counts, wrong = Counter(), {}
    for name in NAMES:
        expected, found = label(name)["prompt"], reading_of(last_screen(name))
        if expected is None:
            is_right, kind = found is None, "ask nothing"
        elif "draft" in name:  # the draft has the keys
            is_right, kind = found == "may need you", "may need you"
        else:
            wanted, kind = [each for each in expected_options(name) if each not in NO_OPTIONS], "prompts"
            is_right = found not in (None, "may need you") and (
                without_keys(each for each in labels(found) if each not in NO_OPTIONS) == without_keys(wanted)
                and squeeze(expected["question"]) in squeeze(f"{found.header}{found.question}{found.detail}")
                and found.command is None
            )
        counts[kind] += is_right
        if not is_right:
            wrong[name] = found
    print(dict(counts))
    assert wrong == {}


@pytest.mark.parametrize("name", [name for name in NAMES if "-shell-" in name and "draft" not in name])
def test_a_permission_shows_what_it_asks_about(name):
    if label(name)["prompt"]:
        assert squeeze("touch marker.txt && python3") in squeeze(reading_of(last_screen(name)).detail)


@pytest.mark.parametrize("name", [name for name in NAMES if "quoted-menu" in name])
def test_a_quoted_menu_asks_nothing_at_any_frame(name):
    readings = [reading_of(screen) for screen in frames(name, gap=0) if "Yes" in "".join(screen.rows)]
    assert readings and set(readings) <= {None, "may need you"}
    # Only half a frame, which has no input box yet, leaves a doubt.
    assert {reading_of(screen) for screen in frames(name)} == {None}


@pytest.mark.parametrize("saved", PROGRAMS, ids=lambda saved: saved["name"])
def test_the_screens_of_other_programs(saved):
    terminal = {key: saved[key] for key in ("cursor_visible", "alternate")}
    screen = Screen(saved["rows"], *saved["size"], cursor=tuple(saved["cursor"]), **terminal)
    if saved["options"] is None:
        assert reading_of(screen) is None
    else:
        assert labels(reading_of(screen)) == saved["options"]
        assert read(screen).live.marked == saved["marked"]


SHAPES = {
    "keys after each label, in a box": (
        f"┌{'─' * 50}┐\n│ {'Run this command?':49}│\n│ {'Not in allowlist: npm test':49}│\n"
        f"│ {CHOSEN}{' → Run (once) (y)':49}{PLAIN}│\n│ {'   Skip (esc or n)':49}│\n└{'─' * 50}┘",
        ("Run this command?", "npm test", ["Run (once) (y)", "Skip (esc or n)"], 0),
    ),
    "above an input box that has no cursor": (
        f"╭{'─' * 78}╮\n│ {'Run this command?':77}│\n│ {'$ npm test':77}│\n│ {'  Approve [Alt+1]':77}│\n"
        f"│ {CHOSEN}{'▸ Deny [Alt+2]':77}{PLAIN}│\n╰{'─' * 78}╯\n{RULE}\n>\n{RULE}",
        ("Run this command?", "npm test", ["Approve [Alt+1]", "Deny [Alt+2]"], 1),
    ),
    "beside a bar": (
        f"┃ Pick a model\n┃ The small one is free.\n┃   Large\n┃ {CHOSEN}> Small{PLAIN}\n\n"
        f"↑ up • ↓ down • enter submit",
        ("Pick a model", "is free", ["Large", "Small"], 1),
    ),
    "two filled buttons": (
        f"┃ Deploy 日本語 now?\n┃\n┃ \x1b[48;5;236m  Ship it  {PLAIN}  \x1b[48;5;212m  Wait  {PLAIN}\n"
        f"\n←/→ toggle • enter submit",
        ("Deploy 日本語 now?", "", ["Ship it", "Wait"], 1),
    ),
    "numbers and a colour alone": (
        f"rm -r build\nProceed with this action?\n  1) Yes\n  {CHOSEN}2) Reject{PLAIN}\n"
        f"  3) Always\n\nenter to select",
        ("Proceed with this action?", "", ["Yes", "Reject", "Always"], 1),
    ),
    "a y/n line in a box": (
        f"╭{'─' * 40}╮\n│ {'git push --force':39}│\n│ {'Allow this? (y/N)':39}│\n╰{'─' * 40}╯\n"
        f"  model · 3k tokens",
        ("Allow this? (y/N)", "git push --force", ["Yes", "No"], None),
    ),
    "letters, and no colours": (
        "Edit app.py?\n\n  (y)es   (n)o   (a)lways",
        ("Edit app.py?", "", ["Yes", "No", "Always"], None),
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_shapes_that_no_agent_of_the_rig_draws(shape):
    text, (question, detail, options, marked) = SHAPES[shape]
    screen = drawn(text)
    dialog = reading_of(screen)
    assert (dialog.question, labels(dialog), read(screen).live.marked) == (question, options, marked)
    assert detail in dialog.detail and dialog.kind == ("confirm" if options == ["Yes", "No"] else "menu")
    # The same text above a line that is being typed is a quotation.
    quoted = drawn(
        f"{text}\n\nThat is what it showed.\n> ", cursor_visible=True, cursor=(2, text.count("\n") + 3)
    )
    assert reading_of(quoted) in (None, "may need you")


@pytest.mark.parametrize(
    "text",
    [
        "Permission required\n$ rm -r build\n\n  Allow once   Allow always   Reject",
        f"Delete it?\n\n  \x1b[42m Confirm {PLAIN}  \x1b[41m Cancel {PLAIN}",
        f"{RULE}\n  The server needs your name\n  Name: \x1b[7m {PLAIN}\n\n"
        f"  Enter to confirm · Esc to cancel",
    ],
)
def test_a_dialog_with_no_certain_mark_may_need_you(text):
    screen_state = read(drawn(text))
    assert (screen_state.state, screen_state.may_need_you, screen_state.dialog) == ("unknown", True, None)


@pytest.mark.parametrize(
    "text",
    [
        f"Which one?\n{RULE}\n{CHOSEN}❯{PLAIN} the first\n  but not today\x1b[7m {PLAIN}\n{RULE}\n"
        f" enter to send",
        f"Shall I go on?\n\n{CHOSEN}❯{PLAIN} yes\n  and add tests\n\n⠋ Thinking",
        f"Which one?\n{CHOSEN}●{PLAIN} I read the file.\n  It has two lines.",
        "She wrote:\n> Which one?\n> The first\n  or so",
        "\x1b[48;5;235m Do you want to proceed?\n ❯ 1. Yes\n   2. No" + PLAIN,
        f" Name      Size\n\x1b[7m notes.md  12  {PLAIN}\n app.py    40\n\n enter open · q quit",
        f"\x1b[7m Files {PLAIN}   Branches   Commits\n\n app.py",
    ],
)
def test_drafts_echoes_quotations_and_tables_ask_nothing(text):
    assert reading_of(drawn(text)) is None


def asking(command="sleep 5s", timer="3s", spinner="⠋"):
    title = f" {spinner} Shell ({timer})"
    return [RULE, title, f"   {command}", " Run it?", f" {CHOSEN}❯ Yes{PLAIN}", f"   No (in {timer})"]


def test_timers_and_spinners_leave_the_id_alone_and_a_command_does_not():
    def id_of(**parts):
        return reading_of(drawn("\n".join(asking(**parts)))).id

    assert id_of() == id_of(timer="1m 12s", spinner="⠙") != id_of(command="sleep 50s")


def test_a_command_cannot_hide_its_own_lines():
    lines = ["echo one", "", "", "> out", "⠋ ; rm x", "enter to confirm", "echo two"]
    text = "\n".join(
        [RULE, " Run this?", *(f" {line}" for line in lines), f" {CHOSEN}→ Yes{PLAIN}", "   No", RULE]
    )
    assert list(filter(None, reading_of(drawn(text)).detail.split("\n"))) == list(filter(None, lines))


def test_an_unknown_agents_permission_is_no_classic_question():
    text = f"Do you want to proceed?\n\n{CHOSEN}❯ 1. Yes{PLAIN}\n  2. No"
    assert read(drawn(text)).dialog.kind == "confirm"
    assert read(screen_of(text.replace(CHOSEN, ""))).dialog.kind == "question"


@pytest.mark.parametrize(
    "text",
    [
        "Do you want to proceed?\n1. Yes\n2. No\nSelect with numbers [1-2]. Then Enter to submit: ",
        "Allow execution?\n(checked) 1. Allow once\n2. No, suggest changes (esc)",
    ],
)
def test_a_known_agents_list_for_a_screen_reader_may_need_you(text):
    idle = read(replace(last_screen("claude-old-idle-120x40"), command="claude"))
    screen_state = read(screen_of(text, command="claude"), idle)
    assert (screen_state.agent, screen_state.may_need_you) == ("claude", True)
    assert not read(screen_of(text)).may_need_you


def test_a_box_over_a_known_agents_input_box_is_found():
    idle = last_screen("claude-idle-120x40")
    box = [
        f"╭{'─' * 30}╮",
        f"│ {'Install the update?':29}│",
        f"│ \x1b[7m Yes {PLAIN}   {'Later':21}│",
        f"╰{'─' * 30}╯",
    ]
    rows = [*idle.styled_rows[:15], *(PLAIN + " " * 44 + row for row in box), *idle.styled_rows[19:]]
    screen_state = read(replace(idle, styled_rows=rows, cursor=(0, 17)), read(idle))
    assert (screen_state.agent, screen_state.state, screen_state.box) == ("claude", "blocked", None)
    assert labels(screen_state.dialog) == ["Yes", "Later"]
    assert why_not_interrupt(TerminalSnapshot(idle, screen_state)) == "shows an unknown screen"


def test_a_screen_that_paints_is_searched_once_a_second_and_a_waiting_one_not_again(monkeypatch):
    searches, find = [], looking.find_live_dialog
    monkeypatch.setattr(looking, "find_live_dialog", lambda *given: searches.append(1) or find(*given))
    pane = ReaderPane(size=(80, 10), alternate=True)
    pane.feed("\x1b[?25l")
    for number in range(150):
        pane.paint(f"❯ message {number}", "  more of it")
    assert len(searches) <= 3 and pane.reader.status.live is None

    for spinner in "⠋⠙⠹" * 40:
        pane.feed(frame_of(asking(spinner=spinner)))
        pane.wait(0.05)
    assert len(searches) <= 4 and pane.reader.status.live.dialog.question == "Run it?"
    pane.paint("Done.", seconds=0.5)
    assert pane.reader.status.live is None


@pytest.mark.parametrize("name", ["claude-limit-120x40", "cline-shell-120x40"])
def test_a_pane_may_show_such_a_dialog_from_the_start(name):
    screen = last_screen(name)
    pane = ReaderPane(size=(screen.width, screen.height), first=screen)
    assert labels(pane.reader.status.live.dialog) == expected_options(name)
    assert pane.frames[-1].conversation is None


def test_the_dialog_of_an_agent_with_no_profile_is_searched_once():
    pane = ReaderPane("Permission Required", "Allow for Session", size=(120, 40))
    play("crush-shell-120x40", pane)
    pane.wait(3)
    assert pane.hits == ["Permission Required", "Allow for Session"]


@pytest.mark.parametrize("cut", [10, 20, 35])
@pytest.mark.parametrize(
    ("rows", "count"),
    [
        (["Do you want to send the key {}", "{} to it?", "", f"{CHOSEN}❯ Yes", "  No"], 2),
        (["Sending the key {}", "{}", "", f"{CHOSEN}❯ 1. Go on", "  2. Stop"], 2),
        (["Which?", "", f"{CHOSEN}❯ None", "  Mine, {}", "  {}", "  Another"], 3),
        (["Which?", "", f"{CHOSEN}❯ 1. None", "  2. Mine, {}", "     {}", "  3. Another"], 3),
    ],
)
def test_a_wrapped_secret_stays_in_one_text_where_it_can_be_masked(rows, count, cut):
    key = made_up("sk-ant-api03-<u40>")
    first = next(row for row in rows if "{}" in row)
    text = "\n".join(rows).format("and so on ".rjust(78 - len(first) - cut, ".") + key[:cut], key[cut:])
    dialog = reading_of(drawn(f"{RULE}\n" + "".join(f" {row}{PLAIN}\n" for row in text.split("\n")) + HINTS))
    texts = [dialog.header or "", dialog.question, dialog.detail]
    texts += [text for option in dialog.options for text in (option.label, option.description)]
    assert len(dialog.options) == count and not leaks([key], "\n".join(map(redact, texts)))
