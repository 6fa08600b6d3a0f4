"""Stream rules on the real agents."""

import pytest

from tests.rules.rules import BODY, NO_SLEEP, outcomes, switch_on, wait_for_rule, write_rule
from tests.support.agents import CLIS
from tests.support.waiting import wait_for
from tests.support.wrapped import wrap_command

pytestmark = pytest.mark.agents

REST = "".join(f"\n\nPart {number} of a long answer." for number in range(120))
REQUEST = "Do not use time.sleep(2) in scenario offend"
SCENARIOS = {
    "offend": [{"pace": 0.15, "chunk": 20, "text": f"Looking.\n\nI will call time.sleep(5) here.{REST}"}],
    "write": [{"text": "Writing it.", "write": "src/wait.py", "content": "import time\ntime.sleep(5)\n"}],
    "run": [{"shell": "touch forbidden.txt", "why": "Make a file"}],
    "think": [{"pace": 0.3, "think": ["**Use a global**\n\nUse a global\n\n"], "text": f"So.{REST}"}],
    "ample": [{"pace": 0.02, "chunk": 40, "text": f"First time.sleep(5).{REST[:900]}\n\nFENCE-2."}],
    "slow": [{"pace": 0.1, "chunk": 40, "text": f"{REST[:2000].replace('Part', 'Bit')}\n\nFENCE-3."}],
    "fence": [{"pace": 0.1, "text": "That is all.\n\nFENCE-1."}],
}


def corrections(agent):
    return [text for text in agent.log("user") if "<system-interrupt" in text]


def steer(product, agent, settings=True, **rule):
    write_rule(agent.project, **rule)
    product.configure({"ttsr": settings})
    watch = product.watch()
    wait_for_rule(product, agent.pane, rule.get("name", "no-sleep"))
    return watch


def finish(product, watch, target):
    product.run("send", target, "scenario fence")
    watch.wait("hit", text="FENCE-1.", timeout=60)


@pytest.mark.parametrize("cli", CLIS)
def test_a_reply_is_aborted_and_corrected_once(start_agent, product, tmux, cli):
    agent = start_agent(cli, scenarios=SCENARIOS)
    watch = steer(product, agent, {"enabled": True, "repeatMode": "after-gap", "repeatGap": 1})
    agent.submit(REQUEST)
    event = watch.wait("intervention", timeout=60)
    assert (event["outcome"], event["source"], event["text"]) == ("interrupted", "text", "time.sleep(")
    assert "time.sleep(5)" in event["line"]
    assert BODY in agent.wait_for_log("user", '<system-interrupt reason="rule_violation" rule="no-sleep"')
    wait_for(lambda: agent.log("reply_aborted") and agent.log("reply_done"))

    context = (agent.state / "last-request.json").read_text()
    assert REQUEST in context
    assert ("time.sleep(5)" in context) == cli.startswith("claude")

    watch.wait_for_pane(agent.pane, state="idle")
    tmux.resize(agent.pane, 70, 30)
    finish(product, watch, agent.pane)
    assert outcomes(watch) == ["interrupted"]
    assert len(corrections(agent)) == len(agent.log("reply_aborted")) == 1


def test_a_cloned_repository_types_nothing_until_it_is_trusted(start_agent, product):
    agent = start_agent("claude", scenarios=SCENARIOS)
    write_rule(agent.project)
    switch_on(agent.project)
    watch = product.watch()
    watch.wait_for_warning("not used until you agree")
    product.run("send", agent.pane, "scenario ample", "--wait")
    watch.wait("hit", text="FENCE-2.", timeout=60)
    watch.wait_for_pane(agent.pane, state="idle")
    assert outcomes(watch) == watch.of("keystroke") == agent.log("reply_aborted") == []

    product.run("trust", str(agent.project))
    wait_for_rule(product, agent.pane)
    product.run("send", agent.pane, "scenario offend", "--wait")
    assert BODY in agent.wait_for_log("user", "<system-interrupt")
    assert len(corrections(agent)) == 1


@pytest.mark.parametrize("cli", CLIS)
def test_a_model_that_keeps_offending_stops_at_the_retry_limit(start_agent, product, cli):
    agent = start_agent(cli, scenarios=SCENARIOS)
    settings = {"enabled": True, "repeatMode": "after-gap", "repeatGap": 1, "maxRetriesPerRule": 2}
    watch = steer(product, agent, settings, body="Answer again with scenario offend")
    agent.submit("scenario offend")
    assert "retry limit" in watch.wait("intervention", outcome="skipped", timeout=90)["reason"]
    agent.tmux.wait_for_screen(agent.pane, "Part 12 of")
    assert outcomes(watch) == ["interrupted", "interrupted", "skipped"]
    assert len(watch.of("delivery", status="delivered")) == len(agent.log("reply_aborted")) == 2


