"""Ten times the hosts, each with the same work: the hub's CPU and memory, and those of its `ssh`."""

import time
from functools import partial
from typing import NamedTuple

from tests.bench.far_sides import BUSY_PANES, Hub
from tests.bench.form import alternate
from tests.bench.idle import compare
from tests.bench.sides import cpu_seconds, resident_megabytes, with_helpers


class Cost(NamedTuple):
    cpu: float  # percent of one core, over the time that the work would take if the machine kept up
    memory: float
    ssh_cpu: float
    ssh_memory: float


def cost(hub, hosts, seconds):
    fars = hub.fars[:hosts]
    with hub.linked_to(fars):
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
        return Cost(own, resident_megabytes(hub.process), ssh, ssh_memory)


def measure(effort):
    few, many, panes = effort.pick((1, 2, BUSY_PANES), (2, 20, 10), (2, 20, 50))
    with Hub.with_hosts(many, panes) as hub:
        sides = (partial(cost, hub, hosts, effort.pick(0.5, 4, 6)) for hosts in (many, few, 0))
        *sides, alone = alternate(effort.pick(1, 1, 3), *sides)
    added = [
        [Cost(*(a - b for a, b in zip(*pair, strict=True))) for pair in zip(side, alone, strict=True)]
        for side in sides
    ]
    hosts, peer = f"{many} hosts of {panes} panes", f"{few} hosts"
    for title, unit, field in (("CPU", "%", "cpu"), ("memory", "MB", "memory")):
        yield compare(f"Hub's {title}, {hosts}", peer, unit, field, sides, at_most=10, scaling=True)
        if effort.level != "smoke":  # there the differences are noise, and may be below 0
            yield compare(
                "The same, less that with no hosts", peer, unit, field, added, at_most=10, scaling=True
            )
        yield compare(f"Its `ssh` processes' {title}", peer, unit, f"ssh_{field}", sides, scaling=True)
