"""A busy tmux server with an engine beside it, and a record of all that happened there."""

import contextlib
import itertools
import random
import shlex
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from agentwire_tui.base.errors import Refused
from agentwire_tui.protocol.launch import connect_if_running
from agentwire_tui.protocol.wire import EngineUnavailable
from tests.delivery.conftest import ScriptedAgent
from tests.delivery.queueing import Queue
from tests.support.product import Watch
from tests.support.raw_client import RawClient
from tests.support.replay import NAMES, Replay
from tests.support.tmux import PrivateTmux
from tests.support.waiting import wait_for

_FLOOD_BYTES = 40_000


class Counter:
    def __init__(self, world, name, filler=0):
        self.name, self.folder, self.server = name, world.folder, world.server
        self.server_killed_at = None
        script = [sys.executable, "-IS", Path(__file__).with_name("counter.py"), name, self.folder, filler]
        self.pane = world.tmux.new_session(name, "exec " + shlex.join(map(str, script)))

    def file(self, suffix):
        return self.folder / f"{self.name}.{suffix}"

    def times(self):
        return list(map(float, self.file("times").read_text().split())) if self.file("times").exists() else []

    def line(self, number):
        return f"N-{self.name}-{number}."

    def rest(self):
        wait_for(self.times, 60)
        self.file("rest").touch()
        wait_for(self.file("resting").exists, 60)


@dataclass
class Sent:
    agent: ScriptedAgent
    text: str
    time: float
    id: str | None = None  # None if it was refused, or if the engine went before it answered
    refused: bool = False


