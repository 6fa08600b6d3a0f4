"""A plan that an agent prints, with its three buttons."""

import pytest

from tests.chat.chatting import only_slack, only_telegram

NEXT_ROW = "\x1b[K\x1bE"


@pytest.fixture
def plan(desk, service, agent):
    desk.start(chat={"plans": "always"})
    agent.order(NEXT_ROW.join(["say Here is my plan:", "", "  1. Read the test", "  2. Fix the parser"]))
    message = service.wait("2. Fix the parser")
    assert (message.bold, list(message.buttons)) == (["api:0.0 has a plan"], ["Execute", "Modify", "Cancel"])
    return message


@only_telegram
def test_a_plan_outlasts_a_restart_and_is_executed_once(desk, service, agent, plan):
    old_button = plan.data("Execute")
    desk.stop()
    desk.resume()
    service.until(lambda: plan.data("Execute") != old_button)
    button = plan.data("Execute")
    service.press(plan, button)
    assert service.wait("✓ Accepted") is plan
    service.press(plan, button)
    service.wait("out of date")
    assert service.until(lambda: agent.log("message")) == ["Go ahead with the plan."]


@only_slack
def test_modify_takes_the_next_message(service, agent, plan):
    service.press(plan, plan.data("Modify"))
    service.say("skip the test")
    assert service.until(lambda: agent.log("message"))[0].endswith("\n\nskip the test")
    service.until(lambda: not any(message.buttons for message in service.messages))


@only_slack
def test_cancel_tells_the_agent(service, agent, plan):
    service.press(plan, plan.data("Cancel"))
    assert service.until(lambda: agent.log("message"))[0].startswith("Do not carry out that plan")
    service.wait("✓ Cancelled")
