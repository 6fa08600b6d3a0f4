"""tmux refuses a key if the screen has changed since the look that allowed it."""

import asyncio
import itertools
from pathlib import Path

import pytest

from agentwire_tui.delivery.addressee import set_addressee
from agentwire_tui.delivery.message import Message
from agentwire_tui.delivery.screen_check import ScreenChanged, expected_from
from agentwire_tui.delivery.snapshot import take_snapshot
from agentwire_tui.delivery.typer import MessageTyper
from agentwire_tui.tmux.keyboard import PaneTerminal
from agentwire_tui.tmux.server import SERVER_IDENTITY, Tmux
from tests.agents.screens import read
from tests.support.waiting import wait_for


def terminal_of(tmux, pane):
    return PaneTerminal(Tmux(tmux.socket), tmux.show(pane, SERVER_IDENTITY), pane, 200)


async def press_after(terminal, change):
    terminal.expect(expected_from(await take_snapshot(terminal, read)))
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


@pytest.mark.parametrize(("last_moment", "expected"), [("output", "delivered"), ("a key", "held")])
async def test_a_pane_that_keeps_printing_is_still_checked_with_the_key(tmux, last_moment, expected):
    pane = tmux.new_session("reader", "exec cat")
    wait_for(lambda: tmux.show(pane, "#{pane_current_command}") == "cat")
    terminal, tries = terminal_of(tmux, pane), itertools.count(1)
    paste, tty = terminal.paste, Path(tmux.show(pane, "#{pane_tty}"))

    async def paste_after_a_change(text):
        if (number := next(tries)) > 5 and last_moment == "a key":
            tmux.keys(pane, "q")
            tmux.wait_for_screen(pane, "q")
        else:
            tty.write_text(f"tick {number}\n")
            tmux.wait_for_screen(pane, f"tick {number}")
        await paste(text)

    terminal.paste = paste_after_a_change
    typer, message = MessageTyper(terminal, read, "reader"), Message("hello")
    set_addressee(message, await typer.take_snapshot())
    assert (await typer.deliver(message, lambda: asyncio.sleep(0, True))).status == expected
    assert ("hello" in tmux.screen(pane)) == (expected == "delivered")
