"""A real agent's approval, through the portal and through triggers on events."""

import pytest

from tests.actions.portal_client import TOKEN, Listener, free_port, post
from tests.support.agents import CLIS

pytestmark = [pytest.mark.agents, pytest.mark.parametrize("cli", CLIS)]

SCENARIOS = {
    "mark": [{"shell": "touch marked; echo made-it", "why": "Mark it"}, {"text": "The mark is made."}]
}


def test_an_approval_is_reported_answered_from_the_portal_and_the_turn_finishes(product, start_agent, cli):
    port = free_port()
    product.configure(
        {"portal": {"port": port, "token": TOKEN}},
        waiting={"event": "blocked", "after": 2, "action": "broadcast", "type": "waiting"},
        done={"event": "finished", "action": "broadcast", "type": "done", "data": "{summary}"},
    )
    agent = start_agent(cli, scenarios=SCENARIOS)
    watch, client = product.watch(), Listener(port, cli)
    agent.submit("scenario mark")
    request = client.wait("permission_request")
    assert "touch marked" in request["tool_input"]["detail"]
    assert client.wait("waiting")["data"] == f"{cli}:0.0 has waited 2 seconds"
    assert "needs the `id`" in post(port, f"/api/answer/{cli}", {"answer": "1"})[1]["error"]
    assert not agent.log("tool_result")
    assert post(port, f"/api/answer/{cli}", {"answer": 1, "id": request["id"]})[1] == {"success": True}
    agent.wait_for_log("tool_result", "made-it")
    assert client.wait("permission_resolved")["id"] == request["id"]
    assert "The mark is made" in client.wait("done")["data"]
    watch.wait("hit", trigger="done")
    assert (len(watch.texts("waiting")), len(watch.texts("done"))) == (1, 1)


def test_a_timer_prompts_an_agent_and_an_event_declines_its_approval(product, start_agent, cli):
    nudge = {"every": 1, "sessions": cli, "action": ["send_keys", "disable"], "trigger": "nudge"}
    decline = {"event": "blocked", "after": 1, "prompts": "permission", "action": "send_keys", "keys": "No"}
    product.configure(nudge=nudge | {"keys": "scenario mark"}, decline=decline)
    agent = start_agent(cli, scenarios=SCENARIOS)
    watch = product.watch()
    watch.wait("delivery", timeout=60, text="No", status="delivered")
    watch.wait("prompt_closed")
    assert (len(watch.texts("nudge")), len(watch.texts("decline"))) == (1, 1)
    assert "made-it" not in str(agent.log("tool_result"))
