"""Scripts that give tasks to the real agents."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.scripting.processes import PIPES, ended, waiting

pytestmark = pytest.mark.agents

GUIDE = Path(__file__).parents[2] / "docs/guide/scripting.md"


def report(subject):
    """Several screens of Markdown."""
    return "\n\n".join(f"**Finding {number}** in `{subject}` is harmless." for number in range(60))


def test_the_guides_scripts_collect_the_whole_replies_of_three_agents(product, start_agent, sandbox):
    clis, tasks = {"auth": "claude", "billing": "codex", "docs": "gemini"}, ("audit", "again")
    agents = [
        start_agent(
            cli,
            session=name,
            scenarios={task: [{"chunk": 1000, "text": report(f"{task} {name}")}] for task in tasks},
            wait=False,
        )
        for name, cli in clis.items()
    ]
    for agent in agents:
        agent.wait_until_ready()
    command = sandbox / "agentwire-tui"
    command.write_text(f'#!/bin/sh\nexec {product.shell_command} "$@"\n')
    command.chmod(0o755)
    environment = os.environ | {"PATH": f"{sandbox}:{os.environ['PATH']}"}
    scripts = re.findall(r"(?s)```sh\n(.*?)```", GUIDE.read_text())[:2]
    for script, task in zip(scripts, tasks, strict=True):
        assert len(script.splitlines()) < 10
        arguments = ["sh", "-c", script, "sh", f"scenario {task}"]
        done = subprocess.run(arguments, cwd=sandbox, env=environment, timeout=120, **PIPES)
        assert done.returncode == 0, done.stderr
        for name in clis:
            assert (sandbox / f"{name}.md").read_text() == report(f"{task} {name}") + "\n", done.stderr
    assert [agent.log("user") for agent in agents] == [["scenario audit", "scenario again"]] * 3


@pytest.mark.parametrize(("cli", "has_files"), [("codex", True), ("claude", False)])
def test_ask_gets_the_reply_of_its_own_turn(product, start_agent, sandbox, cli, has_files):
    def ask(text, says):
        return waiting(product, "ask", agent.pane, text, says=says)

    scenarios = {name: [{"text": f"The {name} reply."}] for name in ("first", "second", "third")}
    scenarios["pause"] = [{"wait": 4, "text": "The **pause** reply."}]
    agent = start_agent(cli, scenarios=scenarios)
    product.configure({"session_files": has_files})
    watch = product.watch()

    # The agent is busy, and messages are queued before and behind ours.
    asking = ask("scenario shell", says="has opened a prompt")
    assert "has opened a prompt" in product.run("wait", agent.pane, status=1).stderr
    product.request("send", target=agent.pane, text="scenario first")
    second = ask("scenario second", says="waits for the messages before it")
    product.request("send", target=agent.pane, text="scenario third", from_pane=agent.pane)
    product.run("answer", agent.pane, "allow")
    assert ended(asking).startswith("Done.\n")
    assert ended(second).startswith("The second reply.\n")
    product.run("wait", agent.pane)
    assert product.run("read", agent.pane, "--reply").stdout == "The third reply.\n"
    assert re.search(rf"agent:{cli}:0.0 +{cli} +delivered.*scenario third", product.run("queue").stdout)

    # Another sender's turn takes the place of ours.
    interrupted = ask("scenario working", says="the reply")
    watch.wait("delivery", text="scenario working", status="delivered")
    product.run("send", agent.pane, "scenario first", "--interrupt")
    assert "first reply" not in ended(interrupted, status=1)
    watch.wait("turn", count=2, prompt="scenario first")
    if has_files:
        # A message that is typed in mid-turn gets a turn of its own, with no rest between the two.
        overtaken = ask("scenario pause", says="the reply")
        watch.wait("delivery", text="scenario pause", status="delivered")
        product.request("send", target=agent.pane, text="scenario second", when="now")
        assert ended(overtaken).startswith("The **pause** reply.\n")
        assert watch.wait("turn", count=2, prompt="scenario second")["whole"]
