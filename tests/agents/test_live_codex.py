"""The live round on Codex's earlier versions, and on Codex with other settings."""

from dataclasses import replace

import pytest

from tests.agents.round_table import AGENTS
from tests.agents.test_live_round import SCENARIOS, TRIGGERS, Round

pytestmark = [pytest.mark.agents, pytest.mark.full_matrix, pytest.mark.timeout(900)]

NO_COLOR, NO_ANIMATIONS = {"NO_COLOR": "1"}, ("-c", "tui.animations=false")
KEYMAP = """
tui.keymap.composer.submit = "ctrl-x ctrl-s"
tui.keymap.global.queue = "f6"
tui.keymap.editor.insert_newline = "enter"
tui.keymap.list = {accept = "ctrl-y", cancel = "f10", move_down = "ctrl-n", move_up = "ctrl-p"}
tui.keymap.approval = {approve = "3", decline = "x"}
tui.keymap.chat.edit_queued_message = "f11"
"""
STEPS = "state messages exact_hits permissions interrupt questions own_answer"
SETUPS = {
    "plain": ("codex", {"env": NO_COLOR, "args": NO_ANIMATIONS}, STEPS),
    "inline": ("codex", {"coloured": True, "args": ["--no-alt-screen"]}, "messages exact_hits"),
    "keymap": (
        "codex",
        {"settings": {".codex/config.toml": KEYMAP}, "args": ["-c", "tui.keymap.chat.interrupt_turn=f9"]},
        "messages permissions interrupt questions own_answer",
    ),
    "0.170": ("codex-0.170", {"args": NO_ANIMATIONS}, STEPS),
    "0.150": ("codex-old", {}, STEPS),
    "0.125": ("codex-0.125", {}, STEPS),
}


class CodexRound(Round):
    def own_answer(self):
        """Follows `questions`, which has left an earlier version in Plan mode."""
        prompt = self.provoke(f"scenario {self.traits.question}")
        self.product.run("send", self.pane, "not an answer", "--now")
        self.watch.wait("delivery", text="not an answer", status="held")
        self.product.run("answer", self.pane, "--text", "1. DuckDB", "--id", prompt["id"])
        self.wait_for_message("not an answer")
        self.finish()
        [answer] = [
            text for kind in ("tool_result", "user") for text in self.agent.log(kind) if "DuckDB" in text
        ]
        assert "1. DuckDB" in answer and "PostgreSQL" not in answer and "not an answer" not in answer


@pytest.mark.parametrize("setup", SETUPS)
def test_a_round_in_another_setup(setup, product, start_agent, monkeypatch):
    cli, options, steps = SETUPS[setup]
    traits = AGENTS["codex" if cli == "codex" else "codex-old"]
    has_pages = setup in ("plain", "keymap", "0.170")
    monkeypatch.setitem(AGENTS, cli, replace(traits, page_keys=("PageUp", "PageDown") if has_pages else None))
    product.configure(**TRIGGERS)
    round = CodexRound(product, start_agent(cli, session="codex", scenarios=SCENARIOS, **options))
    for step in steps.split():
        try:
            getattr(round, step)()
        except AssertionError as error:
            error.add_note(f"In {step}:\n{round.describe()}")
            raise
