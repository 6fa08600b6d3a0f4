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
    wait_for(
        lambda: len(objects_in(errors)) >= 3,
        60,
        lambda: errors.read_text() + agent.screen(),
    )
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
    assert sorted(commands) == [("db", "last"), ("db", LONG), ("web", "first\n\nsecond")]
    client.socket.close()


@pytest.mark.parametrize("cli", ["claude", "codex", "gemini"])
def test_with_no_terminal_as_a_daemon_starts_it(start_agent, product, queue, sandbox, cli):
    product.configure(tui={"ignore": {"sessions": [cli]}}, missing="cannot find module \\w+")
    flags = ("--rows", "40", "--cols", "120", "--log-file", sandbox / "output")
    detached = ["/bin/sh", "-c", 'exec "$@" < /dev/null > /dev/null', "sh"]
    agent = start_agent(cli, under=[*detached, *wrap_command(product, "api", *flags)], wait=False)
    client, watch = RelayClient(socket_of(product, "api")), product.watch()
    client.inject("1", "sent while it starts")
    id = "1"
    if "did not show" in client.outcome(id, 120).get("error", ""):
        # On a slow machine an agent can discard what is typed just after it has drawn its box.
        client.inject(id := "2", "sent while it starts")
    assert client.outcome(id).get("error") is None

    pane = watch.wait("pane", wrap="api", agent=cli)["pane"]
    queue.wait(queue.send("api", "scenario stream"), "delivered")
    queue.send("api", "scenario shell")
    product.run("answer", "api", "1", "--id", watch.wait("prompt", pane=pane, timeout=90)["id"])
    agent.wait_for_log("tool_result", "42")
    assert [text for text in received(agent) if "from lead" in text] == [
        f"Relay message from lead [{id}]: sent while it starts"
    ]
    assert watch.texts("missing") == ["cannot find module widget"]
    client.socket.close()
