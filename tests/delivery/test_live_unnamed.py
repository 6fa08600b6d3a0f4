"""Messages to real agents that have no profile, in a narrow pane."""

import pytest

pytestmark = [pytest.mark.agents, pytest.mark.full_matrix]

# Crush's box shows only the end of this, and Cline folds it.
TALL = "\n".join(f"line {number} of a tall message, which is wider than the pane" for number in range(8))


@pytest.mark.parametrize("cli", ["crush", "cline"])
def test_a_tall_message_arrives_once_and_a_draft_holds_the_next(cli, start_agent, product, queue):
    agent = start_agent(cli, size=(48, 24))
    product.watch().wait_for_pane(agent.pane, agent=None, state="idle")
    queue.wait(queue.send(agent.pane, TALL), "delivered")
    product.run("wait", agent.pane, "--timeout", "30")

    agent.type("my own words")
    held = queue.send(agent.pane, "after the draft")
    queue.wait(held, "held", "has a draft")
    agent.press_until("Enter", lambda: len(agent.log("user")) > 1)
    queue.wait(held, "delivered")
    agent.wait_for_log("user", "after the draft")
    # A terminal pastes a line break as a carriage return, which Cline keeps in a folded paste.
    received = [text.strip().replace("\r", "\n") for text in agent.log("user")]
    assert received == [TALL, "my own words", "after the draft"]
