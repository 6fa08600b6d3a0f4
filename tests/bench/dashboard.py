"""The real dashboard on a terminal, with the engine running."""

import contextlib
import os
import re
import statistics
import sys
import threading
import time
from functools import partial
from pathlib import Path

from tests.bench import workload
from tests.bench.form import Comparison, alternate
from tests.bench.sides import Ours
from tests.bench.terminal import running

HITS_A_SECOND = 1000
FEW_PANES, MANY_PANES = 10, 200
_BURSTS_A_SECOND = 100
_BLANK = [sys.executable, Path(__file__).with_name("peers") / "blank_app.py"]


def first_paint(command, word):
    with running(command) as terminal:
        return 1000 * (terminal.shows(lambda text: word in text) - terminal.began)


@contextlib.contextmanager
def _hits(side, rate):
    stop = threading.Event()

    def print_hits():
        began, burst = time.monotonic(), 0
        while not stop.wait(began + (burst := burst + 1) / _BURSTS_A_SECOND - time.monotonic()):
            lines = (f"the account job 1000 failed in {burst}.{n}\n" for n in range(rate // _BURSTS_A_SECOND))
            os.write(side.ttys[0], "".join(lines).encode())
            side.receive(0)

    printer = threading.Thread(target=print_hits)
    printer.start()
    try:
        yield
    finally:
        stop.set()
        printer.join()


def _previewed(text):
    return re.findall(r"╭─* (p\d+)\b", text)


def key_to_repaint(side, terminal, rate, presses):
    """The key selects another pane, and the repaint is that pane's name over the preview."""
    delays = []
    with _hits(side, rate):
        terminal.rest(0.5)
        for press in range(presses):
            terminal.rest(0.09 + press * 0.618 % 1 * 0.07)
            before, pressed = _previewed(terminal.text), time.monotonic()
            os.write(terminal.master, b"k" if press % 2 else b"j")
            delays.append(
                terminal.shows(lambda text, old=before: _previewed(text) not in (old, [])) - pressed
            )
    return 1000 * statistics.median(delays)


def _first_paints(effort, side):
    starts = (partial(first_paint, side.product.command, "Panes"), partial(first_paint, _BLANK, "blank"))
    alternate(effort.pick(0, 1, 1), *starts)  # fills the caches
    return alternate(effort.pick(1, 5, 9), *starts)


@contextlib.contextmanager
def _dashboard(side):
    with running(side.product.command) as terminal:
        terminal.shows(_previewed)
        os.write(terminal.master, b"jjj")  # away from the pane that prints, which moves in the list
        yield terminal


def measure(effort):
    triggers, presses = workload.triggers(100), effort.pick(2, 16, 16)
    with Ours.watching(FEW_PANES, triggers) as few, contextlib.ExitStack() as stack:
        paints = _first_paints(effort, few)
        yield Comparison("Dashboard's first paint", "blank Textual app", "ms", *paints, at_most=1.5)
        beside_few = stack.enter_context(_dashboard(few))
        idle = partial(key_to_repaint, few, beside_few, 0, presses)
        delays = alternate(
            effort.rounds, partial(key_to_repaint, few, beside_few, HITS_A_SECOND, presses), idle
        )
        yield Comparison("Key to repaint at 1,000 hits a second", "idle", "ms", *delays, at_most=2)

        with Ours.watching(effort.pick(FEW_PANES, MANY_PANES, MANY_PANES), triggers) as many:
            paints = _first_paints(effort, many)
            yield Comparison("First paint with 200 panes", "blank Textual app", "ms", *paints, at_most=1.5)
            with _dashboard(many) as terminal:
                busy = (partial(key_to_repaint, many, terminal, rate, presses) for rate in (0, HITS_A_SECOND))
                quiet, flooded, baseline = alternate(effort.rounds, *busy, idle)
    peer = "idle, 10 panes"
    yield Comparison("Key to repaint with 200 panes", peer, "ms", quiet, baseline, at_most=2)
    yield Comparison("The same at 1,000 hits a second", peer, "ms", flooded, baseline, at_most=2)
