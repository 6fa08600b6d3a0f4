"""Triggers allow the commands that they name on the real agents, and no others."""

import pytest

from tests.delivery.queueing import Queue
from tests.support.agents import CLIS

pytestmark = [pytest.mark.agents, pytest.mark.every_agent, pytest.mark.parametrize("cli", CLIS)]

COMMENT = "touch y # " + "a comment that nearly fills the row " * 3
SCENARIOS = {
    "named": [{"shell": "npm test", "why": "Run the tests"}, {"text": "Tested."}],
    "second-line": [{"shell": "npm test\ntouch x", "why": "Run the tests"}],
    "described": [{"shell": "touch x", "why": "npm test"}],
    "comment": [{"shell": f"{COMMENT}\ntouch x", "why": "Look"}],
    "escape": [{"shell": "npm test \x1b]0;;touch x;\x07", "why": "Run the tests"}],
    "contract": [{"shell": "touch allowed", "why": "Mark it"}, {"text": "Marked."}],
    "prose": [{"text": "I ran this:\n\nnpm test\n\nShall I also delete the old migrations?"}],
    "closing": [{"text": "That is done. Shall I go on?"}],
}
BLOCKED = {"event": "blocked", "prompts": ["permission"], "action": "answer"}


def test_only_what_a_trigger_names_is_approved(product, start_agent, cli):
    product.configure(
        approve_tests={"pattern": r"^\s*npm test$", "action": "send_keys", "keys": "Yes"},
        approve_marks=BLOCKED | {"if_command": "touch (allowed|y .*)", "choice": "allow"},
        decline=BLOCKED | {"after": 2, "choice": "deny", "enabled": False},
        arm={"pattern": r"^Marked\.$", "action": "enable", "trigger": "decline"},
        go_on={"pattern": r"Shall I go on\?", "action": "send_keys", "keys": "yes"},
    )
    agent = start_agent(cli, scenarios=SCENARIOS)
    watch, queue = product.watch(), Queue(product)

    def play(scenario):
        queue.wait(queue.send(agent.pane, f"scenario {scenario}"), "delivered")

    def keys(trigger):
        return [(key["keys"], key["cause"]) for key in watch.of("keystroke", source=f"trigger:{trigger}")]

    play("named")
    agent.wait_for_log("tool_result", "npm")
    play("contract")
    watch.wait("hit", trigger="arm")
    assert (agent.project / "allowed").exists()
    assert (keys("approve_tests"), keys("approve_marks")) == ([("1", "npm test")], [("1", "touch allowed")])

    for count, scenario in enumerate(("second-line", "described", "comment"), 1):
        play(scenario)
        watch.wait("delivery", count, source="trigger:decline", status="delivered")
    *_, second_line, described, comment = watch.of("prompt")
    assert [each["command"] for each in (second_line, described, comment)] == [
        "npm test\ntouch x",
        "touch x",
        f"{COMMENT}\ntouch x",  # the screen alone could take its line break for a wrap
    ]
    assert comment["command_as_drawn"].endswith("\ntouch x")

    play("prose")
    watch.wait_for_warning("Yes is a bare answer")
    play("closing")
    agent.wait_for_log("user", r"\Ayes\Z")
    if cli == "gemini":
        play("escape")
        watch.wait_for_warning("Gemini CLI hides a part")
        watch.wait("delivery", 4, source="trigger:decline", status="delivered")
    assert "Yes" not in agent.log("user")
    assert not any((agent.project / name).exists() for name in "xy")
    assert (len(keys("approve_tests")), len(keys("approve_marks"))) == (1, 1)
