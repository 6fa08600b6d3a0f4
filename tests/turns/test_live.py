"""The real agents' hooks, and iMessage with the real Claude Code."""

import os
import sys

import pytest

from tests.support.waiting import wait_for

pytestmark = pytest.mark.agents

SCENARIOS = {"rich": [{"pace": 0.05, "text": "The **parser** is fixed.\n\nShall I commit it?"}]}


def start_with_hook(start_agent, cli, session=None, **env):
    """The rig writes the agent's settings as it starts, so the hook is installed on the way in."""
    install = f'{sys.executable} -m agentwire_tui hook --install {cli.removesuffix("-old")} && exec "$@"'
    env |= {name: os.environ[name] for name in ("XDG_RUNTIME_DIR", "XDG_STATE_HOME")}
    return start_agent(
        cli, session=session, scenarios=SCENARIOS, env=env, under=["/bin/sh", "-c", install, "sh"]
    )


def interrupt_a_turn(agent, watch):
    agent.submit("scenario long")
    agent.tmux.wait_for_screen(agent.pane, "Line 2:", 60)
    agent.tmux.keys(agent.pane, "Escape")
    watch.wait_for_pane(agent.pane, state="idle")


@pytest.mark.parametrize("cli", ["claude", "claude-old", "codex"])
def test_the_installed_hook_reports_each_turn_once(product, start_agent, cli):
    agent = start_with_hook(start_agent, cli)
    watch = product.watch()
    agent.submit("hello")
    watch.wait("turn", timeout=60)
    interrupt_a_turn(agent, watch)
    agent.submit("scenario rich")
    turn = watch.wait("turn", count=2, timeout=60)
    assert {
        "source": "hook",
        "pane": agent.pane,
        "label": f"{cli}:0.0",
        "summary": "The **parser** is fixed. Shall I commit it?",
        "question": "Shall I commit it?",
        "prompt": "scenario rich",
        "context": "project",
    }.items() <= turn.items(), watch.describe()
    for text in ("one", "two"):
        product.request("send", target=agent.pane, text=text)
    watch.wait("turn", prompt="two", timeout=60)
    assert [turn["prompt"] for turn in watch.of("turn")] == ["hello", "scenario rich", "one", "two"]
    assert "parser" in (agent.state / "hooks.jsonl").read_text()  # the hook that was there still runs


def test_a_codex_whose_hook_names_another_codexs_pane(product, start_agent):
    """As when they share their daemon, which the rig's do not."""
    first = start_with_hook(start_agent, "codex", "first")
    second = start_with_hook(start_agent, "codex", "second", TMUX_PANE=first.pane)
    watch = product.watch()
    for count, (agent, prompt) in enumerate(((first, "one"), (second, "two"), (first, "three")), 1):
        agent.submit(prompt)
        watch.wait("turn", count=count, timeout=60)
    turns = [(turn["session"], turn["prompt"]) for turn in watch.of("turn")]
    assert turns == [("first", "one"), ("second", "two"), ("first", "three")]
    assert watch.of("turn")[1]["source"] == "hook"


@pytest.mark.parametrize("cli", ["claude", "codex", "gemini"])
def test_turns_are_read_from_the_screen(product, start_agent, cli):
    watch = product.watch()
    agent = start_agent(cli, scenarios=SCENARIOS)
    interrupt_a_turn(agent, watch)
    agent.submit("scenario shell")
    watch.wait("prompt", timeout=60)
    product.run("answer", agent.pane, "No")
    watch.wait_for_pane(agent.pane, state="idle")
    agent.submit("scenario rich")
    assert watch.wait("turn", timeout=60)["summary"] == "The parser is fixed. Shall I commit it?"
    for text in ("one", "two"):
        product.request("send", target=agent.pane, text=text)
        watch.wait("delivery", text=text, status="delivered", timeout=60)
        wait_for(lambda text=text: agent.screen().rpartition(f" {text}")[2].count("Noted."), 60)
    watch.wait("turn", prompt="two", timeout=60)
    assert [turn["prompt"] for turn in watch.of("turn")] == ["scenario rich", "one", "two"]


def test_imessage_with_claude_code(product, start_agent, configure, mac):
    configure(announce=True, imessage=True)
    mac.switch("locked")
    agent = start_with_hook(start_agent, "claude")
    product.watch().wait("channel", state="up")
    for count, (reply, logged) in enumerate((("2", "SQLite"), ("DuckDB, please", "DuckDB, please")), 1):
        agent.submit("scenario ask-single")
        assert "2. SQLite" in mac.wait_for_message("Which database", count, timeout=60)
        mac.write(reply)
        agent.wait_for_log("tool_result", logged)
        mac.wait_for_message("[claude:0.0] Done. (project)", count)
    product.kill_engine()
    mac.write("now add the tests")
    product.watch()
    mac.wait_for_message("Delivered to [claude:0.0]")
    mac.wait_for_message("[claude:0.0] Noted.")
    product.kill_engine()
    product.watch()
    mac.write("thanks")
    agent.wait_for_log("user", "thanks")
    assert [text for text in agent.log("user") if "📱" in text] == ["📱 now add the tests", "📱 thanks"]
    assert len(mac.sent("Done.")) == 2
