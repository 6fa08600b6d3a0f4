"""From a write in a far pane to the hit at the hub's client, and what bad hosts cost a local hit."""

import contextlib
import os
import random
import signal
import statistics
import subprocess
import time

from tests.bench.far_sides import AGENT_PANES, PROBES, Hub, triggers_for
from tests.bench.form import Comparison
from tests.bench.latency import PANES
from tests.bench.sides import PATIENCE_SECONDS, Ours, Side

_GAP_SECONDS = 0.02, 0.03
_FLOOD_LINE = "the account job 1000 failed after 3 tries"  # a hit of the first trigger


class SshCat(Side):
    """`ssh HOST cat FIFO`. A line written to the FIFO crosses the connection once, as a far hit does."""

    name = "ssh cat"

    def start(self):
        os.mkfifo(fifo := self.product.sandbox / "lines")
        self.ttys.append(os.open(fifo, os.O_RDWR))
        command = ["ssh", "-T", "-oBatchMode=yes", *self.product.sshd.arguments, f"exec cat {fifo}"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = self.undo.enter_context(subprocess.Popen(command, **pipes))
        self.undo.callback(self.process.kill)
        self.undo.callback(os.close, self.ttys[0])
        self.fd = self.process.stdout.fileno()

    def parse(self, line):
        return {"type": "hit", "text": line.decode()}


def milliseconds(side, tty):
    """Times one line. Nothing but reading comes between the write and its event."""
    side.receive(0)
    side.events.clear()
    text = next(PROBES)
    line, began = f"{text}\n".encode(), time.monotonic()
    os.write(tty, line)
    side.receive(PATIENCE_SECONDS)
    return 1000 * (side.wait("hit", text=text)["received"] - began)


def interleave(effort, hub, *paths):
    """Sends one line along each path in turn, in a shuffled order. Returns each path's delays, by round."""
    rng, delays = random.Random(1), [[] for _ in paths]
    for path in paths:
        milliseconds(*path)
    for _ in range(effort.rounds):
        for rounds in delays:
            rounds.append([])
        for _ in range(effort.pick(2, 20, 40)):
            for index in rng.sample(range(len(paths)), len(paths)):
                hub.rest(rng.uniform(*_GAP_SECONDS))
                hub.events.clear()
                delays[index][-1].append(milliseconds(*paths[index]))
    return delays


@contextlib.contextmanager
def hung(far):
    engine = far.product.engine_pid()
    os.kill(engine, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(engine, signal.SIGCONT)


@contextlib.contextmanager
def flooding(far, hub, effort):
    """Each line is a hit. The shortest run has only a burst, since a flood fills the processor."""
    script = f"yes '{_FLOOD_LINE}'" + effort.pick(" | head -n 50", "", "")
    with subprocess.Popen(
        ["sh", "-c", script], stdout=far.ttys[AGENT_PANES], start_new_session=True
    ) as flood:
        try:
            hub.wait("hit", trigger="t0")
            yield
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(flood.pid, signal.SIGKILL)


def measure(effort):
    def medians(rounds):
        return [statistics.median(delays) for delays in rounds]

    hosts, panes = effort.pick((1, AGENT_PANES + 1), (2, PANES), (2, PANES))
    triggers = triggers_for(effort)
    with (
        Ours.watching(panes, triggers) as alone,
        Hub.with_hosts(hosts, panes, triggers) as hub,
        hub.linked_to(hub.fars),
    ):
        first, last = hub.fars[0], hub.fars[-1]
        local_path = alone, alone.ttys[0]
        with (cat := SshCat(first.product, {})).undo:
            cat.start()
            far_path = hub, first.ttys[AGENT_PANES]
            far, bare, local = interleave(effort, hub, far_path, (cat, cat.ttys[0]), local_path)
        both = [one + other for one, other in zip(medians(bare), medians(local), strict=True)]
        title = "Line to hit, far pane"
        yield Comparison(title, "`ssh cat` plus a local hit", "ms", medians(far), both, at_most=3)
        yield Comparison(title, "`ssh cat`", "ms", medians(far), medians(bare))
        slow = [statistics.quantiles(delays, n=20, method="inclusive")[-1] for delays in far]
        yield Comparison(f"{title}, p95", "the same sum", "ms", slow, both)
        with flooding(first, hub, effort), hung(last):
            sides = interleave(effort, hub, (hub, hub.ttys[0]), local_path)
        title = "Local hit beside a flooding and a hung host"
        yield Comparison(title, "no hosts", "ms", *map(medians, sides))
