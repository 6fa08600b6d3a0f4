"""The general reader's input box and signs of work, on single screens."""

from dataclasses import replace

import pytest

from agentwire_tui.agents.profile_files import load_profiles
from agentwire_tui.agents.screen_state import read_screen
from agentwire_tui.delivery.addressee import has_left, set_addressee
from agentwire_tui.delivery.evidence import awaits_enter, was_submitted
from agentwire_tui.delivery.holds import why_not_deliver, why_not_submit
from agentwire_tui.delivery.message import Message
from agentwire_tui.delivery.modes import TerminalModes
from agentwire_tui.delivery.snapshot import TerminalSnapshot
from tests.agents.made_up_agents import (
    CARET,
    FOOTER,
    GREY,
    HEIGHT,
    PLAIN,
    SHAPES,
    agent_rows,
    as_screen,
    with_floating_frame,
    without_caret,
)
from tests.agents.screens import read, recorded
from tests.support.recorded_frames import last_screen
from tests.support.replay import NAMES, label

REPLY = ["● I have read the file.", "", "  It has three functions."]
IDLE = read(as_screen(agent_rows()))
RULE = "─" * 80


@pytest.mark.parametrize("drawn_caret", [False, True], ids=["cursor", "drawn"])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_box_of_any_shape_is_found_with_its_draft(shape, drawn_caret):
    for draft in (None, "", "fix the parser", "first\n\n  third 日本語"):
        screen_state = read(as_screen(agent_rows(shape, REPLY, draft), drawn_caret))
        assert (screen_state.agent, screen_state.unnamed, screen_state.state) == (None, True, "idle")
        assert screen_state.draft == (draft or "")


@pytest.mark.parametrize("shape", SHAPES)
def test_a_box_that_has_lost_the_caret_is_still_found_but_has_no_keys(shape):
    for draft in (None, "fix the parser"):
        rows = agent_rows(shape, REPLY, draft)
        box = read(as_screen(without_caret(rows)), read(as_screen(rows))).box
        assert (box.draft, box.has_keys) == (draft or "", False)


def test_text_after_the_caret_is_a_draft_unless_it_is_faint_or_an_invitation():
    def draft(text):
        rows = [*[""] * 20, RULE, f"> {text}", RULE, FOOTER]
        return read(as_screen(rows)).draft

    assert draft(f"{CARET}fix it") == "fix it"
    assert draft(f"{GREY}fix it{CARET}{PLAIN}") == "fix it"
    assert draft(f"{CARET}Type your message") == ""


def test_a_draft_keeps_a_first_sign_that_could_be_a_prompt():
    empty = read(as_screen(agent_rows("rules with no prompt")))
    assert read(as_screen(agent_rows("rules with no prompt", draft="> quoted")), empty).draft == "> quoted"


def filled(*rows):
    return [*[""] * (HEIGHT - len(rows)), *rows]


OTHER_PROGRAMS = {
    "finder": filled("  models.py", "▌ tokens.py", "  2/40 " + "─" * 70, f"> {CARET}"),
    "finder in frames": filled(f"╭{RULE[2:]}╮", f"│ > {CARET}{' ' * 70}2/40 │", f"╰{RULE[2:]}╯"),
    "finder from the top": filled(f"> {CARET}", "  2/40 " + "─" * 70, "▌ models.py", "  tokens.py"),
    "finder with no count": filled(f"> {CARET}", "▌ models.py", "  tokens.py"),
    "editor on a saved screen": filled(RULE, f"❯ {CARET}", RULE, FOOTER, "~", "~", '"screen.txt" 4L, 500B'),
    "editor with a ruler": filled(RULE, f"❯ {CARET}", RULE, FOOTER, " " * 62 + "22,5          All"),
    "pager on a saved screen": filled(RULE, "❯ \x1b[7m \x1b[m", RULE, FOOTER, f":{CARET}"),
    "top": ["\x1b[7m  PID USER  COMMAND\x1b[m", *[f"  {n} root  model-server" for n in range(HEIGHT - 1)]],
    "repl with a toolbar": filled("Out[1]: 2", "", f">>> {CARET}", "", " [F4] Emacs  1/1  [F3] History"),
    "chat client": filled(RULE, f"> {CARET}", RULE, " #general · 14 users"),
    "search field": filled(RULE, f"> {CARET}{GREY}Search models{PLAIN}", RULE, FOOTER),
    "table": filled(f"┌{RULE[2:]}┐", f"│ a{CARET}{' ' * 76}│", f"├{RULE[2:]}┤", f"│{' ' * 78}│", FOOTER),
}


@pytest.mark.parametrize("name", OTHER_PROGRAMS)
@pytest.mark.parametrize("alternate", [True, False])
def test_another_program_does_not_pass_for_an_agent(name, alternate):
    screen_state = read_screen([], as_screen(OTHER_PROGRAMS[name], alternate=alternate), None)
    assert (screen_state.is_agent, screen_state.box) == (False, None)


@pytest.mark.parametrize(
    ("above", "footer", "state"),
    [
        ([*REPLY, "", "⠹ Reading files…"], FOOTER, "working"),
        ([*REPLY, "", "✳ Pondering…", "  ⎿ Tip: be brief"], FOOTER, "working"),
        ([*REPLY, "", "Working (12s • Esc to interrupt)"], FOOTER, "working"),
        (REPLY, "  ctrl+c to stop" + FOOTER, "working"),
        (REPLY, "  ⠋ wren" + FOOTER, "working"),
        (REPLY, "  ctrl+c quit" + FOOTER, "idle"),
        ([*REPLY, "", "  Press Esc to cancel the installer."], FOOTER, "idle"),
        ([*REPLY, "", "✻ Worked for 12s"], FOOTER, "idle"),
    ],
)
def test_signs_of_work(above, footer, state):
    assert read(as_screen(agent_rows("frame", above, footer=footer))).state == state


