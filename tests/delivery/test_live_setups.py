"""Messages to real agents that are not set up in the default way, or that show a subagent."""

import os
import sys

import pytest

from agentwire_tui.base.errors import Refused
from tests.rules.rules import wait_for_rule, write_rule
from tests.support.agents import CLIS
from tests.support.waiting import wait_for
from tests.support.wrapped import wrap_command

pytestmark = [pytest.mark.agents, pytest.mark.every_agent]

LINES = "".join(f"\n\nPart {number} of a long answer." for number in range(300))
SUBAGENT = {"description": "Look around", "prompt": "scenario sub", "subagent_type": "general-purpose"}
SCENARIOS = {
    "lines": [{"pace": 0.15, "text": f"Looking.{LINES}"}],
    "offend": [{"pace": 0.15, "chunk": 20, "text": f"Looking.\n\nI will call time.sleep(5) here.{LINES}"}],
    "pause": [{"wait": 4, "text": "That took a while."}],
    "delegate": [{"call": "Agent", "args": SUBAGENT | {"run_in_background": True}}, {"text": "Started it."}],
    "sub": [{"wait": 30, "text": "Sub finished."}],
}
# The rig writes an agent's settings as it starts, so they are changed on the way in.
SET_VIM_MODE = """
import json, os, pathlib, sys
for name in (".claude.json", ".claude/settings.json", ".gemini/settings.json"):
    if (file := pathlib.Path.home() / name).exists():
        settings = json.loads(file.read_text())
        settings["general"].update(vimMode=True) if "gemini" in name else settings.update(editorMode="vim")
        file.write_text(json.dumps(settings))
os.execvp(sys.argv[1], sys.argv[1:])
"""
VIM_MODE = [sys.executable, "-c", SET_VIM_MODE]


def start_in_vim_mode(start_agent, cli, under=()):
    agent = start_agent(cli, scenarios=SCENARIOS, under=[*VIM_MODE, *under], wait=cli != "gemini")
    if cli == "codex":
        agent.submit("/vim")
        agent.tmux.wait_for_screen(agent.pane, "NORMAL")
        agent.tmux.keys(agent.pane, "i")
    agent.tmux.wait_for_screen(agent.pane, "INSERT", 90)
    return agent


def start_streaming(product, watch, agent):
    aborted = len(agent.log("reply_aborted"))
    product.run("send", agent.pane, "scenario lines", "--wait")
    wait_for(lambda: "Part 2 " in agent.screen().rpartition("scenario lines")[2], describe=agent.screen)
    watch.wait_for_pane(agent.pane, state="working")
    return lambda: len(agent.log("reply_aborted")) == aborted + 1


@pytest.mark.parametrize("cli", CLIS)
def test_an_agent_in_vim_mode_is_stopped_and_left_inserting(start_agent, product, cli):
    agent = start_in_vim_mode(start_agent, cli)
    write_rule(agent.project)
    product.configure({"ttsr": True})
    watch = product.watch()

    is_aborted = start_streaming(product, watch, agent)
    product.run("send", agent.pane, "--interrupt", "change of plan")
    wait_for(is_aborted)
    assert agent.wait_for_log("user", "change of plan").strip() == "change of plan"

    is_aborted = start_streaming(product, watch, agent)
    product.request("interrupt", target=agent.pane)
    wait_for(is_aborted)
    assert "INSERT" in agent.screen()

    wait_for_rule(product, agent.pane)
    product.run("send", agent.pane, "scenario offend")
    assert watch.wait("intervention", timeout=60)["outcome"] == "interrupted"
    agent.wait_for_log("user", "<system-interrupt")


def test_under_wrap_the_old_prompt_is_erased_in_both_vim_modes(start_agent, product, queue, tmux):
    agent = start_in_vim_mode(start_agent, "claude", wrap_command(product, "api"))
    watch = product.watch()
    watch.wait_for_pane(agent.pane, wrap="api")
    for mode in ("insert", "normal"):
        prompt = f"scenario working\nin {mode} mode\nand a third line"
        queue.wait(queue.send("api", prompt), "delivered")
        watch.wait_for_pane(agent.pane, state="working")
        if mode == "normal":
            tmux.keys(agent.pane, "Escape")
            tmux.wait_for_screen(agent.pane, "esc to interrupt")
        delivery = queue.wait(queue.send("api", f"stop {mode}", when="interrupt"), "delivered")
        assert prompt in delivery["reason"]
        assert agent.wait_for_log("user", f"stop {mode}").strip() == f"stop {mode}"


def test_codex_without_animations_keeps_its_reply(start_agent, product, queue):
    agent = start_agent("codex", scenarios=SCENARIOS, args=["-c", "tui.animations=false"])
    product.configure(status="Working")
    watch = product.watch()
    queue.wait(queue.send(agent.pane, "scenario pause"), "delivered")
    watch.wait_for_pane(agent.pane, state="working")
    waiting = queue.send(agent.pane, "afterwards")
    queue.wait(waiting, "queued", "is working")
    queue.wait(waiting, "delivered")
    agent.wait_for_log("user", "afterwards")
    assert watch.wait("turn")["summary"] == "That took a while."
    assert agent.log("reply_aborted") == watch.texts("status") == []


def test_a_subagent_gets_no_message_and_its_turn_goes_on(start_agent, product, queue, tmux):
    install = f'{sys.executable} -m agentwire_tui hook --install claude && exec "$@"'
    env = {name: os.environ[name] for name in ("XDG_RUNTIME_DIR", "XDG_STATE_HOME")}
    agent = start_agent("claude", scenarios=SCENARIOS, env=env, under=["/bin/sh", "-c", install, "sh"])
    watch = product.watch()
    agent.submit("scenario delegate")
    tmux.wait_for_screen(agent.pane, "Waiting for 1 background agent")
    watch.wait_for_pane(agent.pane, state="working")
    for key, effect in (("Down", "❯ ● main"), ("Down", "❯ ◯ general"), ("Enter", "Message @general-purpose")):
        tmux.keys(agent.pane, key)
        tmux.wait_for_screen(agent.pane, effect)

    held = queue.send(agent.pane, "for the main conversation", when="interrupt", force=True)
    assert not queue.wait(held, "held", "subagent")["forceable"]
    with pytest.raises(Refused, match="subagent"):
        product.request("interrupt", target=agent.pane)
    for key, effect in (("Up", "❯ ◯ main"), ("Enter", "Started it")):
        tmux.keys(agent.pane, key)
        tmux.wait_for_screen(agent.pane, effect)
    if "❯ ● main" in agent.screen():
        tmux.keys(agent.pane, "Up")
    queue.wait(held, "delivered")
    agent.wait_for_log("user", "for the main conversation")
    assert "scenario delegate" in (agent.state / "last-request.json").read_text()

    finished = watch.wait("turn", timeout=60)
    assert "finished" in agent.screen()
    watch.wait_for_pane(agent.pane, state="idle")
    assert watch.of("turn") == [finished]
    assert agent.log("reply_aborted") == []
