"""What a row of the benchmark is: a module with `measure(effort)`, which yields comparisons."""

import contextlib
import os
import shutil
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from tests.support.product import Product
from tests.support.tmux import PrivateTmux

ROWS_OVER_SSH = ("far_hits", "links", "hosts")
ROWS = (
    "latency",
    "frames",
    "flood",
    "memory",
    "idle",
    "agents",
    "profiles",
    "sessions",
    "panes",
    "lab",
    "dashboard",
    "send",
    "wrap",
    *ROWS_OVER_SSH,
)


@dataclass(frozen=True)
class Effort:
    level: str  # smoke only shows that the row still runs; quick is for tuning; full is for the docs

    def pick(self, smoke, quick, full):
        return {"smoke": smoke, "quick": quick, "full": full}[self.level]

    @property
    def rounds(self):
        return self.pick(1, 3, 5)


@dataclass(frozen=True)
class Comparison:
    """One figure a round for each side. The target bounds the median of ours / theirs, round by round."""

    measure: str
    peer: str
    unit: str
    ours: list[float]
    theirs: list[float]
    at_most: float | None = None
    at_least: float | None = None
    scaling: bool = False  # `theirs` is our own figure for a smaller job

    @property
    def ratios(self):
        return [ours / theirs for ours, theirs in zip(self.ours, self.theirs, strict=True)]

    @property
    def ratio(self):
        return statistics.median(self.ratios)

    @property
    def headroom(self):
        """1 is exactly on target, and more is better. None without a target."""
        if self.at_most:
            return self.at_most / self.ratio
        return self.ratio / self.at_least if self.at_least else None


def alternate(rounds, *sides):
    """Calls each side once a round, in an order that turns, and returns each side's list of results."""
    results = [[] for _ in sides]
    for round in range(rounds):
        for index in range(len(sides)):
            turn = (index + round) % len(sides)
            results[turn].append(sides[turn]())
    return results


@contextlib.contextmanager
def stage():
    """A `Product` with a home and a tmux server of its own, as the tests' `product` fixture gives."""
    root = Path(tempfile.mkdtemp(prefix="awb-", dir="/tmp")).resolve()
    folders = {"HOME": "home", "XDG_RUNTIME_DIR": "run", "XDG_STATE_HOME": "state", "TMUX_TMPDIR": "tmux"}
    with contextlib.ExitStack() as undo:
        undo.callback(shutil.rmtree, root, ignore_errors=True)
        undo.enter_context(mock.patch.dict(os.environ, SHELL="/bin/sh", LC_ALL="C.UTF-8"))
        # Without its bytecode, every side would be compiled at each start.
        for name in ("TMUX", "TMUX_PANE", "DISPLAY", "WAYLAND_DISPLAY", "PYTHONDONTWRITEBYTECODE"):
            os.environ.pop(name, None)
        for name, folder in folders.items():
            (root / folder).mkdir(mode=0o700)
            os.environ[name] = str(root / folder)
        tmux = PrivateTmux(root / "tmux.sock")
        undo.callback(tmux.kill)
        product = Product(tmux, root)
        undo.callback(product.clean_up)
        yield product
