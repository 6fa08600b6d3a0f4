"""Ten times the hosts, each with the same work: the hub's CPU and memory, and those of its `ssh`."""

import operator
import time
from functools import partial
from typing import NamedTuple

from tests.bench.far_sides import BUSY_PANES, Hub, triggers_for
from tests.bench.form import alternate
from tests.bench.idle import compare
from tests.bench.sides import cpu_seconds, resident_megabytes, with_helpers


class Cost(NamedTuple):
    cpu: float  # percent of one core, over the time that the work would take if the machine kept up
    memory: float
    added_memory: float  # since before the hosts were added
    ssh_cpu: float
    ssh_memory: float


def cost(hub, hosts, seconds):
    fars = hub.fars[:hosts]
    with hub.linked_to([]):
        hub.rest(min(seconds, 2))
        memory_alone = resident_megabytes(hub.process)
        hub.add(fars)
        writes = [write for number, far in enumerate(fars) for write in far.work(seconds, number / hosts)]
        hub.rest(min(seconds, 1))
        groups = with_helpers(hub.process), hub.link_processes()
        before, began = list(map(cpu_seconds, groups)), time.monotonic()
        hub.follow(writes)
        hub.rest(began + seconds - time.monotonic())
        own, ssh = (
            100 * (cpu_seconds(group) - used) / seconds for group, used in zip(groups, before, strict=True)
        )
        ssh_memory = sum(process.memory_full_info().pss for process in groups[1]) / 1e6
        memory = resident_megabytes(hub.process)
        return Cost(own, memory, memory - memory_alone, ssh, ssh_memory)


def less(rounds, baselines):
    return [Cost(*map(operator.sub, *pair)) for pair in zip(rounds, baselines, strict=True)]


def measure(effort):
    few, many, panes = effort.pick((1, 1, BUSY_PANES), (2, 20, 10), (2, 20, 50))
    counts = effort.pick([many], [many, few, 0], [many, few, 0])
    with Hub.with_hosts(many, panes, triggers_for(effort)) as hub:
        runs = (partial(cost, hub, hosts, effort.pick(0.5, 4, 6)) for hosts in counts)
        costs = dict(zip(counts, alternate(effort.pick(1, 1, 3), *runs), strict=True))
    sides = costs[many], costs[few]
    for title, unit, field, added_field in (
        ("CPU", "%", "cpu", "cpu"),
        ("memory", "MB", "memory", "added_memory"),
    ):
        row = partial(compare, peer=f"{few} hosts", unit=unit, field=field, sides=sides, scaling=True)
        yield row(f"Hub's {title}, {many} hosts of {panes} panes", at_most=10)
        if 0 in costs:
            added = [less(side, costs[0]) for side in sides]
            yield row("The same, less that with no hosts", sides=added, field=added_field, at_most=10)
        yield row(f"Its `ssh` processes' {title}", field=f"ssh_{field}")
