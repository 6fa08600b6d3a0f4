"""What the live round leaves out for Qwen Code, pi and Aider."""

import pytest

from tests.agents.live import question
from tests.agents.test_live_round import PATIENCE, SCENARIOS, Round
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.agents, pytest.mark.full_matrix, pytest.mark.timeout(600)]

QUEUE = question("Which queue should carry the jobs?", "Queue", ["Kafka", "NATS"])
TARGETS = question("Which targets do we build?", "Targets", ["Linux", "macOS", "BSD"], multi=True)
WRAPPED = f"echo {' '.join(f'word{n}' for n in range(40))} > wrapped"
MORE = {
    "queue": [{"ask": [QUEUE]}],
    "targets": [{"ask": [TARGETS]}],
    "both": [{"ask": [QUEUE, TARGETS]}],
    "wrapped": [{"shell": WRAPPED, "why": "Write many words"}],
    "hidden": [{"shell": "touch named\x1b]0;; touch hidden\x07", "why": "Make a file"}],
    "pair": [{"call": "exit_plan_mode", "args": {"plan": "# Test it\n\n1. Read app.py\n2. Write a test\n"}}],
    "broken": [{"text": "The first try gave this.\n\nBROKEN on the very first try, as it seems."}],
}
TALL = "\n".join(f"BROKEN is only what I call line {n} of my message" for n in range(45))


@pytest.fixture
def start(product, start_agent):
    def start(cli, **options):
        product.configure(
            broken="BROKEN .*",
            fence=r"FENCE-\d",
            allow={"event": "blocked", "if_command": "touch named", "action": "answer", "choice": "allow"},
        )
        round = Round(product, start_agent(cli, scenarios=SCENARIOS | MORE, **options))
        round.wait_for_state("idle" if options.get("trusted", True) else "blocked")
        return round

    return start


def fence(round):
    count = len(round.watch.of("hit", trigger="fence"))
    round.product.run("send", round.pane, "scenario fence", "--wait")  # Aider's modes add to its text
    round.watch.wait("hit", count + 1, trigger="fence", timeout=PATIENCE)
    round.finish()


@pytest.mark.parametrize(("cli", "size"), [("qwen", (80, 24)), ("pi", (60, 30)), ("aider", (48, 30))])
def test_pastes_turns_and_commands_in_a_small_pane(start, cli, size):
    round = start(cli, size=size, coloured=True)
    for text in (TALL, "word " * 300 + "end", "it costs 5$", "see @app.py"):
        round.product.run("send", round.pane, text, "--wait")
        wait_for(lambda text=text: any(text in each for each in round.agent.log("user")), PATIENCE)
        round.finish()
    round.send("scenario broken")
    round.watch.wait("turn", reply=MORE["broken"][0]["text"], timeout=PATIENCE)
    assert round.watch.texts("broken") == ["BROKEN on the very first try, as it seems."]
    assert round.watch.of("pane")[-1]["model"] and round.watch.of("pane")[-1]["context"]

    prompt = round.provoke("scenario wrapped")
    assert prompt["command"] == WRAPPED
    round.answer(prompt, round.traits.deny)
    round.finish()
    prompt = round.provoke("scenario hidden")
    assert prompt["command"] is None
    round.answer(prompt, round.traits.deny)
    fence(round)
    assert not any(map(round.has_file, ("wrapped", "hidden")))


