"""Plans that the real agents print, and their own approval dialogs."""

import pytest

from tests.support.agents import CLIS
from tests.support.waiting import wait_for

pytestmark = pytest.mark.agents

STEPS = ["Read app.py", "Write test_app.py", "Run the tests"]
LIST = "".join(f"{number}. {step}\n" for number, step in enumerate(STEPS, 1))
LONG_STEPS = [f"Update module {number}" for number in range(1, 46)]
LONG_LIST = "".join(f"{number}. {step}\n" for number, step in enumerate(LONG_STEPS, 1))
SCENARIOS = {
    "summary": [{"pace": 0.05, "text": f"Here is what I did:\n\n{LIST}\nFENCE-1."}],
    "propose": [{"pace": 0.05, "text": f"I have looked.\n\n## Plan\n\n{LIST}\nShall I proceed?"}],
    "tall": [{"pace": 0.05, "chunk": 30, "text": f"## Plan\n\n{LONG_LIST}"}],
    "codex": [{"text": f"Looked.\n\n<proposed_plan>\n# Add a test\n\n{LIST}</proposed_plan>"}],
    "gemini": [
        {"plan": f"# Add a test\n\n{LIST}"},
        {"call": "exit_plan_mode", "args": {"plan_filename": "plan.md"}},
    ],
}


@pytest.mark.parametrize("cli", CLIS)
def test_a_printed_plan_is_offered_and_executed(start_agent, product, tmux, cli):
    agent = start_agent(cli, scenarios=SCENARIOS)
    watch = product.watch()
    product.run("send", agent.pane, "scenario summary", "--wait")
    watch.wait("hit", text="FENCE-1.")
    watch.wait_for_pane(agent.pane, state="idle")
    product.run("send", agent.pane, "scenario propose", "--wait")
    plan = watch.wait("plan", timeout=60)
    assert (plan["title"], plan["steps"]) == ("Plan", STEPS)
    assert plan["text"].startswith("I have looked.")
    product.request("decide_plan", plan=plan["id"], decision="execute")
    agent.wait_for_log("user", "Go ahead with the plan")

    product.run("send", agent.pane, "scenario tall", "--wait")
    tall = watch.wait("plan", 2, timeout=60)
    assert tall["steps"] == LONG_STEPS
    if cli in ("claude", "codex"):  # paging back to read it leaves it on offer
        wait_for(lambda: tmux.keys(agent.pane, "PPage") or "scenario summary" in agent.screen())
        wait_for(lambda: tmux.keys(agent.pane, "NPage") or "bottom" not in agent.screen())
        assert product.watch().of("plan") == [tall]
    tmux.keys(agent.pane, "/cle")
    tmux.wait_for_screen(agent.pane, r"(?i)clear +\S.*(conversation|session|chat)")
    product.run("panes")
    tmux.keys(agent.pane, "Enter")
    watch.wait("plan_closed", id=tall["id"])
    assert not watch.of("prompt")


@pytest.mark.parametrize("width", [120, 60])
def test_codex_asks_about_its_plan(start_agent, product, tmux, width):
    agent = start_agent("codex", scenarios=SCENARIOS, size=(width, 40))
    watch = product.watch()
    tmux.keys(agent.pane, "BTab")
    tmux.wait_for_screen(agent.pane, "Plan mode")
    agent.submit("scenario codex")
    prompt = watch.wait("prompt", kind="plan", timeout=60)
    assert (prompt["question"], prompt["detail"]) == (
        "Implement this plan?",
        f"# Add a test\n\n{LIST.strip()}",
    )
    assert [option["label"] for option in prompt["options"]] == [
        "Yes, implement this plan",
        "Yes, clear context and implement",
        "No, stay in Plan mode",
    ]
    product.run("answer", agent.pane, "Yes, implement")
    agent.wait_for_log("user", "(?i)implement the plan")


@pytest.mark.parametrize(
    ("answer", "result"), [(["Yes, manually"], "(?i)plan approved"), (["--text", "Add docs"], "Add docs")]
)
def test_gemini_asks_about_its_plan(start_agent, product, answer, result):
    agent = start_agent("gemini", scenarios=SCENARIOS, args=["--approval-mode", "plan"])
    watch = product.watch()
    agent.submit("scenario gemini")
    prompt = watch.wait("prompt", kind="plan", timeout=60)
    assert prompt["question"] == "Ready to start implementation?"
    assert all(step in prompt["detail"] for step in STEPS)
    assert [option["free_text"] for option in prompt["options"]] == [False, False, True]
    product.run("answer", agent.pane, *answer)
    agent.wait_for_log("tool_result", result)
