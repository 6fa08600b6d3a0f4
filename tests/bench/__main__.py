"""Runs agentwire-tui beside its peers: `uv run python -m tests.bench [ROW ...] [--quick | --write]`."""

import argparse
import importlib
import resource
import sys
import time

from tests.bench import report
from tests.bench.form import ROWS, ROWS_OVER_SSH, Effort
from tests.bench.sides import ORCHESTRATOR_PYTHON, TINTIN
from tests.support.sshd import SSHD


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__.partition(":")[0])
    parser.add_argument("rows", metavar="ROW", nargs="*", help=f"default: all of {', '.join(ROWS)}")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true", help="fewer and shorter rounds")
    mode.add_argument(
        "--write", action="store_true", help="put these rows' results in docs/dev/performance.md"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"there is no row {min(unknown)}; the rows are {', '.join(ROWS)}")
    if sys.platform != "linux":
        parser.error("the benchmark needs Linux")
    rows = arguments.rows or ROWS
    if "flood" in rows and not TINTIN:
        if arguments.write:
            parser.error("TinTin++ is missing: apt install tintin++")
        print("TinTin++ is not installed, and is left out", file=sys.stderr)
    if {"latency", "agents"} & set(rows) and not ORCHESTRATOR_PYTHON:
        if arguments.write:
            parser.error("set ORCHESTRATOR_PYTHON to a Python that has cli-agent-orchestrator")
        print("ORCHESTRATOR_PYTHON is not set, so cli-agent-orchestrator is left out", file=sys.stderr)
    if set(ROWS_OVER_SSH) & set(rows) and not SSHD:
        parser.error("sshd is missing: apt install openssh-server")
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 4096), hard))
    missed, began = 0, time.monotonic()
    for row in rows:
        comparisons = []
        for one in importlib.import_module(f"tests.bench.{row}").measure(
            Effort("quick" if arguments.quick else "full")
        ):
            comparisons.append(one)
            missed += report.verdict(one) == "missed"
            print(report.line(one), flush=True)
        if arguments.write:
            report.write(row, comparisons)
    print(f"{missed} missed, in {time.monotonic() - began:.0f} s")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
