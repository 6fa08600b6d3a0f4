"""The real agents under the wrapper, driven through its socket."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.delivery.test_live_mixed import TEXTS, received
from tests.support.waiting import wait_for
from tests.support.wrapped import RelayClient, objects_in, socket_of, wrap_command

pytestmark = pytest.mark.agents

LONG = " ".join(f"word{number}" for number in range(40))
REPLY = (
    f"Sending now.\n\n->relay:db {LONG}\n\n->relay:web <<<\nfirst\n\nsecond\n>>>\n\n"
    "Done.\n\n->relay:db <<<\nlast\n>>>"
)


def node():
    return shutil.which("node") or Path(os.environ.get("AGENTS", ".agents"), "bin/node")


@pytest.mark.parametrize("cli", ["claude", "codex", "gemini"])
def test_messages_go_in_and_relay_commands_come_out_once(start_agent, product, tmux, sandbox, cli):
    errors = sandbox / "errors"
    keeping_errors = ["/bin/sh", "-c", f'exec "$@" 2> {errors}', "sh"]
    under = [*keeping_errors, *wrap_command(product, "api", "--json-output")]
    agent = start_agent(cli, under=under, scenarios={"relay": [{"pace": 0.03, "text": REPLY}]})
    path = socket_of(product, "api")

    script = [node(), Path(__file__).with_name("client.js"), path, "hello from Node"]
    printed = subprocess.check_output(script, text=True, timeout=90)
    assert printed.split("\n") == ["queued", "injecting", "delivered", ""]
    agent.wait_for_log("user", r"^Relay message from node \[node-00\]: hello from Node")

    client = RelayClient(path)
    wait_for(lambda: agent.log("reply_done") and client.ask("status")["agent_idle"], 60, agent.screen)
    agent.submit("scenario relay")
    wait_for(lambda: len(objects_in(errors)) >= 3, 60, lambda: errors.read_text() + agent.screen())
    wait_for(lambda: "Done." in agent.screen() and client.ask("status")["agent_idle"], 60, agent.screen)
    tmux.resize(agent.pane, 100, 35)

    agent.submit("scenario shell")
    tmux.wait_for_screen(agent.pane, r"1\. (Yes|Allow)", 60)
    bodies = [*TEXTS[1:3], "->relay:db <<<an echo>>>"]
    for id, body in enumerate(bodies):
        client.inject(str(id), body)
    wait_for(lambda: "asking for permission" in errors.read_text(), 60, agent.screen)
    assert not agent.log("tool_result")
    product.run("answer", "api", "1")
    assert [client.outcome(str(id), 90).get("error") for id in range(3)] == [None] * 3
    agent.wait_for_log("user", "an echo")
    assert [text for text in received(agent) if "from lead" in text] == [
        f"Relay message from lead [{id}]: {body}" for id, body in enumerate(bodies)
    ]
    commands = [(command["to"], command["body"]) for command in objects_in(errors)]
    assert commands == [("db", LONG), ("web", "first\n\nsecond"), ("db", "last")]
    client.socket.close()
