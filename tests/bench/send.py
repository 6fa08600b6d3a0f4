"""`agentwire-tui send` from start to exit, by which time the message is on the disk."""

import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from tests.bench import workload
from tests.bench.form import Comparison, alternate
from tests.bench.sides import Ours


def milliseconds(command, runs):
    def once():
        time.sleep(0.03)
        began = time.monotonic()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        return 1000 * (time.monotonic() - began)

    return statistics.median(once() for _ in range(runs))


def measure(effort):
    with Ours.watching(10, workload.triggers(100)) as side:
        program = Path(sys.executable).with_name("agentwire-tui")
        send = [program, "-S", side.product.tmux.socket, "send", "p3", "run the tests again"]
        sides = (
            partial(milliseconds, c, effort.pick(1, 5, 7)) for c in (send, [sys.executable, "-c", "pass"])
        )
        yield Comparison("`send`", "`python -c pass`", "ms", *alternate(effort.rounds, *sides), at_most=4)
