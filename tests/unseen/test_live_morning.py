"""The real dashboard beside three real agents in one session, used by keys alone."""

import subprocess

import pytest

from tests.support.dashboard import Dashboard
from tests.support.waiting import wait_for

pytestmark = pytest.mark.agents

STEPS = "\n".join(f"- Step {number} is checked." for number in range(1, 61))
WORK = [
    {"read": "app.py"},
    {"edit": "app.py", "old": '"Hello " + name', "new": 'f"Welcome, {name}"'},
    {"text": f"The greeting is **friendlier** now.\n\n{STEPS}\n\nShall I add a test?"},
]


def test_it_finds_who_finished_meanwhile_reviews_the_work_and_follows_up(product, tmux, start_agent):
    dashboard = Dashboard(product)
    accepts_edits = ("--permission-mode", "acceptEdits")
    agents = {
        "auth": start_agent("codex", session="work", wait=False),
        "billing": start_agent("claude", args=accepts_edits, scenarios={"greeting": WORK}, wait=False),
        "docs": start_agent("gemini", wait=False),
    }
    for index, (name, agent) in enumerate(agents.items()):
        agent.wait_until_ready()
        if index:
            tmux("move-window", "-d", "-s", agent.pane, "-t", f"work:{index}")
        tmux("rename-window", "-t", agent.pane, name)
    billing = agents["billing"]
    git = ["git", "-C", billing.project, "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for arguments in (["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *arguments], check=True)
    dashboard.sees(r"(?s)○ auth .*○ billing .*○ docs ")
    dashboard.press("q")
    dashboard.sees("keeps watching")
    dashboard.press("Enter")
    wait_for(lambda: "dashboard" not in tmux("list-sessions"))

    billing.submit("scenario greeting")
    wait_for(lambda: product.run("status").stdout == "✓ 1 done · 3 panes\n", 60, billing.screen)
    product.run("stop")

    dashboard = Dashboard(product)
    dashboard.sees(r"(?s)✓ 1 done.*▌○ auth .*✓ billing .*○ docs ")
    dashboard.sees(r"billing +✓ done +The greeting is friendlier now")
    dashboard.press("n")
    dashboard.sees("▌○ billing ")
    assert "1 done" not in dashboard.screen()

    assert "Step 1 " not in billing.screen()
    dashboard.press("r")
    dashboard.sees(r"(?s)replied.*The greeting is friendlier now\..*Step 1 is.*1 file")
    dashboard.press("End")
    dashboard.sees(r"(?s)replied.*Step 60 is checked.*Shall I add a test\?.*1 file")
    dashboard.press("d")
    dashboard.sees(r'(?s)app\.py.*- +return "Hello " \+ name.*\+ +return f"Welcome, \{name\}"')
    dashboard.press("i")
    dashboard.sees("enter send")
    tmux.type_line(dashboard.pane, "Yes, add one")
    billing.wait_for_log("user", "^Yes, add one$")
    dashboard.sees(r"billing +✓ done +Noted\.")
    assert [len(agent.log("user")) for agent in agents.values()] == [0, 2, 0]
