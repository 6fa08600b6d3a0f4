"""The rig itself: `start_agent` can start each CLI and give it messages, with no help from the product."""

import pytest

from tests.rig.clis import CLIS

pytestmark = [pytest.mark.agents, pytest.mark.full_matrix]


@pytest.mark.parametrize("cli", CLIS)
def test_each_submitted_message_reaches_the_model_once(cli, start_agent):
    agent = start_agent(cli)
    messages = ["the first of two\nhas two lines", "the second of two"]
    for count, message in enumerate(messages, 1):
        agent.submit(message)
        agent.tmux.wait_for_screen(agent.pane, f"(?s)(Noted.*){{{count}}}", 60)
        agent.wait_until_ready()
    assert [text for text in agent.log("user") if "of two" in text] == messages
