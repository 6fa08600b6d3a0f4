"""Seeded mixes of everything that programs do to a terminal. Each numbered line must fire exactly once."""

import itertools
import os
import random
from collections import Counter

import pytest

from tests.support.printer import Printer

SEEDS = range(int(os.environ.get("SEEDS", "6")))


class Program:
    def __init__(self, seed, printer, watch):
        self.random, self.printer, self.watch = random.Random(seed), printer, watch
        self.numbers, self.expected = itertools.count(), []
        self.clears = 0  # the same text on both sides of a clear would be a repaint

    def line(self):
        self.expected.append(f"HIT {next(self.numbers)}!")
        padding = "word " * self.random.choice([0, 0, 0, 3, 30])
        return self.random.choice(["{}{}", "\x1b[32m{1}\x1b[0m {0}"]).format(padding, self.expected[-1])

    def write(self, text):
        cut = self.random.randint(0, len(text))
        self.printer.print(text[:cut])
        self.printer.print(text[cut:])

    def wait_until_seen(self):
        self.watch.wait("hit", text=self.expected[-1])

    def log(self):
        self.write("".join(f"{self.line()}\n" for _ in range(self.random.choice([1, 1, 2, 9, 40, 700]))))

    def repeat(self):
        count = self.random.choice([1, 3, 30])
        self.expected += [f"HIT 0{self.clears}!"] * count
        self.write(f"{self.expected[-1]}\n" * count)
        self.log()

    def progress(self):
        self.write("".join(f"\r{percent}%" for percent in range(0, 100, 9)) + f"\r\x1b[K{self.line()}\n")

    def status_line(self):
        self.write("working\n")
        for step in range(self.random.randint(1, 12)):
            self.write(f"\x1b[A\x1b[2K{self.line()}\nworking {step}\n")

    def clear(self):
        self.wait_until_seen()
        self.write(self.random.choice(["\x1b[H\x1b[2J", "\x1b[H\x1b[J", "\x1b[H\x1b[2J\x1b[3J"]))
        self.clears += 1
        self.log()
        self.wait_until_seen()

    def full_screen(self):
        self.write(f"\x1b[?1049h\x1b[5;3H{self.line()}")
        self.wait_until_seen()
        self.write("\x1b[?1049l")
        self.log()

    def resize(self):
        self.wait_until_seen()
        self.printer.tmux.resize(self.printer.pane, self.random.randint(40, 130), self.random.randint(12, 45))

    def run(self):
        self.log()
        steps = [
            self.log,
            self.repeat,
            self.progress,
            self.status_line,
            self.clear,
            self.full_screen,
            self.resize,
        ]
        for step in self.random.choices([*steps, self.wait_until_seen], k=30):
            print(step.__name__, self.expected[-1])
            step()


@pytest.mark.parametrize("seed", SEEDS)
def test_every_line_fires_once(product, tmux, seed):
    product.configure(hit=r"HIT \d+!")
    printer = Printer(tmux, size=(80, 24))
    watch = product.watch()
    program = Program(seed, printer, watch)
    program.run()
    watch.fence(printer)
    fired, expected = Counter(watch.texts("hit")), Counter(program.expected)
    assert {"missed": expected - fired, "doubled": fired - expected} == {"missed": {}, "doubled": {}}
