"""A real agent that no profile recognises gets a text only in its input box."""

import json
from pathlib import Path

import pytest

pytestmark = pytest.mark.agents


def test_an_unrecognised_question_gets_no_text(start_agent, product, queue):
    profiles = Path.home() / ".agentwire" / "profiles"
    profiles.mkdir(parents=True)
    hints = dict.fromkeys(("command", "title", "banner"), "^nothing$") | {"marks": ["^nothing$"]}
    (profiles / "codex.yaml").write_text(json.dumps({"agent": "codex", "hints": hints}))
    # With no colours from tmux, this Codex draws nothing round its input box.
    agent = start_agent("codex-old")
    watch = product.watch()
    agent.tmux.keys(agent.pane, "BTab")
    agent.tmux.wait_for_screen(agent.pane, "Plan mode")
    queue.wait(queue.send(agent.pane, "scenario ask-single"), "delivered")
    agent.tmux.wait_for_screen(agent.pane, r"(?s)Which database.*1\. PostgreSQL")
    assert watch.pane(agent.pane)["agent"] is None
    id = queue.send(agent.pane, "hello")
    queue.wait(id, "held", "is asking a question")
    assert "hello" not in agent.screen()
    agent.tmux.keys(agent.pane, "2")
    answer = agent.wait_for_log("tool_result", "SQLite")
    assert "hello" not in answer
    queue.wait(id, "delivered")
    agent.wait_for_log("user", "^hello$")
