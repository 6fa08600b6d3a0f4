"""The soak of a hub and its hosts. docs/dev/testing.md lists the variables that make it longer."""

import collections
import os
import time

import pytest

from tests.soak.hosts.faults import FAULTS
from tests.soak.hosts.verdicts import VERDICTS
from tests.soak.hosts.world import World

SEEDS = os.environ.get("SOAK_SEEDS", "1").split()
ROUNDS = int(os.environ.get("SOAK_ROUNDS", "1"))
HOSTS = [f"host{number}" for number in range(int(os.environ.get("SOAK_HOSTS", "1")))]
CHOSEN = os.environ.get("SOAK_FAULTS", "").split() or list(FAULTS)


@pytest.mark.timeout(600 * ROUNDS)
@pytest.mark.parametrize("seed", SEEDS)
def test_every_fault_of_a_link_amid_hits_messages_and_answers(product, far_host, seed):
    with World(product, {name: far_host(name, over_ssh=True) for name in HOSTS}, seed) as world:
        try:
            world.start()
            for round in range(ROUNDS):
                for name in world.random.sample(CHOSEN, len(CHOSEN)):
                    host = world.random.choice(world.hosts)
                    world.history.append((time.time(), f"--- {name} ({host.name})"))
                    FAULTS[name](world, host)
                    world.recover()
                    if round:  # so that faults also meet a link that has been up for a while
                        time.sleep(world.random.uniform(0, 4))
            world.history.append((time.time(), "--- finish"))
            world.finish()
        finally:
            notes = [(warning["time"], warning["message"]) for warning in world.events("warning")]
            notes += [
                (e["time"], f"{e['host']} is {e['state']}: {e['reason']}") for e in world.events("host")
            ]
            print(*(f"{at:.2f} {what}" for at, what in sorted(world.history + notes)), sep="\n")
        wrong = [finding for verdict in VERDICTS for finding in verdict(world)]
        print(*wrong[:40], sep="\n")
        assert not wrong
    messages = collections.Counter(delivery["status"] for delivery in world.statuses.values())
    answers = collections.Counter(answer.outcome for host in world.hosts for answer in host.answers)
    print(f"{len(world.stored_hits)} hits, {len(world.events('turn'))} turns; {messages=}; {answers=}")
    reasons = collections.Counter(
        each.reason for host in world.hosts for each in host.answers + host.messages
    )
    print(*(f"{count:5} {reason}" for reason, count in reasons.most_common() if reason), sep="\n")
