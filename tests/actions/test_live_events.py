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
    assert (len(watch.texts("waiting")), len(watch.texts("done"))) == (1, 1)
