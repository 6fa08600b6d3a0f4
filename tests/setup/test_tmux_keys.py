"""The lines of `setup tmux` in a real server, with a client attached that presses the keys."""

import os
import shlex
import sys

import pytest

from tests.support.printer import Printer
from tests.support.tmux import SHELL, PrivateTmux
from tests.support.waiting import wait_for


class Terminal:
    """The user's terminal: a pane of another server, in which their tmux client runs."""

    def __init__(self, outer, tmux, session):
        self._outer = outer
        attach = f"exec env -u TMUX tmux -u -S {tmux.socket} attach -t {session}"
        self._pane = outer.new_session("terminal", attach, (140, 40))
        wait_for(lambda: tmux("list-clients"))

    def press(self, *keys):
        self._outer.keys(self._pane, *keys)

    def sees(self, pattern):
        self._outer.wait_for_screen(self._pane, pattern, 60)

    def sees_no(self, text):
        wait_for(
            lambda: text not in self._outer.screen(self._pane), 60, lambda: self._outer.screen(self._pane)
        )


@pytest.fixture
def attach(tmux, sandbox):
    outer = PrivateTmux(sandbox / "outer.sock")
    yield lambda session: Terminal(outer, tmux, session)
    outer.kill()


def test_the_popup_the_sidebar_and_the_segment(product, tmux, attach, run_setup, home):
    shell = tmux.new_session("work")
    other = tmux("new-window", "-dPF", "#{pane_id}", "-n", "billing", SHELL).strip()
    tmux("set", "-g", "status-interval", "0", ";", "set", "-g", "status-right", "mine %Y")
    tmux("set-environment", "-g", "TMUX_PANE", other)  # as a server has that was started inside another
    run_setup("tmux", "--write")
    for _ in range(2):
        tmux("source-file", home / ".tmux.conf")
    terminal = attach("work")
    terminal.sees(r"\* 1:billing-? +agentwire off mine 2\d{3}")

    terminal.press("C-b", "a")
    terminal.sees(r"│ agentwire .*2 panes")
    terminal.press("End", "g")
    terminal.sees_no("│ agentwire")
    assert tmux("list-clients", "-F", "#{pane_id}").strip() == other
    terminal.sees(r"2 panes mine")

    terminal.press("C-b", "A")
    terminal.sees(r"│ agentwire")
    assert tmux("list-panes", "-t", other, "-F", "#{pane_active} #{pane_width}") == "1 99\n0 40\n"
    terminal.press("C-b", "A")
    wait_for(lambda: tmux("list-panes", "-a", "-F", "#{pane_id}").split() == [shell, other])

    terminal.press("C-b", ":")  # a popup of the user's own, which outlasts its command
    terminal.sees(r"(?m)^:")
    terminal.press(f"display-popup -w 100 -h 30 {shlex.quote(shlex.join(product.command))}", "Enter")
    terminal.sees(r"│ agentwire .*2 panes")
    terminal.press("Home", "g")
    terminal.sees_no("┌")
    assert tmux("list-clients", "-F", "#{pane_id}").strip() == shell

    Printer(tmux, "api").print(" ☐ Cache\n\nWhich store?\n\n❯ 1. Redis\n  2. Memory\n")
    terminal.sees("1 needs you.* mine")


@pytest.mark.parametrize("line_break", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_an_odd_path_reaches_the_program_unchanged(tmux, attach, run_setup, home, monkeypatch, line_break):
    folder = home / "a 'b' \"c\" $d #(e) #{f} %Y; (é"
    folder.mkdir()
    (folder / "agentwire-tui").write_text('#!/bin/sh\necho "ran:${3-dashboard}:$(cat "$2")"; read -r _\n')
    (folder / "agentwire-tui").chmod(0o755)
    (folder / "config.yaml").write_text("whole")
    monkeypatch.setattr(sys, "executable", str(folder / "python"))
    (home / ".tmux.conf").write_text(f"# mine{line_break}")
    run_setup("tmux", "--write", "--config", folder / "config.yaml")
    job = Printer(tmux)
    tmux("set", "-g", "status-interval", "1", ";", "source-file", home / ".tmux.conf")
    terminal = attach("job")
    terminal.sees("ran:status:whole")
    for show, hide in ((["C-b", "a"], ["Enter"]), (["C-b", "A"], ["C-b", "A"])):
        terminal.press(*show)
        terminal.sees("│ran:dashboard:whole")
        terminal.press(*hide)
        terminal.sees_no("ran:dashboard")
    assert (tmux("list-panes", "-F", "#{pane_id}").split(), job.keys) == ([job.pane], "")


def test_keys_that_the_user_has_bound_are_not_taken(tmux, run_setup, home):
    tmux.new_session("work")
    tmux("bind-key", "G", "kill-pane")
    lines = ["bind -r -N 'my note' a send-prefix", "bind -n v next-window", "bind -T copy-mode V x", "bind '"]
    (home / ".tmux.conf").write_text(os.linesep.join(lines))
    printed = run_setup("tmux", "-S", tmux.socket)
    assert "popup' v display-popup" in printed
    assert "sidebar' V if-shell" in printed
