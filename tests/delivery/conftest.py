import json
import os
import shlex
import sys
from pathlib import Path

import pytest

from tests.delivery.queueing import Queue
from tests.support.tmux import SHELL
from tests.support.waiting import wait_for


class ScriptedAgent:
    """`scripted_agent.py` in a pane, where a shell follows it."""

    def __init__(self, tmux, folder, before_shell="true"):
        self.tmux = tmux
        self._prepare(folder)
        script = shlex.join([sys.executable, *self.arguments])
        self.pane = tmux.new_session(folder.name, f"cd {folder}; {script}; {before_shell}; exec {SHELL}")
        tmux.wait_for_screen(self.pane, "for shortcuts")

    @classmethod
    def unstarted(cls, folder):
        """For a test that starts it by itself: `arguments` are Python's."""
        agent = cls.__new__(cls)
        agent._prepare(folder)
        return agent

    def _prepare(self, folder):
        self.folder, self.arguments = (
            folder,
            [str(Path(__file__).with_name("scripted_agent.py")), str(folder)],
        )
        folder.mkdir()
        os.mkfifo(folder / "orders")
        (folder / "log").touch()

    def order(self, order):
        """Several, one a line, are obeyed at once."""
        lines, order = order + "\n", order.rpartition("\n")[2]
        done = self.log("obeyed").count(order)
        (self.folder / "orders").write_text(lines)
        wait_for(lambda: order == "exit" or self.log("obeyed").count(order) > done)

    def log(self, kind):
        entries = map(json.loads, (self.folder / "log").read_text().split("\n")[:-1])
        return [text for entry_kind, text in entries if entry_kind == kind]


@pytest.fixture
def queue(product):
    return Queue(product)


@pytest.fixture
def agent(tmux, sandbox):
    return ScriptedAgent(tmux, sandbox / "api")


@pytest.fixture
def watch(product, agent):
    """The engine, watching the scripted agent."""
    return product.watch()
