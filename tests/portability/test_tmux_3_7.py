"""tmux 3.7 refuses keys while a read-only client is attached, and gives up on slow formats.

A stand-in adds both to an older tmux. With a real 3.7 first on PATH, only the slowness is made up.
"""

import contextlib
import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from agentwire_tui.tmux.attach import AttachRequest, attach
from agentwire_tui.tmux.capture import capture
from agentwire_tui.tmux.keyboard import KeysRefused, PaneTerminal
from agentwire_tui.tmux.listing import list_panes
from agentwire_tui.tmux.server import SERVER_IDENTITY, FormatTimedOut, Tmux, TmuxError
from agentwire_tui.tmux.tap import Tap
from tests.portability.asking import asking_pane
from tests.support.printer import Printer
from tests.support.waiting import wait_for


@pytest.fixture
def stand_in(sandbox, monkeypatch):
    """Returns a function that says how the next calls are slow. Only the product's calls go through it."""
    program, slowness = sandbox / "bin/tmux", sandbox / "slowness"
    program.parent.mkdir()
    script, real = Path(__file__).with_name("tmux_3_7.py"), shutil.which("tmux")
    program.write_text(
        f'#!/bin/sh\ncase "$*" in *send-keys*) ;; *) [ -s {slowness} ] || exec {real} "$@";; esac\n'
        f'[ "$2" = -N ] || exec {real} "$@"\nexec {sys.executable} -IS {script} {real} {slowness} "$@"\n'
    )
    program.chmod(0o755)
    slowness.touch()
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    return lambda *calls: slowness.write_text("".join(f"{call}\n" for call in calls))


@contextlib.contextmanager
def read_only_client(tmux, session):
    ours, theirs = pty.openpty()
    command = ["tmux", "-S", tmux.socket, "attach", "-r", "-t", f"={session}"]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, env=os.environ | {"TERM": "xterm"}) as client:
        try:
            wait_for(lambda: tmux("list-clients", "-F", "#{client_readonly}") == "1\n")
            yield
        finally:
            client.kill()
            os.close(ours)
            os.close(theirs)


def terminal_of(tmux, pane):
    return PaneTerminal(Tmux(tmux.socket), tmux.show(pane, SERVER_IDENTITY), pane)


def test_messages_and_answers_arrive_while_someone_watches_read_only(stand_in, product, tmux, sandbox):
    shell, asking = tmux.new_session("shell"), asking_pane(tmux, "asking")
    tmux.new_session("watched", "cat")
    tmux("split-window", "-d", "-t", shell, "cat", ";", "set-option", "-wt", shell, "synchronize-panes", "on")
    tmux.wait_for_screen(shell, r"\$")
    product.watch().wait("prompt")
    with read_only_client(tmux, "watched"):
        plain = subprocess.run(
            ["tmux", "-u", "-N", "-S", tmux.socket, "send-keys", "-t", shell, "x"], capture_output=True
        )
        assert plain.stderr == b"client is read-only\n"
        product.run("send", shell, "echo $((6 * 7))", "--wait")
        product.run("answer", asking, "Memory")
    tmux.wait_for_screen(shell, r"(?m)^42$")
    tmux.wait_for_screen(asking, "got 2")
    assert tmux.show(shell, "#{pane_synchronized}") == "1"


async def test_nothing_is_typed_unless_the_whole_guard_was_read_in_time(stand_in, tmux):
    printer = Printer(tmux)
    terminal = terminal_of(tmux, printer.pane)
    await terminal.press("a")
    tmux("select-pane", "-d", "-t", printer.pane)  # tmux would drop our keys, and we would call them typed
    for in_time in range(1, 30, 3):
        stand_in(in_time)
        with pytest.raises(KeysRefused, match="input is switched off"):
            await terminal.press("b")
    tmux("select-pane", "-e", "-t", printer.pane)
    stand_in(1, 1, 1)
    with pytest.raises(KeysRefused, match="too busy"):
        await terminal.paste("never")
    stand_in(1, 2)
    await terminal.paste("once")
    await terminal.press(".")
    wait_for(lambda: printer.keys.endswith("."))
    assert (printer.keys, tmux("list-buffers")) == ("aonce.", "")


async def test_a_key_with_no_verdict_is_not_pressed_again(stand_in, tmux):
    printer = Printer(tmux)
    terminal = terminal_of(tmux, printer.pane)
    await terminal.press("a")
    stand_in("drop typed")
    with pytest.raises(TmuxError) as raised:
        await terminal.press("b")
    await terminal.press(".")
    wait_for(lambda: printer.keys.endswith("."))
    assert (printer.keys, isinstance(raised.value, KeysRefused)) == ("ab.", False)


async def test_a_slow_tmux_costs_nobody_their_pipe(stand_in, tmux, sandbox):
    printer, log = Printer(tmux), sandbox / "users.log"
    tmux("pipe-pane", "-t", printer.pane, f"cat >{log}")
    tap = Tap(sandbox, tmux.show("", SERVER_IDENTITY), printer.pane)
    for in_time in range(1, 6):
        stand_in(in_time)
        assert not (await attach(Tmux(tmux.socket), [AttachRequest(printer.pane, 10, tap)]))[
            printer.pane
        ].tapped
    tap.close()
    printer.print("still mine\n")
    wait_for(lambda: "still mine" in log.read_text())


async def test_a_slow_tmux_loses_no_pane_and_mixes_no_captures(stand_in, tmux):
    panes, server = [tmux.new_session(name, "cat") for name in ("one", "two")], Tmux(tmux.socket)
    stand_in(1)
    assert list((await list_panes(server)).panes) == panes
    for pane in panes:
        stand_in(f"drop {pane} ")
        with pytest.raises(FormatTimedOut):
            await list_panes(server)
        stand_in(f"drop {pane} ")
        with pytest.raises(FormatTimedOut):
            await capture(server, dict.fromkeys(panes, 0))


async def test_a_paste_arrives_unchanged(tmux):
    """tmux 3.7 passes what it pastes through vis(3)."""
    printer, text = Printer(tmux), "a\\b $x\t#{é} 👩‍💻 日本 \u00a0^M"
    wait_for(lambda: tmux.show(printer.pane, "#{pane_current_command}") == "cat")
    await terminal_of(tmux, printer.pane).paste(text)
    wait_for(lambda: printer.keys == text, describe=lambda: printer.keys)
