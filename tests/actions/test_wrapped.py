"""Events, the pause and the portal reach an agent that runs outside tmux."""

from tests.actions.portal_client import TOKEN, Listener, free_port, post
from tests.support.wrapped import Wrapped
from tests.wrap.conftest import Script


def test_a_wrapped_agent(product, sandbox, request):
    port, agent = free_port(), Script(sandbox / "api")
    product.configure(
        {"portal": {"port": port, "token": TOKEN}},
        fix={"pattern": r"FAILED (\w+)", "action": "send_keys", "keys": "mend {0}"},
        died={"event": "died", "action": "broadcast"},
    )
    wrapped = Wrapped(product, "api", agent.program, (), True)
    request.addfinalizer(wrapped.clean_up)
    wrapped.wait_for_output("for shortcuts")
    watch = product.watch()
    watch.wait("pane", label="api", state="idle")
    client = Listener(port, "api")
    assert "for shortcuts" in client.messages[0]["data"]

    for mode, word in (("paused", "one"), ("on", "two")):
        product.request("typing", mode=mode)
        agent.order(f"say FAILED {word}")
        watch.wait("keystroke", keys=f"mend {word}")
    watch.wait("delivery", status="delivered")
    product.request("typing", mode="paused")
    agent.order("asking")
    answer = {"answer": "No", "id": client.wait("permission_request")["id"]}
    assert post(port, "/api/answer/api", answer)[1] == {"success": True}
    assert (agent.log("message"), agent.log("answer")) == (["mend two"], ["2"])
    agent.order("exit")
    assert client.wait("custom")["data"] == "api has died"
