"""Mixed messages to the real agents. MESSAGES=50 makes the run as long as the documented one."""

import os
import re

import pytest

from tests.support.agents import CLIS
from tests.support.waiting import wait_for
from tests.support.wrapped import wrap_command

pytestmark = pytest.mark.agents

MESSAGES = int(os.environ.get("MESSAGES", "8"))
SCENARIOS = {"brief": [{"pace": 0.25, "text": "Still going, one word after another. " * 5}]}
TEXTS = [
    "short",
    "first line\nsecond line\n\n  an indented fourth",
    "\n".join(f"line {number} of a long report, which the input box folds away" for number in range(88)),
    "naïve café ☕ 日本語のテキスト 🚀 ½ → done",
    "echo \"$HOME\" `id` $(touch never) 'a;' | tee #{pane_id} -R go;",
    "ends in a backslash \\",
    "word " * 1000 + "end",
    "see the folder @nowhere",
]


def over_tmux(start_agent, product, cli):
    """A transport starts the agent, and returns it with the target that reaches it."""
    agent = start_agent(cli, scenarios=SCENARIOS)
    return agent, agent.pane


def over_pty(start_agent, product, cli):
    return start_agent(cli, scenarios=SCENARIOS, under=wrap_command(product, "wrapped")), "wrapped"


TRANSPORTS = {"tmux": over_tmux, "pty": over_pty}


def received(agent):
    """Without the tags round a long paste, and the notes that an agent adds to a message."""
    return [re.sub(r"</?pasted_content[^>]*>", "", text).strip() for text in agent.log("user")]


@pytest.mark.timeout(120 + 12 * MESSAGES)
@pytest.mark.parametrize("transport", TRANSPORTS)
@pytest.mark.parametrize("cli", CLIS)
def test_each_message_arrives_once_intact_and_in_order(start_agent, product, queue, cli, transport):
    agent, target = TRANSPORTS[transport](start_agent, product, cli)
    watch = product.watch()
    pane = watch.wait("pane", agent=cli.removesuffix("-old"), timeout=60)["pane"]
    texts = [f"m{number:02d} {TEXTS[number % len(TEXTS)]}" for number in range(MESSAGES)]
    approvals = 0

    def send_all(some, **fields):
        return [queue.send(target, text, **fields) for text in some]

    def wait_until_delivered(ids):
        for id in ids:
            queue.wait(id, "delivered", timeout=90)

    for start in range(0, MESSAGES, 9):
        batch = texts[start : start + 9]
        # Three to an idle agent, three while it asks, and three while it works, the first of them at once.
        wait_until_delivered(send_all(batch[:3]))
        if batch[3:]:
            queue.send(target, "scenario shell")
            prompt = watch.wait("prompt", count=approvals + 1, timeout=60)
            ids = send_all(batch[3:6])
            queue.wait(ids[0], "held", "asking for permission")
            assert len(agent.log("tool_result")) == approvals
            product.request("answer", target=target, id=prompt["id"], choices=["1"])
            approvals += 1
            wait_until_delivered(ids)
        if batch[6:]:
            wait_until_delivered(send_all(["scenario brief"]))
            watch.wait_for_pane(pane, state="working")
            wait_until_delivered(send_all(batch[6:7], when="now") + send_all(batch[7:]))

    def ours():
        return [text for text in received(agent) if re.search(r"\bm\d\d ", text)]

    wait_for(lambda: any(texts[-1][:4] in text for text in ours()), 60, agent.screen)
    assert ours() == texts
    assert len(agent.log("tool_result")) == approvals
    assert not agent.log("reply_aborted")
    assert not (agent.project / "never").exists()
