"""Agents' session files: from an append to its hit, and what bound agents cost while they are idle."""

import os
import statistics
import time
from functools import partial

from tests.bench import workload
from tests.bench.form import Comparison, alternate
from tests.bench.sides import Ours, cpu_seconds
from tests.support.session_pane import ClaudeFile, agent_command, claude_frame

TRIGGERS = workload.triggers(99) | {"probe": r"probe \d+ is ready\."}
_SIZE = (120, 40)
_GAP_SECONDS = 0.053  # meets each phase of the engine's looks at the files


class Reading(Ours):
    """Each pane passes for Claude Code, and all work in one folder."""

    settings = None

    def __init__(self, product, triggers):
        super().__init__(product, triggers | {"tui": self.settings})
        self.unbound = []

    def pane_command(self, script):
        sandbox = self.product.sandbox
        return script.replace("exec sleep 9999", agent_command(sandbox / "agent", sandbox))

    def converse(self, number, working):
        """Lets the pane's agent take a message, and returns its file."""
        file, message = ClaudeFile(self.product.sandbox / "agent", self.product.sandbox), f"task {number}"
        file.user(message)
        file.reply("Done.", "tool_use" if working else "end_turn")
        os.write(self.ttys[number], claude_frame([f"❯ {message}", "", "● Done."], working, size=_SIZE))
        if self.settings is None:
            self.unbound.append(message)
        return file

    def wait_until_bound(self):
        while self.unbound:
            self.wait("pane", title=self.unbound.pop())


class NotReading(Reading):
    settings = {"session_files": False}  # noqa: RUF012


def delays(effort):
    with Reading.watching(10, TRIGGERS, [claude_frame([], size=_SIZE)] * 10) as side:
        files = [side.converse(number, working=True) for number in range(10)]
        side.wait_until_bound()
        written = {}
        for number in range(effort.pick(3, 40, 60)):
            text = f"probe {number} is ready."
            written[text] = time.monotonic()
            files[number % 10].result("\n".join([*["ok"] * 30, text, *["ok"] * 29]))
            side.rest(_GAP_SECONDS)
        return [1000 * (side.wait("hit", text=text)["received"] - at) for text, at in written.items()]


def idle_cpu(kind, agents, seconds):
    with kind.watching(agents, TRIGGERS, [claude_frame([], size=_SIZE)] * agents) as side:
        for number in range(agents):
            side.converse(number, working=False)
        side.wait_until_bound()
        side.rest(min(seconds, 12))  # until each mirror has been checked
        processes = side.processes()
        before, began = cpu_seconds(processes), time.monotonic()
        side.rest(seconds)
        return 100 * (cpu_seconds(processes) - before) / (time.monotonic() - began)


def measure(effort):
    rounds = [delays(effort) for _ in range(effort.rounds)]
    limits = [100] * len(rounds)
    yield Comparison(
        "Session file's line to hit", "limit", "ms", [*map(statistics.median, rounds)], limits, 1
    )
    yield Comparison("Session file's line to hit, slowest", "limit", "ms", [*map(max, rounds)], limits, 1)
    agents, seconds = effort.pick(2, 50, 50), effort.pick(0.3, 10, 20)
    sides = (partial(idle_cpu, kind, agents, seconds) for kind in (Reading, NotReading))
    costs = alternate(effort.pick(1, 2, 3), *sides)
    yield Comparison(f"CPU, {agents} idle agents with their files", "without", "%", *costs, at_most=1.2)
