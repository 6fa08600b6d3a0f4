"""What a user writes in the real dashboard reaches each real agent once, and each traceback fires once."""

import json
import re
import time

import pytest

from agentwire_tui.agents.terminal import NEW_DIALOG_SECONDS
from tests.support.agents import CLIS
from tests.support.dashboard import Dashboard
from tests.support.waiting import wait_for

pytestmark = pytest.mark.agents

TRACEBACK = r"Traceback .*\n(?: .*\n)+(?P<error>\w+Error.*)"
CRASH = 'for n in 1 1 2; do python3 -c "raise ValueError($n)"; done; true'
SCENARIOS = {"crash": [{"shell": CRASH, "why": "Run it three times"}, {"text": "It has crashed each time."}]}


@pytest.mark.parametrize("cli", CLIS)
def test_a_denial_with_a_text_a_slash_command_typed_keys_and_blocks(cli, product, start_agent):
    product.configure(crash={"pattern": TRACEBACK, "mode": "block", "in": ["output"], "action": "log"})
    agent, watch = start_agent(cli, scenarios=SCENARIOS), product.watch()
    ui = Dashboard(product)

    agent.submit("scenario shell")
    watch.wait("prompt")
    product.request("send", target=agent.pane, text="queued before")
    digit = wait_for(lambda: re.search(r"(\d)  No, (and tell|suggest)", ui.popup()), 60, ui.screen)[1]
    ui.press(digit)
    ui.sees("What should it do instead")
    ui.press("leave the marker alone", "Enter")
    watch.wait("delivery", text="queued before", status="delivered", timeout=60)
    agent.wait_for_log("user", "queued before")
    said = re.findall("leave the marker alone|queued before", " ".join(agent.log("user")))
    assert said == ["leave the marker alone", "queued before"]
    assert not (agent.project / "marker.txt").exists()

    wait_for(lambda: "╭─ ◆" not in ui.screen() and watch.pane(agent.pane)["state"] == "idle")
    ui.press("I", "scenario crashX", "BSpace")
    ui.sees(r"(?s)Every key goes to.*scenario crash\s")
    ui.press("Enter")
    watch.wait("prompt", 2, timeout=60)
    ui.sees(r"(?s)Every key goes to.*1\. (Yes|Allow)")
    wait_for(
        lambda: time.time() > watch.of("prompt")[-1]["time"] + NEW_DIALOG_SECONDS
    )  # it drops earlier keys
    ui.press("1", "C-]")
    watch.wait("turn", timeout=60, reply="It has crashed each time.")
    errors = ["ValueError: 1", "ValueError: 1", "ValueError: 2"]
    assert sorted(hit["named"]["error"] for hit in watch.of("hit", trigger="crash")) == errors
    in_lab = product.run("test", TRACEBACK, "--block", "--pane", agent.pane, "--json").stdout.splitlines()
    assert sorted(json.loads(line)["named"]["error"] for line in in_lab) == errors

    held = product.request("send", target=agent.pane, text="/clear")["delivery"]["id"]
    watch.wait("delivery", id=held, status="held", forceable=True)
    product.request("cancel", id=held)
    ui.press("i", "/clear", "Enter")
    watch.wait("delivery", text="/clear", status="delivered", timeout=60)
    wait_for(lambda: "It has crashed" not in agent.screen(), describe=agent.screen)
    assert len(watch.of("hit", trigger="crash")) == 3
