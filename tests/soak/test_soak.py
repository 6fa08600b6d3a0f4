"""SOAK_SEEDS (such as `1 2 3`) choose the order and timing of the faults; SOAK_ROUNDS repeats them all."""

import collections
import os
import sys
import time

import pytest

from tests.soak.faults import FAULTS
from tests.soak.verdicts import VERDICTS
from tests.soak.world import World

SEEDS = os.environ.get("SOAK_SEEDS", "1").split()
ROUNDS = int(os.environ.get("SOAK_ROUNDS", "1"))


@pytest.mark.skipif(sys.platform != "linux", reason="sets the limits of a running process")
@pytest.mark.timeout(600 * ROUNDS)
@pytest.mark.parametrize("seed", SEEDS)
def test_every_fault_beside_floods_agents_and_messages(product, seed):
    with World(product, seed) as world:
        try:
            for _ in range(ROUNDS):
                for strike in world.random.sample(FAULTS, len(FAULTS)):
                    world.history.append((time.time(), strike.__name__))
                    strike(world)
                    world.recover()
            world.finish()
        finally:
            warnings = [(warning["time"], warning["message"]) for warning in world.events("warning")]
            print(*(f"{at:.2f} {what}" for at, what in sorted(world.history + warnings)), sep="\n")
        wrong = [finding for verdict in VERDICTS for finding in verdict(world)]
        print(*wrong[:40], sep="\n")
        assert not wrong
    outcomes = collections.Counter(delivery["status"] for delivery in world.last_queue)
    arrived = sum(len(agent.log("message")) for agent in world.agents)
    print(f"{len(world.events('hit'))} hits; {arrived} of {len(world.sent)} messages arrived; {outcomes}")
    assert arrived > 5
