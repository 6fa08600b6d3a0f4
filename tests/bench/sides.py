"""The watchers that are compared. Each has a tmux server of its own, and reports to us through one pipe."""

import contextlib
import json
import os
import select
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil

from agentwire_tui.protocol.launch import connect_if_running
from agentwire_tui.protocol.wire import encode
from tests.bench.form import stage
from tests.support.tmux import insist_on_size
from tests.support.waiting import wait_for

PATIENCE_SECONDS = 120
TINTIN = shutil.which("tt++", path=f"{os.environ['PATH']}:/usr/games")
ORCHESTRATOR_PYTHON = os.environ.get("ORCHESTRATOR_PYTHON")  # one that has cli-agent-orchestrator
_SIZE = (120, 40)
_PANES_PER_CALL = 25


class Side:
    """`ttys` are the panes' terminals: what is written to one is that pane's output."""

    def __init__(self, product, triggers):
        self.product, self.triggers = product, triggers
        self.ttys, self.events = [], []
        self.process = self.fd = None
        self.undo = contextlib.ExitStack()
        self._unfinished = b""

    @classmethod
    @contextlib.contextmanager
    def watching(cls, panes, triggers, screens=()):
        """`screens` is what the first panes show before the watcher starts."""
        with stage() as product, (side := cls(product, triggers)).undo:
            side.open_panes(panes)
            for tty, screen in zip(side.ttys, screens, strict=False):
                os.write(tty, screen)
            began = time.monotonic()
            side.start()
            side.seconds_to_start = time.monotonic() - began
            yield side

    def start(self):
        raise NotImplementedError

    def pane_command(self, script):
        return script

    def parse(self, line):
        return json.loads(line)

    def receive(self, timeout):
        """Adds what arrives to `events`, each with the moment at which it did."""
        if select.select([self.fd] if self.fd else [], [], [], max(timeout, 0))[0]:
            data, now = os.read(self.fd, 1 << 20), time.monotonic()
            assert data, f"{self.name} has ended"
            *lines, self._unfinished = (self._unfinished + data).split(b"\n")
            self.events += ({**self.parse(line), "received": now} for line in lines)

    def wait(self, type, **fields):
        deadline, seen = time.monotonic() + PATIENCE_SECONDS, 0
        while True:
            for event in self.events[seen:]:
                if event["type"] == type and fields.items() <= event.items():
                    return event
            assert time.monotonic() < deadline, f"no {type} {fields} from {self.name}: {self.events[-5:]}"
            seen = len(self.events)
            self.receive(1)

    def of(self, type):
        return [event for event in self.events if event["type"] == type]

    def rest(self, seconds):
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            self.receive(left)

    def processes(self):
        """The watcher, tmux, and the helpers of both."""
        tmux = psutil.Process(self._tmux_pid)
        helpers = [child for child in tmux.children() if child.name() == "cat"]
        return [*(with_helpers(self.process) if self.process else ()), tmux, *helpers]

    def open_panes(self, count, written=None):
        """Only the first `written` get a place in `ttys`, if that is given."""
        names = [self.product.sandbox / f"tty{number}" for number in range(count)]
        scripts = [self.pane_command(f"stty -echo -icanon; tty >{name}; exec sleep 9999") for name in names]
        for first in range(0, count, _PANES_PER_CALL):
            batch = enumerate(scripts[first : first + _PANES_PER_CALL], first)
            words = [word for number, script in batch for word in (";", *_new_session(f"p{number}", script))]
            self.product.tmux(*words[1:])
        for name in names[:written]:
            device = wait_for(lambda name=name: name.exists() and name.read_text().strip(), PATIENCE_SECONDS)
            self.ttys.append(os.open(device, os.O_WRONLY | os.O_NOCTTY))
            self.undo.callback(os.close, self.ttys[-1])
        self._tmux_pid = int(self.product.tmux.show("%0", "#{pid}"))


def _new_session(name, script):
    return ["new", "-d", "-s", name, "-x", _SIZE[0], "-y", _SIZE[1], script, ";", *insist_on_size(_SIZE)]


class Ours(Side):
    name = "agentwire-tui"

    def start(self):
        self.product.configure(**self.triggers)
        assert self.serve()["panes"] == len(self.ttys)

    def serve(self, **subscription):
        """Starts the engine, subscribes, and returns its `ready`."""
        self.process = self.product.start("serve")
        self.connection = wait_for(lambda: connect_if_running(self.product.paths), PATIENCE_SECONDS)
        self.fd = self.undo.enter_context(self.connection).fileno()
        self.connection.sendall(encode({"request": "subscribe", **subscription}))
        return self.wait("ready")


class _Script(Side):
    python = sys.executable

    def start(self):
        triggers = self.product.sandbox / "triggers.json"
        triggers.write_text(json.dumps(self.triggers))
        script = Path(__file__).with_name("peers") / self.script
        command = [self.python, script, self.product.tmux.socket, triggers]
        self.process = self.undo.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
        self.undo.callback(self.process.kill)
        self.fd = self.process.stdout.fileno()
        self.wait("ready")


class Poller(_Script):
    name, script = "poller", "poller.py"


class Naive(_Script):
    name, script = "naive watcher", "naive.py"


class Orchestrator(_Script):
    name, script, python = "cli-agent-orchestrator", "orchestrator.py", ORCHESTRATOR_PYTHON
    agents = ("claude", "codex", "claude-old")  # it has no provider for Gemini CLI


class BareTmux(Side):
    name, reader = "bare tmux", "cat"

    def start(self):
        for number in range(len(self.ttys)):
            self.product.tmux("pipe-pane", "-t", f"%{number}", f"exec {self.reader} >/dev/null")


class Gzip(BareTmux):
    """It shows what tmux loses to any reader that does some work, however well that keeps up."""

    name, reader = "tmux into gzip", "cat | gzip -1"


class TinTin(Side):
    """It runs in the one pane, and the pane's program runs in it."""

    name = "TinTin++"

    def pane_command(self, script):
        hits, commands, job = (self.product.sandbox / name for name in ("hits", "triggers.tin", "job.sh"))
        os.mkfifo(hits)
        self.fd = os.open(hits, os.O_RDWR)
        self.undo.callback(os.close, self.fd)
        job.write_text(script)
        actions = (
            f"#action {{{{{pattern}}}}} {{#line log {{{hits}}} {{{name} %0}}}}\n"
            for name, pattern in self.triggers.items()
        )
        commands.write_text("".join(actions) + f"#run job {{sh {job}}}\n")
        return f"exec {TINTIN} -G {commands}"

    def start(self):
        pass

    def parse(self, line):
        trigger, _, text = line.decode().partition(" ")
        return {"type": "hit", "trigger": trigger, "text": text}


def cpu_seconds(processes):
    """With the children that they have waited for. A process's own time is read to the nanosecond."""
    total = 0.0
    for process in processes:
        times = process.cpu_times()
        total += time.clock_gettime(~process.pid << 3 | 2) + times.children_user + times.children_system
    return total


def resident_megabytes(process):
    return sum(each.memory_info().rss for each in with_helpers(process)) / 1e6


def with_helpers(process):
    """Its helpers that stay are Python programs. The calls of tmux come and go."""
    found = [psutil.Process(process.pid)]
    own = found[0].cmdline()
    for child in found[0].children():
        with contextlib.suppress(psutil.Error):
            # A child has its parent's command line until it has started its own.
            if child.exe() == found[0].exe() and child.cmdline() not in (own, []):
                found.append(child)
    return found
