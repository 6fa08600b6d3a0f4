"""Ten times the panes."""

from functools import partial

from tests.bench.form import alternate
from tests.bench.idle import compare, cost
from tests.bench.sides import Ours


def measure(effort):
    few, seconds = effort.pick(1, 50, 50), effort.pick(1.1, 5, 8)
    sides = alternate(effort.pick(1, 1, 2), *(partial(cost, Ours, n, seconds) for n in (10 * few, few)))
    for title, unit, field in (("Idle CPU", "%", "cpu"), ("Memory", "MB", "memory"), ("Start", "s", "start")):
        title = f"{title}, {10 * few} panes"
        yield compare(title, f"{few} panes", unit, field, sides, at_most=10, scaling=True)
