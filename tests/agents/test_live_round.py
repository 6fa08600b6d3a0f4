"""One round of all that a user does with an agent, on each real agent, through the engine and its commands.

The agents differ only by `round_table.py`. `STEPS="interrupt exact_hits"` runs just those steps. `SAVE=1`
saves which steps passed, and the manual's table of agents is made from that.
"""

import os
import re

import pytest

from tests.agents.round_table import AGENTS, save_result
from tests.rules.rules import BODY, outcomes, wait_for_rule, write_rule
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.agents, pytest.mark.full_matrix, pytest.mark.timeout(900)]

PATIENCE = 60
MESSAGE = 'Mind the café\'s 日本語 menu; it costs $5 -n "or so"\nand this is a second line'
COMMAND = "touch allowed && python3 -c 'print(6*7)'"
NAMED_COMMAND = "touch named && echo 'two  spaces'"
# The word that the trigger looks for is only in the middle of what this prints.
REPORT = "python3 -c \"[print('FAI' + 'LED' if n == 30 else 'ok', n) for n in range(60)]\""
LINES = [f"Line {n}: the quick brown fox jumps over the lazy dog." for n in range(1, 78)]
WHOLE_REPLY = "\n\n".join([*(f"Step {n} of the plan is done." for n in range(70)), "That is **all** of it."])


def parts(word, count):
    return "".join(f"{word} {n} of a long answer.\n\n" for n in range(count))


SCENARIOS = {
    # Slow enough for an agent on a busy machine to draw every line.
    "lines": [{"pace": 0.08, "chunk": 40, "text": "\n\n".join([*LINES, "End of the report."])}],
    "brief": [{"wait": 2, "pace": 0.2, "text": parts("Bit", 6)}],
    "steady": [{"pace": 0.2, "text": parts("Piece", 16)}],
    "allowed": [{"text": "I will make a file.", "shell": COMMAND, "why": "Make a file"}],
    "denied": [{"shell": "touch denied", "why": "Make another file"}],
    "named": [{"shell": NAMED_COMMAND, "why": "Make a third file"}],
    "endless": [{"pace": 0.2, "text": parts("Part", 300)}],
    "offend": [{"pace": 0.2, "text": f"Looking.\n\nI will call time.sleep(5) here.\n\n{parts('Word', 300)}"}],
    "whole": [{"chunk": 200, "text": WHOLE_REPLY}],
    "folded": [{"shell": REPORT, "why": "Run the tests"}],
    "fence": [{"text": "FENCE-1."}],
}
TRIGGERS = {
    "line": r"Line \d+: .*",
    "failed": r"FAILED \d+",
    "part": r"Part 2 of",
    # Longer than any agent takes to start a timer above its dialog.
    "still_blocked": {"event": "blocked", "after": 7, "action": "log"},
    "allow": {"event": "blocked", "if_command": NAMED_COMMAND, "action": "answer", "choice": "allow"},
}


