"""The CPU that the watcher, its helpers and tmux use together on many panes, and the engine's memory."""

import time
from functools import partial
from typing import NamedTuple

from tests.bench import workload
from tests.bench.form import Comparison, alternate
from tests.bench.sides import Ours, Poller, cpu_seconds, resident_megabytes
from tests.bench.timeline import AGENTS, before_spinner, play, spinner

FULL_HISTORY_LINES = 2000  # tmux's default


class Cost(NamedTuple):
    cpu: float  # percent of one core
    memory: float
    start: float  # seconds until every pane is watched


def cost(kind, panes, seconds, agents=0, history=200, first=before_spinner, work=spinner, agent_names=AGENTS):
    shell = "\n".join([*workload.log_lines(history), "$ "]).encode()
    names = [agent_names[number % len(agent_names)] for number in range(agents)]
    screens = [first(name) for name in names] + [shell] * (panes - agents)
    with kind.watching(panes, workload.triggers(100), screens) as side:
        side.rest(min(seconds, 1))
        writes = [
            write
            for number, name in enumerate(names)
            for write in work(name, side.ttys[number], seconds, offset=number * 0.007)
        ]
        processes = side.processes()
        before, began = cpu_seconds(processes), time.monotonic()
        play(side, writes)
        side.rest(began + seconds - time.monotonic())
        cpu = 100 * (cpu_seconds(processes) - before) / (time.monotonic() - began)
        hits = [hit for hit in side.of("hit") if hit["trigger"] != "say_command"]  # a recorded reply has one
        assert not hits + side.of("warning"), side.events[-5:]
        if kind is Ours and work is spinner:
            states = {event["pane"]: (event["agent"], event["state"]) for event in side.of("pane")}
            at_work = [agent for agent, state in states.values() if agent and state == "working"]
            assert len(at_work) == agents, states
        return Cost(cpu, resident_megabytes(side.process) if side.process else 0, side.seconds_to_start)


def compare(title, peer, unit, field, sides, **target):
    return Comparison(title, peer, unit, *([getattr(c, field) for c in side] for side in sides), **target)


def measure(effort):
    panes, agents, rounds = effort.pick(6, 100, 100), effort.pick(4, 20, 20), effort.pick(1, 2, 3)
    long, short = effort.pick(1.1, 10, 15), effort.pick(0.6, 3, 3)
    idle = partial(cost, history=FULL_HISTORY_LINES)
    sides = alternate(rounds, partial(idle, Ours, panes, long), partial(idle, Poller, panes, short))
    yield compare(f"CPU, {panes} idle panes", "poller", "%", "cpu", sides, at_most=1 / 60)
    sides = alternate(rounds, *(partial(cost, kind, panes, short, agents) for kind in (Ours, Poller)))
    yield compare(f"CPU, {panes} panes of which {agents} spin", "poller", "%", "cpu", sides, at_most=1 / 4)
    memory = [each.memory for each in sides[0]]
    yield Comparison(
        f"Memory, {panes} panes of which {agents} spin", "limit", "MB", memory, [90] * rounds, at_most=1
    )