def test_a_known_agent_with_an_unfamiliar_offer_to_interrupt_is_working():
    screen = recorded("claude-idle-120x40", ("? for shortcuts", "? for shortcuts · ctrl+c: interrupt"))
    assert (read(screen).agent, read(screen).state) == ("claude", "working")


@pytest.mark.parametrize("name", [n for n in NAMES if not (label(n)["prompt"] or label(n).get("needs_past"))])
def test_with_no_profile_a_recorded_box_is_read_as_labelled(name):
    screen_state = read_screen([], last_screen(name), None)
    if screen_state.unnamed:
        assert (screen_state.state, bool(screen_state.draft)) == (label(name)["state"], "draft" in name)
    else:  # a draft hides the words that tell an agent's box, and Aider has none
        assert "draft" in name or name.startswith("aider")


def profiles(tmp_path, text):
    (tmp_path / "wren.yaml").write_text(f"agent: wren\nhints: {{command: '^wren$'}}\n{text}")
    found, problems = load_profiles(tmp_path)
    assert problems == []
    return found


def test_a_profile_may_leave_out_the_box_and_the_signs_of_work(tmp_path):
    known = profiles(tmp_path, "")
    screen = as_screen(agent_rows("gutter", ["⠹ Reading…"], "hello", footer=" v1.2"))
    screen_state = read_screen(known, screen, None)
    assert (screen_state.agent, screen_state.state, screen_state.draft) == ("wren", "working", "hello")
    assert read_screen(known, as_screen(agent_rows(), command="finch"), None).agent is None


def test_the_keys_that_a_profile_gives_refine_the_general_box(tmp_path):
    known = profiles(tmp_path, "input_box: {prompt: '^❯ ?', placeholder: '^Ready$'}\nworking: {footer: busy}")
    screen_state = read_screen(known, as_screen(agent_rows(draft="Ready", footer=" busy")), None)
    assert (screen_state.agent, screen_state.state, screen_state.draft) == ("wren", "working", "")
    assert read_screen(known, as_screen(agent_rows("frame")), screen_state).state == "unknown"


def look(rows, previous=IDLE, **modes):
    screen = as_screen(rows)
    return TerminalSnapshot(screen, read(screen, previous), TerminalModes(**modes))


def message_for(snapshot, text="run the tests", **fields):
    message = Message(text, **fields)
    set_addressee(message, snapshot)
    return message


PERMISSION = (" Run touch marker.txt?", "", " Allow    Deny", " enter confirm")


@pytest.mark.parametrize(
    ("rows", "status"),
    [
        (agent_rows(above=REPLY), None),
        (agent_rows(above=["⠹ Reading…"]), "queued"),
        (agent_rows(draft="mine"), "held"),
        (with_floating_frame(agent_rows(above=REPLY), *PERMISSION), "held"),
        (without_caret(with_floating_frame(agent_rows(above=REPLY), " Something new")), "held"),
        (without_caret(agent_rows(above=REPLY)), "held"),
        (agent_rows(above=["Overwrite app.py? [y/N]"]), "held"),
        ([row.replace("❯", "!") for row in agent_rows()], "held"),
    ],
)
def test_a_message_goes_only_to_an_idle_box_that_has_the_keys(rows, status):
    snapshot = look(rows)
    verdict = why_not_deliver(message_for(snapshot), snapshot, "wren")
    assert (verdict and verdict.status) == status


def test_a_slash_command_and_a_box_that_nobody_reads_are_held():
    idle = look(agent_rows())
    assert "as a command" in why_not_deliver(message_for(idle, "/quit"), idle, "wren").reason
    assert why_not_deliver(message_for(idle), look(agent_rows(), cooked=True), "wren").status == "held"


def test_enter_needs_exactly_the_text_and_nothing_over_the_box():
    idle = look(agent_rows())
    message = message_for(idle, forced=True)
    typed = agent_rows(draft=message.text)
    assert awaits_enter(message, idle, look(typed))
    assert not awaits_enter(message, idle, look(agent_rows(draft=f"x{message.text}")))
    assert why_not_submit(message, look(typed), "wren") is None
    for rows in (with_floating_frame(typed, *PERMISSION), without_caret(typed)):
        assert why_not_submit(message, look(rows, look(typed).screen_state), "wren").status == "held"


def test_a_message_is_submitted_if_what_may_be_a_dialog_takes_the_idle_box_away():
    typed = look(agent_rows(draft="run the tests"))
    asking = look(filled("Something needs your word", "", "↑↓ navigate · enter confirm · esc cancel"))
    assert asking.screen_state.may_need_you
    assert was_submitted(message_for(typed), typed, asking)
    assert not was_submitted(message_for(typed), typed, look(filled("half a frame")))


def test_a_message_is_not_for_the_program_that_follows_the_agent():
    message = message_for(look(agent_rows()))
    screen = replace(as_screen(filled(f">>> {CARET}")), alternate=False)
    assert has_left(message, TerminalSnapshot(screen, read(screen, IDLE)))
