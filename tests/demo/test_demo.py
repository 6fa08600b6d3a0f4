"""The demo, run in a pane of a private tmux server that stands for the user's own."""

import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.tmux import PrivateTmux
from tests.support.waiting import wait_for

PATIENCE = 60


class Demo:
    def __init__(self, tmux, temporary):
        self.tmux, self.temporary = tmux, temporary
        command = ["env", f"TMPDIR={temporary}", sys.executable, "-m", "agentwire_tui", "demo"]
        self.pane = tmux.new_session("user", "exec " + shlex.join(command))
        self.pid = int(tmux.show(self.pane, "#{pane_pid}"))
        self.sees("9 panes")
        self.inner = PrivateTmux(next(temporary.iterdir()) / "tmux.sock")

    def sees(self, pattern):
        self.tmux.wait_for_screen(self.pane, pattern, PATIENCE)

    def answer(self, question, *keys):
        """Steps through the queue to that question."""

        def found():
            screen = self.tmux.screen(self.pane)
            if "esc later" not in screen:
                return False
            if re.search(rf"╭─ ◆ {question}", screen):
                return True
            self.tmux.keys(self.pane, "Tab")
            wait_for(lambda: _popup_title(self.tmux.screen(self.pane)) != _popup_title(screen))
            return False

        wait_for(found, PATIENCE, lambda: self.tmux.screen(self.pane))
        self.tmux.keys(self.pane, *keys)

    def pane_called(self, window):
        rows = self.inner("list-panes", "-a", "-F", "#{window_name} #{pane_id}").splitlines()
        return dict(row.split() for row in rows)[window]

    def processes(self):
        """The cleanup process, the engine and the tmux server all name the demo's folder."""
        listing = subprocess.run(["ps", "-Aww", "-o", "args"], capture_output=True, text=True).stdout
        return [line for line in listing.splitlines() if f"{self.temporary}/agentwire-demo" in line]

    def wait_until_gone(self):
        wait_for(lambda: not (self.processes() or any(self.temporary.iterdir())), PATIENCE, self.processes)


def _popup_title(screen):
    return re.findall(r"╭─ ◆ (\w+)", screen)


@pytest.fixture
def demo(tmux):
    with tempfile.TemporaryDirectory(dir="/tmp") as temporary:
        tmux.new_session("work")
        running = Demo(tmux, Path(temporary))
        yield running
        tmux.kill()
        running.wait_until_gone()


def test_it_shows_everything_takes_answers_and_leaves_nothing(demo, tmux, sandbox):
    demo.sees("5 need you")
    demo.sees(r"(?s)◆ api .*add order history to the API")
    for name, keys, outcome in (
        ("infra", ["1"], "Apply complete"),
        ("billing", ["3"], "I left orders.py"),
        ("search", ["3", "Smaller", "Enter"], "Noted: Smaller"),
        ("docs", ["1"], "Thinking"),
    ):
        demo.answer(name, *keys)
        demo.inner.wait_for_screen(demo.pane_called(name), outcome, PATIENCE)
        wait_for(lambda: name not in _popup_title(tmux.screen(demo.pane)))  # noqa: B023
    demo.answer("api", "Escape")
    demo.sees("a answer.*q quit")
    wait_for(lambda: not _popup_title(tmux.screen(demo.pane)))
    tmux.keys(demo.pane, "F3")
    demo.sees("‖ held +api +Page the history")
    demo.inner.wait_for_screen("work:mobile", "(?s)Write the release notes.*my plan", PATIENCE)
    tmux.keys(demo.pane, "F1", "/", "token")
    demo.sees(r"token_seen .*DEPLOY_TOKEN=\S*REDACTED")
    assert tmux("list-panes", "-a", "-F", "#{session_name} #{pane_pipe}").split() == [
        "user",
        "0",
        "work",
        "0",
    ]
    tmux.keys(demo.pane, "Enter", "q")
    demo.wait_until_gone()
    assert not [*(sandbox / "home").iterdir(), *(sandbox / "run").iterdir(), *sandbox.glob("state")]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL], ids=lambda n: n.name)
def test_a_signal_leaves_nothing(demo, number):
    assert demo.processes()
    os.kill(demo.pid, number)
    demo.wait_until_gone()


def test_an_offered_plan_is_executed_from_the_dashboard(demo):
    demo.sees("≡")
    demo.sees(r"(?s)5 need you.*esc later")
    demo.tmux.keys(demo.pane, "Escape")
    wait_for(lambda: "esc later" not in demo.tmux.screen(demo.pane), PATIENCE)
    demo.tmux.keys(demo.pane, "o")
    demo.sees(r"(?s)Add it to the changelog.*e execute")
    demo.tmux.keys(demo.pane, "e")
    demo.inner.wait_for_screen("work:mobile", r"(?s)Go ahead with the plan.*Done, as far", PATIENCE)
