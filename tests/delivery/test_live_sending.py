"""What each real agent makes of an interrupt, a command and a draft."""

import pytest

from tests.delivery.test_live_mixed import received
from tests.support.agents import CLIS

pytestmark = pytest.mark.agents


@pytest.mark.parametrize("cli", CLIS)
def test_interrupts_commands_and_drafts(start_agent, product, queue, cli):
    agent = start_agent(cli)
    watch = product.watch()
    prompt = "scenario working\nwith a second line"
    queue.wait(queue.send(agent.pane, prompt), "delivered")
    agent.wait_for_log("user", "scenario working")
    watch.wait_for_pane(agent.pane, state="working")
    delivery = queue.wait(queue.send(agent.pane, "change of plan", when="interrupt"), "delivered")
    assert "scenario" not in agent.wait_for_log("user", "change of plan", timeout=15)
    if cli.startswith("claude"):
        assert prompt in delivery["reason"]
        assert product.request("composer")["history"] == [prompt]

    for text in ("/tmp/report.txt is the path", "look at @app.py"):
        queue.wait(queue.send(agent.pane, text), "delivered")
        agent.wait_for_log("user", text)

    command = queue.send(agent.pane, "!touch ran")
    assert queue.wait(command, "held", "as a command")["forceable"]
    product.request("cancel", id=command)

    agent.type("half a thought")
    held = queue.send(agent.pane, "after the draft")
    queue.wait(held, "held", "draft")
    agent.tmux.keys(agent.pane, "C-u")
    queue.wait(held, "delivered")
    agent.wait_for_log("user", "after the draft")
    assert received(agent)[-1] == "after the draft"

    queue.wait(queue.send(agent.pane, "/clear", force=True), "delivered")
    assert not (agent.project / "ran").exists()
    assert not any("/clear" in text for text in received(agent))


def test_a_folded_message_is_delivered_and_a_bare_quit_is_held(start_agent, product, queue):
    agent = start_agent("claude")
    product.watch()
    queue.wait(queue.send(agent.pane, "a line of a report\n" * 80 + "its end"), "delivered")
    agent.wait_for_log("user", "its end")
    assert queue.wait(queue.send(agent.pane, "quit"), "held", "as a command")["forceable"]


@pytest.mark.parametrize("cli", CLIS)
def test_a_trigger_approves_the_command_that_it_matched(start_agent, product, queue, cli):
    agent = start_agent(cli)
    command = r"touch marker\.txt && python3 -c 'print\(6\*7\)'"
    product.configure(approve={"pattern": command, "action": "send_keys", "keys": "1\n"})
    watch = product.watch()
    queue.send(agent.pane, "scenario shell")
    agent.wait_for_log("tool_result", "42")
    watch.wait("delivery", source="trigger:approve", status="delivered")
    queue.wait(queue.send(agent.pane, "that is all"), "delivered")
    agent.wait_for_log("user", "that is all")
    assert received(agent) == ["scenario shell", "that is all"]
