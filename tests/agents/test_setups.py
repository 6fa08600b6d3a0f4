"""Reading agents that show a subagent, or that are not set up in the default way."""

import pytest

from tests.agents.screens import read, recorded, said, screen_of

RULE = "─" * 80
MAIN_SHOWN, SUBAGENT_SHOWN = "  ● main\n  ◯ explorer  Look   3s", "  ◯ main\n  ● explorer  Look   3s"
WAITING = "● Started it.\n\n✻ Waiting for 1 background agent to finish"


def claude(transcript, box="❯\xa0", footer="  ? for shortcuts"):
    return screen_of(f"{transcript}\n\n\n{RULE}\n{box}\n{RULE}\n{footer}", (80, 24), alternate=True)


@pytest.mark.parametrize(
    ("box", "agents"),
    [
        ("❯\xa0\x1b[2mMessage @explorer…\x1b[0m", ""),
        ("❯\xa0a draft", SUBAGENT_SHOWN),
        ("❯\xa0a draft", SUBAGENT_SHOWN.replace("●", "⏺")),
        ("❯\xa0", MAIN_SHOWN.replace("  ◯", "❯ ◯")),
        ("❯\xa0", MAIN_SHOWN.replace("  ●", "❯ ⏺")),
    ],
)
def test_a_subagents_view_and_their_list_offer_no_input_box(box, agents):
    screen_state = read(claude("● Sub finished.", box, f"  manual mode on\n\n{agents}"))
    assert (screen_state.agent, screen_state.state, screen_state.subagent, screen_state.box) == (
        "claude",
        "unknown",
        True,
        None,
    )


def test_the_same_words_in_a_reply_or_a_draft_are_no_subagent():
    screen_state = read(claude(f"● It shows:\n{SUBAGENT_SHOWN}", f"❯\xa0Message @bob\n{SUBAGENT_SHOWN}"))
    assert (screen_state.state, screen_state.subagent) == ("idle", False)


def test_a_turn_goes_on_while_it_waits_for_background_agents():
    waiting = read(claude(WAITING, footer=f"  ? for shortcuts\n\n{MAIN_SHOWN}"))
    assert (waiting.state, waiting.waiting, waiting.subagent) == ("working", True, False)
    resumed = read(claude(WAITING, footer="  esc to interrupt"), waiting)
    assert (resumed.state, resumed.waiting) == ("working", False)
    assert read(claude(f"{WAITING}\n\n● Done.\n\n✻ Baked for 9s"), resumed).state == "idle"


@pytest.mark.parametrize(
    ("colour", "state"),
    [("38;5;248", "working"), ("38;2;102;102;102", "working"), ("37", "working"), ("39", "idle")],
)
def test_claude_codes_grey_prompt_shows_work_when_vim_mode_hides_the_hint(colour, state):
    assert read(claude("● Line one", f"\x1b[{colour}m❯\xa0\x1b[0m", "  -- INSERT --")).state == state


def test_claude_codes_spinner_with_reduced_motion_is_no_output():
    screen = claude("● Looking.\n\n● Tempering… (2s · ↓ 27 tokens)", footer="  -- INSERT --")
    assert (read(screen).state, said(screen)) == ("working", ["Looking."])


@pytest.mark.parametrize(
    "status",
    [
        "Working (1s • esc to interrupt)",
        "Reading the tests (1m 02s • esc to…",
        "• Working (3s • ⌃x to interrupt)",
    ],
)
def test_codexs_status_row_needs_no_bullet_and_no_title(status):
    idle = recorded("codex-idle-120x40")
    rows = list(idle.rows)
    rows[read(idle).box.top - 2] = status
    screen = screen_of("\n".join(rows), cursor=idle.cursor)
    assert (read(screen).state, said(screen)) == ("working", said(idle))


def test_gemini_clis_vim_placeholder_and_footer_are_no_draft():
    box = "\x1b[48;5;236m >   Press 'Esc' for NORMAL mode.\x1b[49m"
    footer = "             workspace (/directory)\n [INSERT]    /tmp/project"
    screen_state = read(screen_of(f"{RULE}\n Shift+Tab to accept edits\n\n{box}\n\n{footer}"))
    assert (screen_state.agent, screen_state.state, screen_state.draft) == ("gemini", "idle", "")