def test_qwens_questions_changes_and_trust(start):
    round = start(
        "qwen",
        trusted=False,
        settings={".qwen/settings.json": {"security": {"folderTrust": {"enabled": True}}}},
    )
    round.answer(round.watch.wait("prompt", kind="trust"), "Trust folder")
    round.agent.wait_until_ready()

    def answer(*arguments, prompt):
        round.product.run("answer", round.pane, *arguments, "--id", prompt["id"])

    for scenario, arguments, expected in (
        ("queue", ["--text", "2 pigeons, naïvely"], "2 pigeons, naïvely"),
        ("targets", ["BSD", "Linux"], "Linux, BSD"),
        ("targets", ["macOS", "--text", "Plan 9"], "macOS, Plan 9"),
    ):
        answer(*arguments, prompt=round.provoke(f"scenario {scenario}"))
        round.agent.wait_for_log("tool_result", f": {expected}$", PATIENCE)
        round.finish()
    answer("NATS", prompt=round.provoke("scenario both"))
    answer(
        "BSD",
        prompt=round.watch.wait(
            "prompt", len(round.watch.of("prompt", header="Queue")) + 1, header="Targets"
        ),
    )
    answer("1", prompt=round.watch.wait("prompt", question="Ready to submit your answers?"))
    round.agent.wait_for_log("tool_result", r"(?s)NATS.*: BSD$", PATIENCE)
    round.finish()

    answer("allow", prompt=round.provoke("scenario write"))
    round.finish()
    answer("deny", prompt=round.provoke("scenario edit"))
    round.finish()
    assert round.has_file("notes.md") and "Hello, " not in (round.agent.project / "app.py").read_text()
    round.product.run("send", round.pane, "/plan", "--wait", "--force")
    prompt = round.provoke("scenario pair")
    assert prompt["kind"] == "plan" and "Write a test" in prompt["detail"]
    answer("allow", prompt=prompt)
    round.finish()


def test_aiders_modes_edits_and_interrupts(start):
    round = start("aider")
    for command, prompt in (("/ask", "ask>"), ("/multiline-mode", "ask multi>"), ("/multiline-mode", "ask>")):
        round.product.run("send", round.pane, command, "--wait", "--force")
        wait_for(lambda prompt=prompt: round.agent.screen().rstrip().endswith(f"\n{prompt}"), PATIENCE)
        fence(round)
    round.product.run("send", round.pane, "/clear", "--wait", "--force")
    round.product.run("send", round.pane, "/code", "--wait", "--force")
    prompt = round.provoke("scenario aider-edit")
    round.change_screen(lambda: round.tmux.keys(round.pane, "n", "o", "Left"))
    round.answer(prompt, "Yes")
    round.finish()
    assert "Hello, " in (round.agent.project / "app.py").read_text()

    round.send("scenario endless")
    for count in (1, 2):
        round.wait_for_state("working")
        round.product.run("send", round.pane, f"scenario endless, {count}", "--wait", "--interrupt")
    round.send("that will do", "--interrupt")
    round.finish()
    round.send("and nothing to stop", "--interrupt")
    fence(round)
    assert (round.agent.project / ".aider.chat.history.md").read_text().count("> ^C again to exit") == 3


@pytest.mark.parametrize(("cli", "leave"), [("qwen", "/quit"), ("pi", "/quit"), ("aider", "/exit")])
def test_an_exit_holds_messages_and_a_resumed_conversation_is_old(start, cli, leave):
    again = "--restore-chat-history" if cli == "aider" else "--continue"
    script = f'"$@"; PS1="me@host:~$ " bash --norc; exec "$@" {again}'
    round = start(cli, under=["/bin/bash", "-mc", script, "-"])
    round.send("scenario broken")
    round.watch.wait("turn", timeout=PATIENCE)
    round.product.run("send", round.pane, leave, "--wait", "--force")
    round.tmux.wait_for_screen(round.pane, r"me@host:~\$", PATIENCE)
    round.watch.wait_for_pane(round.pane, PATIENCE, agent=None)
    round.product.run("send", round.pane, "touch stray")
    round.watch.wait("delivery", text="touch stray", status="held")
    round.tmux.keys(round.pane, "C-d")
    round.wait_for_state("idle")
    round.agent.wait_until_ready()
    round.agent.submit("scenario fence")
    round.watch.wait("hit", trigger="fence", timeout=PATIENCE)
    assert len(round.watch.texts("broken")) == 1 and not round.has_file("stray")
