"""Real Claude Code behind a real sshd, and the real dashboard here. The mock's log is the judge."""

import pytest

from tests.support.dashboard import Dashboard
from tests.support.printer import Printer
from tests.support.waiting import wait_for

pytestmark = pytest.mark.agents

STEPS = "\n".join(f"- Step {number} is checked." for number in range(1, 61))
REPORT = f"The release is ready.\n\nDeployed v42 to staging.\n\n{STEPS}\n\nThat is all."


@pytest.mark.timeout(300)
def test_a_far_claude_code_is_answered_matched_and_written_to_from_here(product, far_host, start_agent):
    far, runs = far_host(over_ssh=True), product.sandbox / "runs"
    agent = start_agent("claude", tmux=far.tmux, scenarios={"release": [{"text": REPORT}]})
    pane, job = f"{agent.pane}@build", Printer(far.tmux)
    script = ["sh", "-c", f'echo "$HOME $*" >>{runs}', "-", "{0}", "{pane}"]
    product.configure(
        {"hosts": {"build": far.settings | {"timeout": 120}}},
        deployed={
            "pattern": r"Deployed (v\d+)",
            "in": ["prose", "output"],
            "action": "script",
            "command": script,
        },
    )
    far.fork_engine()
    watch = product.watch()
    dashboard = Dashboard(product)
    watch.wait_for_pane(pane, timeout=60, agent="claude", state="idle")

    agent.submit("scenario ask-single")
    dashboard.answer("(?s)claude:0.0@build.*Which database should the service use", "2")
    agent.wait_for_log("tool_result", "SQLite", 60)
    watch.wait("turn", pane=pane, timeout=60)
    wait_for(lambda: not dashboard.popup(), 60, dashboard.screen)
    product.request("seen", target=pane)
    watch.wait_for_pane(pane, timeout=60, state="idle", unseen=False)

    far.cut_link()
    watch.wait("host", state="down", timeout=60)
    sent = product.run("send", "claude@build", "scenario release")
    assert "held: build is down" in sent.stderr
    far.mend_link()
    wait_for(lambda: product.request("hosts")["hosts"][0]["state"] == "up", 60, watch.describe)
    watch.wait("delivery", id=sent.stdout.strip(), status="delivered", timeout=60)

    turn = watch.wait("turn", 2, pane=pane, timeout=60)
    assert (turn["reply"], turn["whole"]) == (REPORT, True)
    assert "Step 1 " not in agent.screen()
    watch.wait_for_pane(pane, timeout=60, state="idle", unseen=True)
    dashboard.sees(r"(?s)✓ 1 done.*claude@build +✓ done +The release is ready")

    # Scripts start in order, so a second run for the agent's line would start before this one's.
    job.print("Deployed v43\n")
    wait_for(lambda: runs.exists() and "v43" in runs.read_text(), 60, watch.describe)
    watch.fence(job)
    assert watch.texts("deployed") == ["Deployed v42", "Deployed v43"]
    product.run("stop")  # it waits for the scripts
    home = product.sandbox / "home"
    assert sorted(runs.read_text().splitlines()) == [f"{home} v42 {pane}", f"{home} v43 {job.pane}@build"]
    assert agent.log("user") == ["scenario ask-single", "scenario release"]
    assert len(agent.log("tool_result")) == len(watch.of("prompt")) == 1
