import asyncio
import json
import shutil
import sys

import pytest

from agentwire_tui.actions.runner import Actions
from agentwire_tui.config.settings import Settings
from agentwire_tui.tmux.server import Tmux
from agentwire_tui.triggers.model import Match, Trigger
from agentwire_tui.triggers.preview import prepare
from tests.support.waiting import wait_for

STAND_IN = """#!{python} -IS
import json, os, subprocess, sys, time
def log(entry):
    with open({log!r}, "a") as file:
        file.write(json.dumps(entry) + "\\n")
log([os.path.basename(sys.argv[0]), *sys.argv[1:]])
{body}
"""


class Bench:
    """Actions whose PATH holds only tmux and the stand-in programs that a test installs."""

    def __init__(self, root):
        self.root = root
        self.bin = root / "bin"
        self.bin.mkdir()
        (self.bin / "tmux").symlink_to(shutil.which("tmux"))
        self.log = root / "calls"
        self.log.touch()
        self.events = []
        self.warnings = []
        self.configure()

    def configure(self, **settings):
        tmux, sounds = Tmux(self.root / "tmux.sock"), self.root / "sounds"
        self.actions = Actions(Settings(**settings), tmux, sounds, self.events.append, self.warnings.append)

    def install(self, name, body=""):
        (self.bin / name).write_text(STAND_IN.format(python=sys.executable, log=str(self.log), body=body))
        (self.bin / name).chmod(0o700)

    def fire(self, text, *actions):
        trigger = Trigger("test", "(?P<what>.*)", actions=actions)
        match = Match(trigger, 0, text, 0, len(text), text, (text,), {"what": text})
        for action in actions:
            self.actions.run(prepare(action, match))

    def logged(self):
        return [json.loads(line) for line in self.log.read_text().split("\n")[:-1]]

    async def until(self, condition, describe=None):
        return await asyncio.to_thread(wait_for, condition, 20, describe or (lambda: self.warnings))

    async def calls(self, count):
        await self.until(lambda: len(self.logged()) >= count)
        return self.logged()


@pytest.fixture
async def bench(sandbox, monkeypatch):
    bench = Bench(sandbox)
    monkeypatch.setenv("PATH", str(bench.bin))
    yield bench
    await bench.actions.close()