class Round:
    """Each step of `round_table.STEPS` is a method, which leaves the agent idle."""

    def __init__(self, product, agent):
        self.product, self.agent, self.tmux, self.pane = product, agent, agent.tmux, agent.pane
        self.traits, self.watch = AGENTS[agent.cli], product.watch()

    def state(self):
        self.wait_for_state("idle")
        self.agent.submit("scenario brief")
        self.wait_for_state("working")
        self.wait_for_state("idle")
        assert "Bit 5 of" in self.agent.screen(), "it was idle before its reply ended"
        assert [pane["agent"] for pane in self.product.objects("panes")] == [self.traits.profile]

    def messages(self):
        self.send(MESSAGE)
        self.finish()
        replies, aborted = len(self.agent.log("reply_done")), self.agent.log("reply_aborted")
        self.send("scenario steady")
        self.tmux.wait_for_screen(self.pane, "Piece 0 of", PATIENCE)
        self.product.run("send", self.pane, "after the reply")
        self.watch.wait("delivery", text="after the reply", status="injecting", timeout=PATIENCE)
        assert len(self.agent.log("reply_done")) > replies, "it was typed into the reply"
        self.wait_for_message("after the reply")
        self.finish()
        assert self.agent.log("reply_aborted") == aborted
        assert [self.received(text) for text in (MESSAGE, "scenario steady", "after the reply")] == [1, 1, 1]

    def exact_hits(self):
        self.send("scenario lines")
        self.tmux.wait_for_screen(self.pane, "End of the report", PATIENCE)
        self.finish()
        self.resize(90, 30)
        assert bool(self.traits.page_keys) == (self.tmux.show(self.pane, "#{alternate_on}") == "1")
        if self.traits.page_keys:
            up, down = self.traits.page_keys
            self.press(self.traits.focus_keys)
            self.page(up, until="Line 4[1-9]:")
            self.page(down, until="End of the report")
            self.tmux.keys(self.pane, down, down)
            self.press(self.traits.focus_keys)
        self.resize(120, 40)
        self.send("scenario fence")
        self.watch.wait("hit", trigger="fence", timeout=PATIENCE)
        self.finish()
        hits = sorted((int(re.search(r"\d+", text)[0]), text) for text in self.watch.texts("line"))
        assert [number for number, _ in hits] == list(range(1, len(LINES) + 1))
        # A line fires as far as it has got if its agent stalls in it for a second, as on a busy machine.
        assert [text for number, text in hits if not LINES[number - 1].startswith(text)] == []
        assert sum(text not in LINES for _, text in hits) <= 3

    def permissions(self):
        opened, waited = len(self.watch.of("prompt")), len(self.watch.of("hit", trigger="still_blocked"))
        prompt = self.provoke("scenario allowed")
        assert prompt["kind"] in (("permission",) if self.traits.profile else ("confirm", "menu"))
        assert prompt["command"] == (COMMAND if "exact_commands" in self.traits.steps else None)
        self.product.run("send", self.pane, "behind the dialog")
        self.watch.wait("delivery", text="behind the dialog", status="held")
        self.watch.wait("hit", waited + 1, trigger="still_blocked", timeout=PATIENCE)
        assert [each["id"] for each in self.watch.of("prompt")[opened:]] == [prompt["id"]]
        assert not self.has_file("allowed") and not self.received("behind the dialog")

        self.answer(prompt, self.traits.allow, then=self.traits.after_allow)
        self.wait_for_message("behind the dialog")
        self.finish()
        assert self.has_file("allowed") and self.received("behind the dialog") == 1

        self.answer(self.provoke("scenario denied"), self.traits.deny, then=self.traits.after_deny)
        self.send("after the refusal")
        self.finish()
        assert not self.has_file("denied")

    def exact_commands(self):
        opened = len(self.watch.of("prompt"))
        self.send("scenario named")
        prompt = self.watch.wait("prompt", opened + 1, timeout=PATIENCE)
        assert prompt["command"] == NAMED_COMMAND
        self.watch.wait("delivery", source="trigger:allow", status="delivered", timeout=PATIENCE)
        self.answer_next(opened + 1, self.traits.after_allow)
        wait_for(lambda: self.has_file("named"), PATIENCE)
        self.finish()

    def interrupt(self):
        aborted = len(self.agent.log("reply_aborted"))
        self.send("scenario endless")
        self.watch.wait("hit", trigger="part", timeout=PATIENCE)
        self.send("change of plan", "--interrupt")
        self.wait_for_abort(aborted + 1)
        self.finish()
        assert self.received("change of plan") == 1

    def stream_rules(self):
        aborted = len(self.agent.log("reply_aborted"))
        write_rule(self.agent.project)
        wait_for_rule(self.product, self.pane)
        self.send("scenario offend")
        event = self.watch.wait("intervention", timeout=PATIENCE)
        assert (event["outcome"], event["text"]) == ("interrupted", "time.sleep("), event["reason"]
        assert BODY in self.agent.wait_for_log("user", "<system-interrupt", PATIENCE)
        self.wait_for_abort(aborted + 1)
        self.finish()
        assert outcomes(self.watch) == ["interrupted"]
        assert sum("<system-interrupt" in text for text in self.agent.log("user")) == 1

    def session_file(self):
        asked = self.product.run("ask", self.pane, "scenario whole")
        assert asked.stdout.strip() == WHOLE_REPLY
        self.answer(self.provoke("scenario folded"), self.traits.allow, then=self.traits.after_allow)
        self.watch.wait("hit", trigger="failed", timeout=PATIENCE)
        self.finish()
        [hit] = self.watch.of("hit", trigger="failed")
        assert hit["text"] == "FAILED 30"
        if self.traits.folds_output:
            assert hit["source"] == "session"

    def questions(self):
        self.press(self.traits.keys_before_question)
        prompt = self.provoke(f"scenario {self.traits.question}")
        assert prompt["kind"] == ("question" if self.traits.profile else "menu")
        assert "Which database should the service use?" in f"{prompt['question']} {prompt['detail']}"
        assert [option["label"] for option in prompt["options"][:3]] == ["PostgreSQL", "SQLite", "Redis"]
        self.answer(prompt, "SQLite")

        def answers():  # an answer to a question that does not block comes as a message
            return [
                text for kind in ("tool_result", "user") for text in self.agent.log(kind) if "SQLite" in text
            ]

        [answer] = wait_for(answers, PATIENCE)
        assert "PostgreSQL" not in answer
        self.finish()

    def send(self, text, *flags):
        self.product.run("send", self.pane, text, "--wait", *flags)
        self.wait_for_message(text)

    def wait_for_abort(self, count):
        if self.traits.hangs_up:
            wait_for(lambda: len(self.agent.log("reply_aborted")) == count, PATIENCE)
        else:
            chat = self.agent.project / ".aider.chat.history.md"
            wait_for(lambda: "^C again to exit" in chat.read_text().split("\n#### scenario ")[-1], PATIENCE)
            assert " 299 of a long answer" not in self.agent.screen()

    def received(self, text):
        return [message.strip() for message in self.agent.log("user")].count(text)

    def wait_for_message(self, text):
        wait_for(lambda: self.received(text), PATIENCE, lambda: f"{text!r} is not in the model's log")

    def wait_for_state(self, state):
        self.watch.wait_for_pane(self.pane, PATIENCE, agent=self.traits.profile, state=state)

    def finish(self):
        self.product.run("wait", self.pane, "--timeout", "50")

    def has_file(self, name):
        return (self.agent.project / name).exists()

    def provoke(self, text):
        """Sends a message, and returns the prompt that it leads to."""
        opened = len(self.watch.of("prompt"))
        self.send(text)
        prompt = self.watch.wait("prompt", opened + 1, timeout=PATIENCE, agent=self.traits.profile)
        self.wait_for_state("blocked")
        return prompt

    def answer(self, prompt, start, then=""):
        labels, opened = [option["label"] for option in prompt["options"]], len(self.watch.of("prompt"))
        numbers = [number for number, label in enumerate(labels, 1) if label.startswith(start)]
        assert numbers, labels
        self.product.run("answer", self.pane, str(numbers[0]), "--id", prompt["id"])
        self.answer_next(opened, then)

    def answer_next(self, opened, start):
        if start:
            self.answer(self.watch.wait("prompt", opened + 1, timeout=PATIENCE), start)

    def change_screen(self, act):
        before = self.agent.screen()
        act()
        wait_for(lambda: self.agent.screen() != before, PATIENCE)
        self.product.request("panes")

    def press(self, keys):
        for key in keys:
            self.change_screen(lambda key=key: self.tmux.keys(self.pane, key))

    def resize(self, width, height):
        self.change_screen(lambda: self.tmux.resize(self.pane, width, height))
        wait_for(lambda: self.agent.box() is not None, PATIENCE)

    def page(self, key, until):
        for _ in range(20):
            if re.search(until, self.agent.screen()):
                return
            self.press([key])
        raise AssertionError(f"{key} does not lead to {until}")

    def describe(self):
        explained = self.product.run("explain", self.pane).stdout
        return "\n".join(
            [self.watch.describe(), str(self.agent.log("user")[-3:]), explained, self.agent.screen()]
        )


@pytest.mark.parametrize("cli", AGENTS)
def test_one_round(cli, product, start_agent):
    product.configure({"ttsr": True}, **TRIGGERS)
    # The question comes last, since it can take another mode of the agent.
    steps = sorted(AGENTS[cli].steps, key=lambda step: step == "questions")
    steps = [step for step in steps if step in os.environ.get("STEPS", step).split()]
    assert steps, "STEPS names no step of this agent"
    round, passed = Round(product, start_agent(cli, scenarios=SCENARIOS)), []
    try:
        for step in steps:
            getattr(round, step)()
            passed.append(step)
        assert {pane["agent"] for pane in round.watch.of("pane")} <= {None, round.traits.profile}
    except AssertionError as error:
        error.add_note(f"Passed: {' '.join(passed)}\n{round.describe()}")
        raise
    finally:
        if os.environ.get("SAVE"):
            save_result(cli, passed)
