"""A system with no /proc, such as macOS: `ps` gives the foreground job."""

import asyncio

import pytest

from agentwire_tui.delivery.addressee import set_addressee
from agentwire_tui.delivery.message import Message
from agentwire_tui.delivery.ps import Process
from agentwire_tui.delivery.typer import MessageTyper
from tests.agents.screens import read
from tests.delivery.test_screen_check import terminal_of


@pytest.fixture(autouse=True)
def no_proc(monkeypatch):
    monkeypatch.setattr("agentwire_tui.delivery.processes.has_proc", lambda: False)
    for reader in ("foreground_group", "polls_terminal", "arguments_of"):
        monkeypatch.delattr(f"agentwire_tui.delivery.processes.{reader}")


async def send(tmux, pane, text):
    typer, message = MessageTyper(terminal_of(tmux, pane), read, "sh"), Message(text)
    set_addressee(message, await typer.take_snapshot())
    return await typer.deliver(message, lambda: asyncio.sleep(0, True))


@pytest.mark.parametrize("shell", ["bash --norc --noprofile", "dash"])
async def test_a_busy_program_gets_nothing_and_readers_get_their_lines(tmux, shell):
    pane = tmux.new_session("sh", f"exec env PS1='$ ' {shell}")
    tmux.wait_for_screen(pane, r"\$")
    assert (await send(tmux, pane, "sh -c 'printf \"building> \"; sleep 600'")).status == "delivered"
    tmux.wait_for_screen(pane, "\nbuilding>")
    verdict = await send(tmux, pane, "yarn test")
    assert (verdict.status, verdict.reason) == ("queued", "sh is busy with sh")
    tmux.keys(pane, "C-c")
    tmux.wait_for_screen(pane, r"\n\$\n")
    assert (await send(tmux, pane, "cat")).status == "delivered"
    async with asyncio.timeout(20):
        while tmux.show(pane, "#{pane_current_command}") != "cat" or (
            (await send(tmux, pane, "hello")).status != "delivered"
        ):
            await asyncio.sleep(0.05)
    tmux.wait_for_screen(pane, "hello\nhello\n")
    assert "yarn" not in tmux.screen(pane)


@pytest.mark.parametrize(
    ("command", "is_interactive"),
    [("-zsh", True), ("/bin/bash --rcfile rc -i", True), ("bash build.sh", False), ("sh -c make", False)],
)
def test_a_script_is_no_interactive_shell(command, is_interactive):
    assert Process(2, 1, 2, 2, "S+", "-", tuple(command.split())).is_interactive_shell == is_interactive
