"""The PTY wrapper: how soon it types, and how fast it passes output on."""

import os
import re
import shlex
import signal
import statistics
import sys
import time
from functools import partial
from pathlib import Path

from tests.bench import workload
from tests.bench.flood import pour
from tests.bench.form import Comparison, alternate, stage
from tests.bench.sides import BareTmux
from tests.bench.terminal import running
from tests.support.wrapped import RelayClient, socket_of, wrap_command, wrap_line

# What relay-pty's documentation gives for injecting through tmux.
RELAY_PTY_TMUX_MILLISECONDS = 200
_PROMPT = [sys.executable, Path(__file__).with_name("peers") / "prompt.py"]


def inject(product, messages):
    with running([*wrap_command(product, "agent"), *_PROMPT]) as terminal:
        terminal.shows(lambda text: ">" in text)
        client, delays = RelayClient(socket_of(product, "agent")), []
        with client.socket:
            for number in range(messages):
                terminal.rest(0.4)
                sent = time.monotonic()
                client.inject(f"m{number}", f"run test {number} again")
                assert client.outcome(f"m{number}")["status"] == "delivered"
                terminal.shows(lambda text, count=number + 1: text.count("received at") == count)
                delays.append(float(re.findall(r"received at (\S+)", terminal.text)[-1]) - sent)
    return 1000 * statistics.median(delays)


def passthrough(command, megabytes):
    with running(command) as terminal:
        terminal.shows(lambda text: "ready" in text)
        terminal.rest(0.2)
        began, tail, size = time.monotonic(), b"", 0
        os.write(terminal.master, b"\r")
        while b"the end" not in tail:
            data = terminal.read()
            assert data
            tail, size = (tail + data[-64:])[-64:], size + len(data)
        assert size > megabytes * 1e6
        return megabytes / (time.monotonic() - began)


class Wrapped(BareTmux):
    def pane_command(self, script):
        return "exec " + wrap_line(self.product, "agent", ["sh", "-c", script])

    def start(self):
        pass


class Scripted(Wrapped):
    def pane_command(self, script):
        return "exec " + shlex.join(["script", "-qc", script, "/dev/null"])

    def start(self):
        """`script` would outlive its pane."""
        self.undo.callback(os.kill, int(self.product.tmux.show("%0", "#{pane_pid}")), signal.SIGKILL)


def in_a_pane(kind, megabytes):
    with kind.watching(1, {}) as side:
        os.write(side.ttys[0], b"ready\n")
        side.product.tmux.wait_for_screen("%0", "ready")
        return megabytes / pour(side, workload.log(megabytes, 100))


def measure(effort):
    with stage() as product:
        rounds = effort.pick(1, 2, 3)
        delays = [inject(product, effort.pick(1, 5, 5)) for _ in range(rounds)]
        stated = [RELAY_PTY_TMUX_MILLISECONDS] * rounds
        yield Comparison(
            "`wrap`: inject to PTY write", "relay-pty's figure for tmux", "ms", delays, stated, 1 / 20
        )
        megabytes, log = effort.pick(0.2, 20, 30), product.sandbox / "flood.log"
        log.write_bytes(workload.log(megabytes, 100).data)
        job = ["sh", "-c", f"echo ready; read go; cat {log}; echo the end; exec sleep 99"]
        commands = ([*wrap_command(product, "agent"), *job], ["script", "-qc", shlex.join(job), "/dev/null"])
        rates = alternate(effort.rounds, *(partial(passthrough, command, megabytes) for command in commands))
        yield Comparison("`wrap`: passthrough", "`script`", "MB/s", *rates, at_least=0.8)
    rates = alternate(effort.rounds, *(partial(in_a_pane, kind, megabytes) for kind in (Wrapped, Scripted)))
    yield Comparison("`wrap`: passthrough in a tmux pane", "`script`", "MB/s", *rates)
