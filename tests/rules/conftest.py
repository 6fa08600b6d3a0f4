import itertools
import json
import os
import shlex
import sys
from pathlib import Path

import pytest

from tests.delivery.conftest import ScriptedAgent
from tests.support.waiting import wait_for

_fences = itertools.count()


class Speaker(ScriptedAgent):
    """`scripted_agent.py` in a pane. Its folder is its project."""

    def __init__(self, tmux, folder):
        self.tmux, self.folder = tmux, folder
        folder.mkdir()
        os.mkfifo(folder / "orders")
        (folder / "log").touch()
        script = shlex.join([sys.executable, str(Path(__file__).with_name("scripted_agent.py")), str(folder)])
        self.pane = tmux.new_session(folder.name, f"cd {folder}; {script}; stty sane; exec sh", (80, 40))
        tmux.wait_for_screen(self.pane, "for shortcuts")

    @property
    def escapes(self):
        return self.log("key").count("\x1b")

    def write(self, text):
        self.order(f"write {json.dumps(text)}")

    def say(self, text):
        self.write("\n\n● " + text.replace("\n", "\n  "))

    def work(self, watch):
        self.order("working")
        watch.wait_for_pane(self.pane, state="working")

    def rest(self, watch):
        self.order("idle")
        watch.wait_for_pane(self.pane, state="idle")

    def fence(self, watch):
        """Returns once all that it printed before has been read."""
        text = f"FENCE-{next(_fences)}."
        self.say(text)
        watch.wait("hit", text=text, timeout=60)

    def wait_for_messages(self, count):
        wait_for(lambda: len(self.log("message")) >= count, 60, lambda: self.tmux.screen(self.pane))
        return self.log("message")


@pytest.fixture
def agent(tmux, sandbox):
    return Speaker(tmux, sandbox / "api")
