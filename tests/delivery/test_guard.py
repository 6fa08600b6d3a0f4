"""tmux refuses a key if the screen has changed since the look that allowed it."""

import pytest

from agentwire_tui.delivery.guard import ScreenChanged, expected_from
from agentwire_tui.delivery.view import look
from agentwire_tui.tmux.keyboard import PaneTerminal
from agentwire_tui.tmux.server import SERVER_IDENTITY, Tmux
from tests.agents.screens import read
from tests.support.waiting import wait_for


def terminal_of(tmux, pane):
    return PaneTerminal(Tmux(tmux.socket), tmux.show(pane, SERVER_IDENTITY), pane, 200)


async def press_after(terminal, change):
    terminal.expect(expected_from(await look(terminal, read)))
    change()
    await terminal.press("Enter")


@pytest.mark.parametrize("text", ["plain", "#{pane_id}, #(touch x) [a-z]* %H } 日本語 'q\" $HOME;"])
async def test_a_dialog_that_opens_after_the_last_look_gets_no_enter(tmux, agent, text):
    terminal = terminal_of(tmux, agent.pane)
    await terminal.paste(text)
    tmux.wait_for_screen(agent.pane, "plain|HOME")

    def ask():
        agent.order("asking")
        tmux.wait_for_screen(agent.pane, "proceed")

    with pytest.raises(ScreenChanged):
        await press_after(terminal, ask)
    agent.order("idle")
    tmux.wait_for_screen(agent.pane, "plain|HOME")
    await press_after(terminal, lambda: agent.order("say output moves the box, which is no obstacle"))
    assert (wait_for(lambda: agent.log("message")), agent.log("answer")) == ([text], [])


async def test_a_key_that_is_typed_after_the_last_look_stops_the_enter(tmux):
    pane = tmux.new_session("sh")
    tmux.wait_for_screen(pane, r"\$")

    def type_a_key():
        tmux.keys(pane, "x")
        tmux.wait_for_screen(pane, r"\$ x")

    with pytest.raises(ScreenChanged):
        await press_after(terminal_of(tmux, pane), type_a_key)
