"""The real dashboard in a pane, used by keys, and the real engine."""

import shlex
import sys

import pytest

from agentwire_tui.base.errors import Refused
from tests.support.dashboard import Dashboard
from tests.support.waiting import wait_for


def scripted(tmux, name):
    play = [sys.executable, "-X", "utf8", "-m", "agentwire_tui.demo.scripts", name]
    return tmux.new_session(name, shlex.join(play))


def test_a_draft_from_the_editor_outlives_the_dashboard_and_is_delivered(product, tmux, sandbox, monkeypatch):
    editor = sandbox / "editor"
    editor.write_text('#!/bin/sh\necho EDITING; read line; echo "$line" >> "$1"\n')
    editor.chmod(0o700)
    monkeypatch.setenv("VISUAL", str(editor))
    product.configure({"aliases": {"ship": "Ship {1} to {@place}"}, "variables": {"place": "staging"}})
    agent, dashboard = scripted(tmux, "mobile"), Dashboard(product)
    dashboard.sees("codex +(idle|done)")
    dashboard.press("i", "/sh", "Tab", "4.2", "C-g")
    dashboard.sees("EDITING")
    dashboard.press("and tell me", "Enter")
    dashboard.sees("↳ Ship 4.2 to staging and tell me")
    dashboard.press("!", "C-c")
    wait_for(lambda: "dashboard" not in tmux("list-sessions"))

    dashboard = Dashboard(product)
    dashboard.sees("codex +(idle|done)")
    tmux("copy-mode", "-t", agent)
    dashboard.press("i")
    dashboard.sees("(?s)kept draft.*waits: mobile is in copy mode")
    dashboard.press("Enter")
    dashboard.sees("Queued for mobile")
    dashboard.press("F3")
    dashboard.sees("‖ held +mobile")
    dashboard.press("e", "C-j", "Thanks", "Enter")
    dashboard.sees("tell me! Thanks")
    tmux.keys(agent, "q")
    dashboard.sees("✓ delivered")
    assert tmux.screen(agent).count("Ship 4.2 to staging and tell me! Thanks") == 1


def test_the_engine_refuses_a_message_for_an_earlier_tmux(product, tmux):
    shell = tmux.new_session("shell")
    product.watch()
    with pytest.raises(Refused, match="tmux has restarted"):
        product.request("send", target=shell, text="true", server="an earlier one")


@pytest.mark.agents
def test_claude_code_gets_each_message_once_and_no_dialog_is_answered(product, start_agent):
    agent, dashboard = start_agent("claude"), Dashboard(product)
    dashboard.sees("claude +idle")
    dashboard.press("i", "scenario ask-single")
    dashboard.sees("goes at once to claude")
    dashboard.press("Enter")
    wait_for(dashboard.popup, 60, dashboard.screen)
    dashboard.press("Escape")
    wait_for(lambda: "╭─ ◆" not in dashboard.screen(), describe=dashboard.screen)
    dashboard.press("i", "y1", "C-j", "[/x] $HOME é")
    dashboard.sees("waits: claude is asking a question")
    dashboard.press("Enter")
    dashboard.sees("1 queued")
    dashboard.sees("Queued for claude")
    assert agent.log("tool_result") == []
    dashboard.press("F3", "a")
    dashboard.answer("Which database", "2")
    agent.wait_for_log("tool_result", "SQLite")
    dashboard.sees(r"✓ delivered +claude +y1 \[/x\]")
    agent.wait_for_log("user", "y1")
    assert [text for text in agent.log("user") if "y1" in text] == ["y1\n[/x] $HOME é"]
