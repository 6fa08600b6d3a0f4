"""The real command, pointed at a test's private tmux server."""

import contextlib
import itertools
import json
import os
import shlex
import signal
import subprocess
import sys
import threading
from argparse import Namespace

import yaml

from agentwire_tui.base.paths import EnginePaths
from agentwire_tui.cli import stop
from agentwire_tui.protocol.engine_lock import is_locked
from agentwire_tui.protocol.launch import connect_if_running
from agentwire_tui.protocol.wire import EngineLeft
from tests.support.forked_engine import can_fork, fork_engine
from tests.support.raw_client import RawClient
from tests.support.waiting import wait_for

SILENT = {"tts_command": ["true"], "sound_command": ["true"], "desktop_notifications": False}
_fence_numbers = itertools.count()


class Product:
    def __init__(self, tmux, sandbox):
        self.tmux, self.sandbox = tmux, sandbox
        self.config = sandbox / "home/.agentwire/config.yaml"
        self.config.parent.mkdir()
        self.command = self._usual_command
        self._processes = []
        self.configure()

    @property
    def paths(self):
        return EnginePaths(self.tmux.socket)

    @property
    def _usual_command(self):
        return [sys.executable, "-m", "agentwire_tui", "-S", str(self.tmux.socket)]

    @property
    def shell_command(self):
        """For a pane, whose environment is the tmux server's."""
        names = ("HOME", "XDG_RUNTIME_DIR", "XDG_STATE_HOME")
        return shlex.join(["env", *(f"{name}={os.environ[name]}" for name in names), *self.command])

    def configure(self, tui=None, **triggers):
        """A trigger given as a string is a pattern that only logs."""
        triggers = {"fence": r"FENCE-\d+\."} | triggers
        triggers = {
            name: {"pattern": value, "action": "log"} if isinstance(value, str) else value
            for name, value in triggers.items()
        }
        self.config.write_text(yaml.safe_dump({"triggers": triggers, "tui": SILENT | (tui or {})}))

    def run(self, *arguments, status=0):
        done = subprocess.run([*self.command, *arguments], capture_output=True, encoding="utf-8", timeout=60)
        assert "Traceback" not in done.stderr
        assert done.returncode == status, done.stderr
        return done

    def objects(self, command):
        return [json.loads(line) for line in self.run(command, "--json").stdout.splitlines()]

    def start(self, *arguments, **options):
        self._processes.append(subprocess.Popen([*self.command, *arguments], **options))
        return self._processes[-1]

    def watch(self):
        """Where a test has changed how the command starts, that starts the engine. Else it is forked."""
        if self.command == self._usual_command and can_fork() and not is_locked(self.paths.lock):
            engine = fork_engine(self.paths)
            wait_for(lambda: self.is_listening() or not engine.is_alive(), timeout=60)
        return Watch(self.start("watch", stdout=subprocess.PIPE), self.tmux)

    def connect(self):
        return RawClient(connect_if_running(self.paths))

    def request(self, name, /, **fields):
        with self.connect() as client:
            return client.request(name, **fields)

    def engine_pid(self):
        connection = connect_if_running(self.paths)
        if connection is None:
            return None
        with RawClient(connection) as client, contextlib.suppress(EngineLeft):  # it may exit as idle just now
            return client.request("status")["pid"]
        return None

    def kill_engine(self):
        os.kill(self.engine_pid(), signal.SIGKILL)
        wait_for(lambda: not self.is_listening())

    def clean_up(self):
        if self.is_listening():
            stop.run(self.paths, Namespace())
        for process in self._processes:
            process.kill()
            process.wait()
        log = self.paths.log.read_text() if self.paths.log.exists() else ""
        assert "Traceback" not in log, log

    def is_listening(self):
        connection = connect_if_running(self.paths)
        return connection is not None and not connection.close()


class Watch:
    """A running `agentwire-tui watch`, from its `ready` on."""

    def __init__(self, process, tmux):
        self.process, self.tmux, self.events = process, tmux, []
        threading.Thread(target=self._read, daemon=True).start()
        self.wait("ready", timeout=60)

    def of(self, type, **fields):
        return [e for e in list(self.events) if e["type"] == type and fields.items() <= e.items()]

    def texts(self, trigger, **fields):
        return [hit["text"] for hit in self.of("hit", trigger=trigger, **fields)]

    def wait(self, type, count=1, timeout=20, **fields):
        """Returns the event that makes it `count`."""
        wait_for(lambda: len(self.of(type, **fields)) >= count, timeout, self.describe)
        return self.of(type, **fields)[count - 1]

    def pane(self, pane):
        return (self.of("pane", pane=pane) or [{}])[-1]

    def wait_for_pane(self, pane, timeout=20, **fields):
        wait_for(
            lambda: self.pane(pane) and fields.items() <= self.pane(pane).items(), timeout, self.describe
        )
        return self.pane(pane)

    def wait_for_warning(self, words, timeout=20):
        def found():
            return [warning for warning in self.of("warning") if words in warning["message"]]

        return wait_for(found, timeout, self.describe)[0]

    def fence(self, printer):
        """Returns once all that the pane printed before has been searched."""
        text = f"FENCE-{next(_fence_numbers)}."
        printer.print(f"\n{text}\n")
        self.wait("hit", text=text, timeout=60)

    def describe(self):
        return "\n".join(json.dumps(event, ensure_ascii=False)[:330] for event in self.events[-25:])

    def _read(self):
        with self.process.stdout as lines:
            for line in lines:
                self.events.append(json.loads(line))
