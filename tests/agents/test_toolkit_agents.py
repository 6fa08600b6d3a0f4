"""Agents with no profile, as Textual and prompt_toolkit draw them."""

from dataclasses import replace

import pytest

from agentwire_tui.delivery.addressee import has_left, is_off_its_prompt, set_addressee
from agentwire_tui.delivery.evidence import was_submitted
from agentwire_tui.delivery.holds import why_not_deliver
from agentwire_tui.delivery.message import Message
from agentwire_tui.delivery.modes import TerminalModes
from agentwire_tui.delivery.snapshot import TerminalSnapshot
from agentwire_tui.delivery.typer import MessageTyper
from tests.agents.made_up_agents import CARET, FOOTER, GREY, HEIGHT, PLAIN, WIDTH, as_screen
from tests.agents.screens import read
from tests.support.reader_pane import ReaderPane

FIELD, CURSOR = "\x1b[48;5;235m", "\x1b[48;5;253m"
LEFT, RIGHT = f"\x1b[7m▊{PLAIN}", f"{PLAIN}▎"
PROMPT = f"you ➤ {CARET}{GREY}Ask anything{PLAIN}"


def textual(draft="", is_caret_on=True, above=""):
    """Its `Input`: a frame of blocks, whose left side is reversed, and a caret that is a filled cell."""
    caret = f"{CURSOR} {FIELD}" if is_caret_on else " "
    field = f"{LEFT}{FIELD}  {draft}{caret}{' ' * (WIDTH - 5 - len(draft))}{RIGHT}"
    top, bottom = (f"{LEFT}{edge * (WIDTH - 2)}{RIGHT}" for edge in "▔▁")
    return as_screen([*[""] * (HEIGHT - 5), above, top, field, bottom, FOOTER])


@pytest.mark.parametrize("draft", ["", "fix the parser"])
@pytest.mark.parametrize("above", ["", "a scroll bar's thumb \x1b[7m  \x1b[m."])
def test_a_filled_cell_in_a_frame_of_blocks_is_a_caret_in_a_box(draft, above):
    screen_state = read(textual(draft, above=above))
    assert (screen_state.unnamed, screen_state.draft, screen_state.box.has_keys) == (True, draft, True)
    box = read(textual(draft, is_caret_on=False, above=above), screen_state).box
    assert (box.draft, box.has_keys) == (draft, False)


async def test_the_typer_waits_for_a_caret_that_blinks():
    screens, earlier = [textual(is_caret_on=False), textual()], read(textual())

    class Blinking:
        async def capture(self):
            return screens.pop(0)

    snapshot = await MessageTyper(Blinking(), lambda screen: read(screen, earlier), "wren").take_snapshot()
    assert snapshot.screen_state.box.has_keys


def inline(*rows, footer=FOOTER, command="wren", **modes):
    """A line editor on the main screen. Its tool bar shows only while it reads."""
    screen = as_screen([*rows, *[""] * (HEIGHT - 1 - len(rows)), footer], alternate=False, command=command)
    return TerminalSnapshot(screen, read(screen), TerminalModes(**{"group": 7} | modes))


def message_for(snapshot):
    message = Message("run the tests")
    set_addressee(message, snapshot)
    return message


IN_A_TURN = inline("", "you ➤ run the tests", "Running them.", CARET, footer="", cooked=True, echo=True)


def test_a_message_is_submitted_once_the_line_editor_has_left_its_line():
    idle = inline("", PROMPT)
    typed = inline("", f"you ➤ run the tests{CARET}")
    assert typed.screen_state.draft == "run the tests"
    assert was_submitted(message_for(idle), typed, IN_A_TURN)
    assert not was_submitted(message_for(idle), typed, replace(IN_A_TURN, modes=TerminalModes(group=8)))


def test_a_message_waits_through_a_turn_with_no_box_but_not_for_another_job():
    message = message_for(inline("", PROMPT))
    verdict = why_not_deliver(message, IN_A_TURN, "wren")
    assert (verdict.status, verdict.reason) == ("queued", "wren is working")
    for modes in (TerminalModes(group=8), TerminalModes(group=7, relays=True)):
        other = replace(IN_A_TURN, modes=modes)
        assert has_left(message, other)
        assert not is_off_its_prompt(message, other)


@pytest.mark.parametrize(("line", "is_held"), [("Run it? (y/n) n", False), ("Run it? (y/n)", True)])
def test_only_an_unanswered_line_above_the_prompt_holds_a_message(line, is_held):
    snapshot = inline(line, PROMPT)
    assert (why_not_deliver(message_for(snapshot), snapshot, "wren") is not None) == is_held


def test_a_reply_that_repeats_the_last_one_fires_again_though_the_box_has_gone():
    pane = ReaderPane(r"step \d", size=(WIDTH, HEIGHT))
    for turn in range(3):
        row = 1 + 4 * turn
        pane.feed(f"\x1b[{HEIGHT}H{FOOTER}\x1b[{row}H{PROMPT.replace(CARET, '')}\x1b[{row};7H")
        pane.wait(3)
        assert pane.reader.status.is_agent
        pane.feed("\x1b[Jgo on\r\n")
        for step in range(3):
            pane.wait(0.2)
            pane.feed(f"step {step}\r\n")
        pane.wait(0.2)
    pane.wait(3)
    assert pane.hits == ["step 0", "step 1", "step 2"] * 3
