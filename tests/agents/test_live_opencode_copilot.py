"""What the live round leaves out, on the real OpenCode, Kilo and Copilot CLI, through the engine."""

import os

import pytest

from tests.agents.test_live_round import PATIENCE, Round
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.agents, pytest.mark.full_matrix, pytest.mark.timeout(900)]

TALL = "\n".join(f"touch row{n}" for n in range(60))
WRAPPED = "touch " + " ".join(f"word{n}" for n in range(40))
SCENARIOS = {
    "tall": [{"shell": TALL, "why": "Make files"}],
    "wrapped": [{"shell": WRAPPED, "why": "Make files"}],
    "hidden": [{"shell": "touch shown\x1b]0;t; touch hidden\x07", "why": "Make a file"}],
    "refused": [{"shell": "touch refused", "why": "Make a file"}],
    "noted": [{"text": "The old suite says ALARM 1 and nothing else, so I have left it as it was."}],
    "again": [{"text": "ALARM 2 is new."}],
}
TRIGGERS = {
    "alarm": r"ALARM \d",
    "allow": {"event": "blocked", "if_command": r"touch shown.*", "action": "answer", "choice": "allow"},
    "deny": {"event": "blocked", "if_command": "touch refused", "action": "answer", "choice": "deny"},
}


class Further(Round):
    def reply(self, prompt, *words):
        self.product.run("answer", self.pane, *words, "--id", prompt["id"])

    def last_result(self):
        self.finish()
        return self.agent.log("tool_result")[-1]

    def next_prompt(self, **fields):
        return self.watch.wait("prompt", timeout=PATIENCE, **fields)

    def forms(self):
        self.reply(self.provoke("scenario ask-single"), "--text", "DuckDB, café")
        assert "DuckDB, café" in self.last_result()
        self.reply(self.provoke("scenario ask-multi"), "Types", "Coverage", "--text", "Spelling")
        result = self.last_result()
        assert [word in result for word in ("Types", "Coverage", "Spelling", "Lint")] == [True] * 3 + [False]

        prompt = self.provoke("scenario ask-tabs")
        assert [tab["label"] for tab in prompt["tabs"][:3]] == ["Database", "Checks", "Deploy"]
        opened = len(self.watch.of("prompt"))
        self.reply(prompt, "Redis")
        self.reply(self.watch.wait("prompt", opened + 1, timeout=PATIENCE), "Unit tests")
        self.reply(self.next_prompt(header="Deploy"), "Bare metal")
        if self.agent.cli != "copilot":
            self.reply(self.next_prompt(question="Review"), "1")
        result = self.last_result()
        assert all(word in result for word in ("Redis", "Unit tests", "Bare metal")) and "Lint" not in result

    def files(self):
        prompt = self.provoke("scenario write")
        assert prompt["command"] is None and "Second item" in prompt["detail"]
        self.reply(prompt, "allow")
        self.finish()
        assert self.has_file("notes.md")
        self.reply(self.provoke("scenario edit"), self.traits.deny, "--text", "leave it alone")
        self.wait_for_message("leave it alone")
        self.finish()
        assert "Hello, " not in (self.agent.project / "app.py").read_text()

    def commands(self):
        for name, command in (("tall", TALL), ("wrapped", WRAPPED), ("hidden", None)):
            prompt = self.provoke(f"scenario {name}")
            assert prompt["command"] == command
            self.reply(prompt, "deny")
            self.finish()
        self.send("scenario refused")
        self.watch.wait("delivery", source="trigger:deny", status="delivered", timeout=PATIENCE)
        self.finish()
        assert not self.watch.of("turn", prompt="scenario wrapped")
        assert not any(map(self.has_file, ("row0", "word0", "shown", "hidden", "refused")))

    def sending(self):
        for text in ("\n".join(f"row {n}" for n in range(40)), "word " * 400 + "end", "look at @app"):
            self.send(text)
            self.finish()
        self.agent.type("my draft")
        self.product.run("send", self.pane, "after the draft")
        assert "draft" in self.watch.wait("delivery", text="after the draft", status="held")["reason"]
        self.agent.press_until("C-u", lambda: "mydraft" not in (self.agent.box() or "mydraft"))
        self.wait_for_message("after the draft")
        self.finish()

        self.change_screen(lambda: self.tmux.keys(self.pane, "!"))
        self.tmux.wait_for_screen(self.pane, "exit shell mode")
        self.product.run("send", self.pane, "touch ran")
        assert "shell mode" in self.watch.wait("delivery", text="touch ran", status="held")["reason"]
        self.tmux.keys(self.pane, "Escape")
        self.wait_for_message("touch ran")
        self.finish()
        assert not self.has_file("ran")

    def early_interrupt(self):
        """Before any output, Copilot CLI puts the prompt back in its box."""
        self.send("scenario working")
        self.wait_for_state("working")
        self.send("never mind", "--interrupt")
        self.finish()
        self.send("scenario slow")
        self.product.run("send", self.pane, "meanwhile", "--now", "--wait")
        self.wait_for_message("meanwhile")
        self.finish()

    def conversations(self):
        self.send("scenario noted")
        turn = self.watch.wait("turn", timeout=PATIENCE, reply=SCENARIOS["noted"][0]["text"])
        assert turn["prompt"] == "scenario noted"
        [pane] = self.product.objects("panes")
        assert pane["model"] in ("claude-sonnet-4-5", "gpt-4.1") and pane["context"] == 120
        self.product.run("send", self.pane, "/exit", "--wait", "--force")
        self.tmux.wait_for_screen(self.pane, r"sh-[\d.]+[$#]\s*\Z", PATIENCE)
        self.wait_for_state_of_shell()
        self.tmux.keys(self.pane, '"$AGENT" --continue', "Enter")
        self.agent.wait_until_ready()
        self.tmux.wait_for_screen(self.pane, "ALARM 1", PATIENCE)
        self.wait_for_state("idle")
        self.send("scenario again")
        self.watch.wait("hit", trigger="alarm", text="ALARM 2", timeout=PATIENCE)
        assert self.watch.texts("alarm") == ["ALARM 1", "ALARM 2"]
        last = self.watch.wait("turn", timeout=PATIENCE, prompt="scenario again")
        assert self.watch.of("turn")[-2:] == [turn, last]

    def wait_for_state_of_shell(self):
        wait_for(lambda: self.product.objects("panes")[0]["agent"] is None, PATIENCE)


@pytest.mark.parametrize("cli", ["opencode", "kilo", "copilot"])
def test_beyond_the_round(cli, product, start_agent):
    """In a wide pane with true colours, where OpenCode shows its side bar."""
    product.configure(**TRIGGERS)
    under = ["/bin/bash", "-c", 'set -m; "$0" "$@"; AGENT=$0 exec bash --norc']
    agent = start_agent(cli, (160, 40), scenarios=SCENARIOS, coloured=True, under=under)
    agent.tmux("kill-session", "-t", f"=colours-{cli}")
    further = Further(product, agent)
    further.wait_for_state("idle")
    steps = os.environ.get("STEPS", "forms files commands sending early_interrupt conversations")
    try:
        for step in steps.split():
            getattr(further, step)()
    except AssertionError as error:
        error.add_note(further.describe())
        raise


def test_copilot_asks_whether_to_trust_the_folder(product, start_agent):
    further = Further(product, start_agent("copilot", (60, 24), trusted=False))
    further.reply(further.next_prompt(kind="trust", agent="copilot"), "1")
    further.wait_for_state("idle")
    further.send("hello")
