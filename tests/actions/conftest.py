import asyncio
import json
import shutil
import sys
from contextlib import closing

import pytest

from agentwire_tui.config.settings import Settings
from agentwire_tui.desktop.desktop import Desktop
from agentwire_tui.tmux.server import Tmux
from agentwire_tui.triggers.model import Match, Trigger
from agentwire_tui.triggers.templates import NO_ORIGIN
from tests.actions.receiver import Receiver
from tests.support.printer import Printer
from tests.support.waiting import wait_for

STAND_IN = """#!{python} -IS
import json, os, subprocess, sys, time
def log(entry):
    with open({log!r}, "a") as file:
        file.write(json.dumps(entry) + "\\n")
log([os.path.basename(sys.argv[0]), *sys.argv[1:]])
{body}
"""
RECORDER = """#!{python} -IS
import json, os, sys
ours = {{name: value for name, value in os.environ.items() if name.startswith(("AGENTWIRE_", "TMUX"))}}
with open({log!r}, "a") as file:
    file.write(json.dumps({{"argv": sys.argv[1:], "env": ours, "cwd": os.getcwd()}}) + "\\n")
"""


class Bench:
    """Desktop whose PATH holds only tmux and the stand-in programs that a test installs."""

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
        self.actions = Desktop(Settings(**settings), tmux, sounds, self.events.append, self.warnings.append)

    def install(self, name, body=""):
        (self.bin / name).write_text(STAND_IN.format(python=sys.executable, log=str(self.log), body=body))
        (self.bin / name).chmod(0o700)

    def fire(self, text, *actions):
        trigger = Trigger("test", "(?P<what>.*)", actions=actions)
        match = Match(trigger, 0, text, 0, len(text), text, (text,), {"what": text})
        for action in actions:
            action.run(action.prepare(match, NO_ORIGIN), host=self.actions)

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


@pytest.fixture
def receiver():
    with closing(Receiver()) as receiver:
        yield receiver


@pytest.fixture
def printer(tmux):
    return Printer(tmux)


class Recorder:
    """A program that writes down its arguments, and our variables in its environment."""

    def __init__(self, path):
        self.path, self._log = str(path), path.with_suffix(".calls")
        self._log.touch()
        path.write_text(RECORDER.format(python=sys.executable, log=str(self._log)))
        path.chmod(0o700)

    @property
    def calls(self):
        return [json.loads(line) for line in self._log.read_text().split("\n")[:-1]]

    def wait(self, count):
        wait_for(lambda: len(self.calls) >= count, 30, lambda: self.calls)
        return self.calls


@pytest.fixture
def recorder(sandbox):
    return lambda name: Recorder(sandbox / name)
