"""A hub and its hosts. Each host is a real engine with a tmux server of its own, behind a real sshd."""

import contextlib
import itertools
import os
from argparse import Namespace

import psutil

from agentwire_tui.cli import stop
from agentwire_tui.protocol.wire import encode
from tests.bench import workload
from tests.bench.form import stage
from tests.bench.latency import TRIGGERS
from tests.bench.sides import PATIENCE_SECONDS, Ours, Side
from tests.bench.timeline import AGENTS, Write, before_spinner, play, spinner
from tests.support.far_host import FarHost

AGENT_PANES, PRINTING_PANES = 2, 5
BUSY_PANES = AGENT_PANES + PRINTING_PANES
_LINES_A_SECOND = 2  # in each printing pane; every other one is a hit
PROBES = (f"probe {number} is ready." for number in itertools.count())


def triggers_for(effort):
    return effort.pick({name: TRIGGERS[name] for name in ("t0", "probe")}, TRIGGERS, TRIGGERS)


class Far(Side):
    """Its first panes show agents at work. It has no client but the hub, whose `bridge` starts its engine."""

    def __init__(self, name, product, panes):
        super().__init__(product, triggers={})
        self.name, self.panes, self.settings = name, panes, product.settings

    def work(self, seconds, offset=0.0):
        """The writes of a busy host: its agents spin, and other panes print a log. Hits are marked."""
        writes = []
        for number, tty in enumerate(self.ttys[:AGENT_PANES]):
            writes += spinner(AGENTS[number], tty, seconds, offset + number * 0.007)
        for pane, tty in enumerate(self.ttys[AGENT_PANES:]):
            lines = workload.log_lines(round(seconds * _LINES_A_SECOND), seed=pane)
            for number, line in enumerate(lines):
                at = (number + (offset + pane / PRINTING_PANES) % 1) / _LINES_A_SECOND
                mark = "" if (number + pane) % 2 else next(PROBES)
                writes.append(Write(at, tty, f"{mark or line}\n".encode(), mark))
        return writes


class Hub(Ours):
    """It has one pane of its own. Its client subscribes as the dashboard does."""

    @classmethod
    @contextlib.contextmanager
    def with_hosts(cls, hosts, panes, triggers):
        """Gives a hub that has not started, and whose `fars` are the hosts that it can link to."""
        with stage() as product, contextlib.ExitStack() as undo:
            hub = cls(product, triggers)
            hub.fars = []
            for number in range(hosts):
                far = Far(f"h{number}", FarHost(product.sandbox / f"h{number}", over_ssh=True), panes)
                undo.callback(far.product.clean_up)
                undo.enter_context(far.undo)
                far.open_panes(panes, written=BUSY_PANES)
                for tty, agent in zip(far.ttys[:AGENT_PANES], AGENTS, strict=False):
                    os.write(tty, before_spinner(agent))
                hub.fars.append(far)
            undo.enter_context(hub.undo)
            hub.open_panes(1)
            yield hub

    @contextlib.contextmanager
    def linked_to(self, fars):
        """Runs a new engine with these hosts, all of whose panes it knows on entry."""
        self._configure(fars)
        self.events, self._unfinished = [], b""
        try:
            self.serve(dashboard=True)
            self._wait_for_panes(fars)
            yield
        finally:
            stop.run(self.product.paths, Namespace())
        self.process.wait(PATIENCE_SECONDS)

    def add(self, fars):
        """Gives the running engine these hosts, and returns when it knows all their panes."""
        self._configure(fars)
        self._wait_for_panes(fars)

    def _configure(self, fars):
        self.product.configure({"hosts": {far.name: far.settings for far in fars}}, **self.triggers)

    def _wait_for_panes(self, fars):
        for far in fars:
            self.wait("host", host=far.name, state="up")
            for number in range(far.panes):
                self.wait("pane", pane=f"%{number}@{far.name}")
        self.events.clear()

    def preview(self, pane):
        self.connection.sendall(encode({"request": "preview", "target": pane}))
        self.wait("preview", pane=pane)

    def follow(self, writes):
        """Plays the writes, and checks that each marked one is one hit here."""
        self.events.clear()
        marks = play(self, writes)
        for missing in marks.keys() - {hit["text"] for hit in self.of("hit")}:
            self.wait("hit", text=missing)
        assert sorted(hit["text"] for hit in self.of("hit")) == sorted(marks)

    def link_processes(self):
        """Each link's `ssh`, and the `sh` that ends it if the engine is killed."""
        found = []
        for child in psutil.Process(self.process.pid).children():
            with contextlib.suppress(psutil.Error):  # a call of tmux has ended
                if child.name() in ("ssh", "sh"):
                    found.append(child)
        return found