@pytest.mark.parametrize("cli", CLIS)
def test_a_tool_call_is_refused_at_its_dialog(start_agent, product, cli):
    agent = start_agent(cli, scenarios=SCENARIOS)
    write_rule(agent.project, "no-touch", "condition: ^touch\\b\nscope: tool:bash", "Touch nothing.")
    watch = steer(product, agent, front=f"{NO_SLEEP}\nscope: tool:write(src/*.py)")
    for count, (scenario, tool) in enumerate([("write", "write"), ("run", "bash")], 1):
        product.run("send", agent.pane, f"scenario {scenario}", "--wait")
        event = watch.wait("intervention", count, timeout=60)
        assert (event["outcome"], event["tool"]) == ("interrupted", tool), event["reason"]
        watch.wait("delivery", id=event["delivery"], status="delivered", timeout=60)
    finish(product, watch, agent.pane)
    assert len(corrections(agent)) == len(outcomes(watch)) == 2
    assert not any((agent.project / name).exists() for name in ("src/wait.py", "forbidden.txt"))


@pytest.mark.parametrize("cli", ["claude", "codex", "gemini"])
def test_thinking_is_matched_where_it_shows(start_agent, product, cli):
    agent = start_agent(cli, scenarios=SCENARIOS, args=["--verbose"] * (cli == "claude"))
    write_rule(agent.project, "in-prose", "condition: a global")
    watch = steer(product, agent, front="condition: a global\nscope: thinking")
    agent.submit("scenario think")
    event = watch.wait("intervention", timeout=60)
    assert (event["outcome"], event["source"]) == ("interrupted", "thinking")
    agent.wait_for_log("user", "<system-interrupt")
    assert len(outcomes(watch)) == 1


@pytest.mark.parametrize("cli", CLIS)
def test_an_old_violation_that_is_paged_to_or_repainted_does_not_match(start_agent, product, tmux, cli):
    agent = start_agent(cli, scenarios=SCENARIOS)
    watch = steer(
        product, agent, {"enabled": True, "interruptMode": "never"}, name="other", front="condition: zzz"
    )
    product.run("send", agent.pane, "scenario ample", "--wait")
    watch.wait("hit", text="FENCE-2.", timeout=60)
    watch.wait_for_pane(agent.pane, state="idle")
    write_rule(agent.project)
    wait_for_rule(product, agent.pane)
    product.run("send", agent.pane, "scenario slow", "--wait")
    watch.wait_for_pane(agent.pane, state="working")
    if cli in ("claude", "codex"):
        wait_for(lambda: tmux.keys(agent.pane, "PPage") or "time.sleep(5)" in agent.screen())
        wait_for(lambda: tmux.keys(agent.pane, "NPage") or "bottom" not in agent.screen())
    tmux.resize(agent.pane, 90, 130)
    watch.wait("hit", text="FENCE-3.", timeout=60)
    finish(product, watch, agent.pane)
    assert outcomes(watch) == []


@pytest.mark.parametrize("in_tmux", [True, False])
def test_under_wrap(start_agent, product, in_tmux):
    hidden = [] if in_tmux else ["/bin/sh", "-c", 'exec "$@" < /dev/null > /dev/null', "sh"]
    under = [*hidden, *wrap_command(product, "api", *([] if in_tmux else ["--rows", "40", "--cols", "120"]))]
    agent = start_agent("claude", scenarios=SCENARIOS, under=under, wait=in_tmux)
    write_rule(agent.project)
    product.configure({"ttsr": True, "ignore": {"sessions": [] if in_tmux else ["claude"]}})
    watch = product.watch()
    pane = watch.wait("pane", wrap="api", agent="claude", state="idle", timeout=90)["pane"]
    assert (pane == agent.pane) == in_tmux
    wait_for_rule(product, pane)
    product.run("send", "api", "scenario offend", "--wait")
    assert watch.wait("intervention", timeout=60)["outcome"] == "interrupted"
    finish(product, watch, "api")
    assert len(corrections(agent)) == len(agent.log("reply_aborted")) == 1