class World:
    def __init__(self, product, seed):
        self.product, self.tmux = product, product.tmux
        self.random, self._errands_random = random.Random(seed), random.Random(f"errands {seed}")
        self.folder = product.sandbox / "soak"
        self.folder.mkdir()
        self.outer = PrivateTmux(product.sandbox / "outer.sock")
        self.numbers = itertools.count()
        self.server = 0
        self.counters, self.agents, self.sent, self.watches, self.history = [], [], [], [], []
        self.engine_ends, self.brief_panes, self.damaged_stores = [], [], 0
        self.tmux_lock = threading.RLock()  # held while the set of panes changes
        self._errands_end, self._errands_error = threading.Event(), None
        self._errands = threading.Thread(target=self._run_errands, daemon=True)

    def __enter__(self):
        self.product.configure(number=r"N-\w+-\d+\.")
        self.populate()
        self.start_engine()
        self._errands.start()
        return self

    def __exit__(self, *_):
        self._errands_end.set()
        self.outer.kill()

    @property
    def watch(self):
        return self.watches[-1]

    @property
    def live_counters(self):
        return [c for c in self.counters if c.server == self.server and not c.file("rest").exists()]

    def events(self, type):
        """Each once, however many clients got it."""
        return list({repr(event): event for watch in self.watches for event in watch.of(type)}.values())

    def name(self, kind):
        return f"{kind}{next(self.numbers)}"

    def add_counter(self, kind, filler=0):
        self.counters.append(Counter(self, self.name(kind), filler))
        return self.counters[-1]

    def populate(self):
        """In another order each time, so that after a restart an old pane id names another program."""
        self.server += 1
        self.tmux.new_session("user")
        self.tmux("set-hook", "-g", "after-rename-window", "set -g @renamed 1")
        self.tmux("set-buffer", "-b", "mine", "the user's own")
        self.outer.new_session(self.name("client"), f"env -u TMUX tmux -S {self.tmux.socket} attach -t user")
        self.live_agents, self.sizes = [], {}
        makers = [self._add_agent, self._add_agent, self._add_piped, self._add_replay]
        makers += [lambda: self.add_counter("steady"), lambda: self.add_counter("flood", _FLOOD_BYTES)]
        for make in self.random.sample(makers, len(makers)):
            make()
        wait_for(lambda: self.tmux("list-clients"))
        self.settings, self.sizes = self.tmux_settings(), self.tmux_sizes()

    def tmux_settings(self):
        return tmux_settings(
            self.tmux, [self.tmux.show("user:", "#{pane_id}"), *(agent.pane for agent in self.live_agents)]
        )

    def tmux_sizes(self):
        rows = self.tmux("list-panes", "-aF", "#{pane_id} #{pane_width}x#{pane_height}").splitlines()
        return dict(map(str.split, rows))

    def start_engine(self, clients=1):
        started = [self.product.start("watch", stdout=subprocess.PIPE) for _ in range(clients)]
        self.watches += [Watch(process, self.tmux) for process in started]
        self.engine = psutil.Process(self.product.engine_pid())

    def end_engine(self, kill):
        self.engine_ends.append((time.time(), kill))
        self.engine.kill() if kill else self.product.run("stop")
        self.watch.process.wait(60)
        wait_for(lambda: not is_alive(self.engine), 60)

    def taps(self):
        """The `cat`s that this test's tmux server runs for its engine."""
        found = []
        for child in psutil.Process(int(self.tmux.show("user:", "#{pid}"))).children():
            with contextlib.suppress(psutil.Error, OSError):
                if ".fifo" in str(Path(f"/proc/{child.pid}/fd/1").readlink()):
                    found.append(child)
        return found

    def send(self, agent):
        sent = Sent(agent, f"{self.name('message')} for {agent.folder.name}.", time.time())
        with contextlib.suppress(EngineUnavailable):
            if connection := connect_if_running(self.product.paths):
                self.sent.append(sent)
                with RawClient(connection) as client:
                    try:
                        reply = client.request("send", target=agent.folder.name, text=sent.text)
                        sent.id = reply["delivery"]["id"]
                    except Refused:
                        sent.refused = True
        return sent

    def wait_until_seen(self, counter):
        """Its newest line, or a later one."""
        newest = len(wait_for(counter.times, 60)) - 1

        def seen():
            hits = self.watch.of("hit", session=counter.name)
            return hits and int(hits[-1]["text"][:-1].rpartition("-")[2]) >= newest

        wait_for(seen, 60, lambda: f"{counter.line(newest)} after {self.history}\n{self.watch.describe()}")

    def recover(self):
        """Returns once hits come again from every pane."""
        for counter in self.live_counters:
            self.wait_until_seen(counter)
        with self.tmux_lock:
            self._clear_leftovers()
        assert self._errands_error is None, self._errands_error

    def finish(self):
        self._errands_end.set()
        self._errands.join(60)
        for agent in self.live_agents:
            agent.order("idle")

        def drained():
            self._clear_leftovers()
            return not self.product.request("status")["queued"]

        wait_for(drained, 60, Queue(self.product).describe)
        for counter in self.live_counters:
            counter.rest()
            self.wait_until_seen(counter)
        self.last_queue = self.product.request("queue")["deliveries"]
        self.end_engine(kill=False)

    def _clear_leftovers(self):
        """As a person would, erase the text that a killed engine left in an input box."""
        held = {d["session"] for d in self.product.request("queue")["deliveries"] if "draft" in d["reason"]}
        for agent in self.live_agents:
            agent.order("repaint")  # it ignores SIGWINCH, which tmux may send late
            if agent.folder.name in held:
                self.tmux.keys(agent.pane, "C-u")

    def _add_agent(self):
        """By turns on the alternate screen, like Claude Code, and on the main one."""
        agent = ScriptedAgent(self.tmux, self.folder / self.name("agent"))
        screen = "" if len(self.agents) % 2 else "\x1b[?1049h"
        Path(self.tmux.show(agent.pane, "#{pane_tty}")).write_text(
            f"\x1b[2J\x1b[3J{screen}\x1b]0;✳ Claude Code\a"
        )
        agent.order("repaint")
        self.agents.append(agent)
        self.live_agents.append(agent)

    def _add_piped(self):
        self.piped = self.add_counter("piped")
        self.tmux("pipe-pane", "-t", self.piped.pane, f"cat >{self.piped.file('copy')}")

    def _add_replay(self):
        Replay(self.tmux, self.random.choice(NAMES), speed=1, session=self.name("replay"))

    def _run_errands(self):
        """What goes on during every fault: messages, agents that work and talk, and resizes."""
        choose = self._errands_random
        try:
            while not self._errands_end.wait(choose.uniform(0.1, 0.5)):
                with self.tmux_lock:
                    agent = choose.choice(self.live_agents)
                    saying = f"say N-{agent.folder.name}-{next(self.numbers)}."
                    agent.order(choose.choice(["idle", "idle", "working", saying, saying]))
                    if choose.random() < 0.3:
                        pane = choose.choice([agent, *self.live_counters]).pane
                        # With COLUMNS and LINES inherited from pytest, the agent always paints 80 by 24.
                        width, height = choose.randint(80, 160), choose.randint(24, 50)
                        self.tmux.resize(pane, width, height)
                        self.sizes[pane] = f"{width}x{height}"
                        agent.order("repaint")
                self.send(agent)
        except Exception as error:
            self._errands_error = error


def tmux_settings(tmux, panes):
    """Returns all that the user has set in tmux and in these panes, as text."""
    commands = [["show-options", flags] for flags in ("-s", "-g", "-gw")]
    commands += [["show-hooks", "-g"], ["show-hooks", "-gw"], ["list-buffers"], ["list-keys"]]
    commands += [["list-clients", "-F", "#{client_name} #{session_name} #{client_width}x#{client_height}"]]
    commands += [["display-message", "-p", "#{pid}"]]
    commands += [[show, "-t", pane] for pane in panes for show in ("show-options", "show-hooks")]
    commands += [["show-options", "-pt", pane] for pane in panes]
    return tmux(*(word for command in commands for word in (*command, ";")))


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
