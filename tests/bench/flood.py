"""`cat` of a coloured log in one pane, timed until the hit on its last line reaches a client."""

import subprocess
import time
from functools import partial
from typing import NamedTuple

from tests.bench import workload
from tests.bench.form import Comparison, alternate
from tests.bench.sides import TINTIN, BareTmux, Gzip, Naive, Ours, TinTin, cpu_seconds, resident_megabytes

END = {"end": r"end of flood\."}


class Flooded(NamedTuple):
    rate: float  # MB/s
    cpu: float = 0.0  # the engine's, in ms a MB
    memory: float = 0.0


def pour(side, log):
    """Returns the seconds that it took, and checks that the side found exactly the log's hits."""
    file = side.product.sandbox / "flood.log"
    if not file.exists():
        file.write_bytes(log.data + b"end of flood.\n")
    side.events.clear()
    began = time.monotonic()
    with subprocess.Popen(["cat", file], stdout=side.ttys[0]):
        last = None if isinstance(side, BareTmux) else side.wait("hit", trigger="end")
    if last is None:
        return time.monotonic() - began
    found = [(hit["trigger"], hit["text"]) for hit in side.of("hit")[:-1]]
    assert found == log.hits, f"{side.name} found {len(found)} hits, and `re` {len(log.hits)}"
    assert not side.of("warning"), side.of("warning")
    return last["received"] - began


def flood(kind, count, megabytes):
    log = workload.log(megabytes, count)
    with kind.watching(1, workload.triggers(count) | END) as side:
        if kind is not Ours:
            return Flooded(megabytes / pour(side, log))
        engine = side.processes()[:1]
        before = cpu_seconds(engine)
        rate = megabytes / pour(side, log)
        cpu = 1000 * (cpu_seconds(engine) - before) / megabytes
        return Flooded(rate, cpu, resident_megabytes(side.process))


def measure(effort):
    megabytes, ours = effort.pick(0.2, 20, 30), {}
    for count in (100, 1000):
        # The slow sides get as much of the log as takes them a second or two.
        less = effort.pick(10, 100, 150) / count
        sizes = dict.fromkeys((Ours, BareTmux, Gzip), megabytes) | {Naive: less}
        sizes |= {TinTin: less} if TINTIN else {}
        runs = alternate(effort.rounds, *(partial(flood, kind, count, size) for kind, size in sizes.items()))
        ours[count], title = runs[0], f"Flood, {count:,} triggers"
        rates = {kind: [run.rate for run in rounds] for kind, rounds in zip(sizes, runs, strict=True)}
        for kind, target in ((BareTmux, 0.9), (Gzip, None), (TinTin, 10), (Naive, None)):
            if kind in rates:
                yield Comparison(title, kind.name, "MB/s", rates[Ours], rates[kind], at_least=target)
    for title, unit, field in (("CPU", "ms/MB", "cpu"), ("Memory", "MB", "memory")):
        large, small = ([getattr(run, field) for run in ours[count]] for count in (1000, 100))
        title = f"{title} in a flood, 1,000 triggers"
        yield Comparison(title, "100 triggers", unit, large, small, at_most=10, scaling=True)
