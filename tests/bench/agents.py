"""The CPU that watching working agents costs, with tmux's own share, against only piping them to `cat`."""

from functools import partial

from tests.bench.form import Comparison, alternate
from tests.bench.idle import compare, cost
from tests.bench.sides import ORCHESTRATOR_PYTHON, BareTmux, Orchestrator, Ours
from tests.bench.timeline import REPLY_SECONDS, before_reply, reply


def measure(effort):
    few, seconds = effort.pick(4, 20, 20), effort.pick(0.6, 6, 10)

    def run(peer, seconds=seconds, **options):
        return alternate(
            effort.rounds, *(partial(cost, kind, few, seconds, few, **options) for kind in (Ours, peer))
        )

    at_work = run(BareTmux)
    yield compare(f"CPU, {few} working agents", BareTmux.name, "%", "cpu", at_work, at_most=3)
    streaming = run(BareTmux, min(seconds, REPLY_SECONDS), first=before_reply, work=reply)
    yield compare(f"CPU, {few} agents that stream text", BareTmux.name, "%", "cpu", streaming)
    if ORCHESTRATOR_PYTHON:
        sides = run(Orchestrator, agent_names=Orchestrator.agents)
        yield compare(f"CPU, {few} working agents that both know", Orchestrator.name, "%", "cpu", sides)
    many, rounds = effort.pick(8, 200, 200), effort.pick(1, 1, 3)
    each = [cost(Ours, many, seconds, many).cpu / many for _ in range(rounds)]
    each_of_few = [one.cpu / few for one in at_work[0][:rounds]]
    yield Comparison(
        f"CPU for each of {many} working agents", f"each of {few}", "%", each, each_of_few, at_most=1
    )
