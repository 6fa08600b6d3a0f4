"""Session files of the real agents: what they fold, and whose file is whose."""

import json
import re
import time

import pytest

from tests.support.agents import CLIS
from tests.support.waiting import wait_for

pytestmark = pytest.mark.agents

# No pattern below is in the command, only in what it prints. It lingers, because on a busy machine
# Gemini CLI drops the output of a command that ends at once.
REPORT = (
    "python3 -c \"[print('FAI' + 'LED %s' if n == 30 else 'ok', n) for n in range(60)]; "
    'import time; time.sleep(1)"'
)
LONG_REPLY = "\n\n".join(
    ["error: the first line", *(f"Step {n} of the plan is done." for n in range(70)), "error: **the** last"]
)
TALL = "\n".join(f"touch file{n}" for n in range(70))
SUBSCRIBER = {"CLAUDE_CODE_OAUTH_TOKEN": "dummy", "ANTHROPIC_API_KEY": ""}  # only a subscription has a limit
RESUME_LAST = {"codex": ["resume", "--last"], "gemini": ["--resume", "latest"]}
ALLOW = {"event": "blocked", "if_command": r"python3 -c .*", "action": "answer", "choice": "allow"}


def run_tests(name, reply="The tests have run, and each needs a look."):
    return [
        {"text": "error: drawn before the tests", "shell": REPORT % name, "why": "Run the tests"},
        {"text": reply},
    ]


def in_lab(product, pattern, pane):
    found = product.run("test", pattern, "--pane", pane, "--json").stdout.splitlines()
    return sorted(json.loads(line)["line"].strip() for line in found)


def say(agent, watch, text):
    """Sends a message, and returns its turn."""
    count = len(watch.of("turn", pane=agent.pane))
    agent.submit(text)
    return watch.wait("turn", count + 1, timeout=60, pane=agent.pane)


@pytest.mark.every_agent
@pytest.mark.parametrize("cli", CLIS)
def test_folded_and_drawn_lines_fire_once_and_facts_are_whole(cli, product, start_agent):
    product.configure(
        failed="FAILED",
        error="error: .*",
        in_prose={"pattern": "FAILED|error: drawn", "in": ["prose"], "action": "log"},
        acting={"pattern": "FAILED", "action": "broadcast"},
        asked={"pattern": "FAILED", "in": ["output"], "action": "broadcast"},
        inner="return .Hello",
        allow=ALLOW,
    )
    scenarios = {
        "tests": run_tests("test_one", LONG_REPLY),
        "tall": [{"shell": TALL, "why": "Make the files"}],
        "long": [{"write": "src/long.py", "content": "".join(f"line_{n} = {n}\n" for n in range(90))}],
        "delegate": [{"delegate": "scenario inner"}],
        "inner": [{"read": "app.py"}],
    }
    agent, watch = start_agent(cli, scenarios=scenarios), product.watch()

    turn = say(agent, watch, "scenario tests")
    assert turn["reply"] == LONG_REPLY and turn["summary"].startswith("error: the first line Step 0")
    assert [(hit["line"], hit["source"]) for hit in watch.of("hit", trigger="failed")] == [
        ("FAILED test_one 30", "session")
    ]
    errors = ["error: drawn before the tests", "error: the first line", "error: the last"]
    assert sorted(text.replace("*", "") for text in watch.texts("error")) == errors
    assert (watch.texts("in_prose"), watch.texts("acting"), watch.texts("asked")) == (
        ["error: drawn"],
        [],
        ["FAILED"],
    )
    assert in_lab(product, "FAILED", agent.pane) == ["FAILED test_one 30"]
    assert len(in_lab(product, "error: .*", agent.pane)) == 3
    facts = watch.wait_for_pane(agent.pane, state="idle", limited=False, context=120)
    assert facts["title"] and facts["model"]

    if cli.startswith("claude"):
        agent.submit("/rename billing")  # which adds a row under its dialogs
        watch.wait_for_pane(agent.pane, title="billing")
    agent.submit("scenario tall")
    prompt = watch.wait("prompt", len(watch.of("prompt")) + 1)
    assert prompt["command"] == prompt["command_as_drawn"] == TALL
    product.run("answer", agent.pane, "1")
    assert watch.wait("turn", 2)["prompt"] in ("scenario tall", "")
    assert (agent.project / "file69").exists()

    agent.submit("scenario delegate")
    watch.wait("hit", trigger="inner", source="session")
    assert len(watch.texts("inner")) == len(watch.texts("failed")) == 1

    watch.wait("turn", 3, timeout=60)
    asked = len(watch.of("prompt"))
    agent.submit("scenario long")
    detail = watch.wait("prompt", asked + 1)["detail"]
    assert re.findall(r"line_(\d+)", detail) == list(map(str, range(90)))


def clear(agent):
    agent.submit("/clear")
    wait_for(lambda: "needs a look" not in agent.screen(), describe=agent.screen)
    agent.wait_until_ready()


def resume(agent, tmux, word, file):
    if agent.cli == "gemini":
        agent.submit("/resume")
        tmux.wait_for_screen(agent.pane, "Search: /")
        tmux.keys(agent.pane, "/")
        tmux.wait_for_screen(agent.pane, "Esc to cancel")
        tmux("send-keys", "-t", agent.pane, "-l", word)
        tmux.wait_for_screen(agent.pane, r"\(1 total")
        agent.press_until("Enter", lambda: "(1 total" not in agent.screen())
    else:
        agent.submit(f"/resume {file.removesuffix('.jsonl')[-36:]}")
    tmux.wait_for_screen(agent.pane, f"the {word} one needs a look")
    agent.wait_until_ready()


def bound_file(product, agent):
    return re.search(r"session file +(/\S+\.jsonl)", product.run("explain", agent.pane).stdout)[1]


@pytest.mark.parametrize("cli", CLIS)
def test_two_agents_in_one_folder_keep_their_own_hits_through_clear_and_resume(
    cli, product, start_agent, tmux
):
    product.configure(failed=r"FAILED \w+", look=r"the \w+ one needs a look", allow=ALLOW)
    words, after_clear = ("ruby", "jade"), {"ruby": "pink", "jade": "cyan"}
    scenarios = {
        word: run_tests(word, f"The tests have run, and the {word} one needs a look.") for word in words
    }
    scenarios |= {word: run_tests(word) for word in after_clear.values()}
    first = start_agent(cli, session="ruby", scenarios=scenarios)
    watch = product.watch()
    say(first, watch, "Hello ruby")  # or a second Gemini CLI would delete its file as empty
    agents = {"ruby": first, "jade": start_agent(cli, session="jade", scenarios=scenarios, beside=first)}

    def run_both(others):
        counts = {agent: len(watch.of("turn", pane=agent.pane)) + 1 for agent in agents.values()}
        for word, agent in agents.items():
            agent.submit(
                f"Please run the tests of scenario {others.get(word, word)} and tell me what you find"
            )
        for agent, count in counts.items():
            watch.wait("turn", count, timeout=60, pane=agent.pane)

    run_both({})
    files = {word: bound_file(product, agent) for word, agent in agents.items()}
    for agent in agents.values():
        clear(agent)
    run_both(after_clear)
    for word, agent in agents.items():
        resume(agent, tmux, word, files[word])
    run_both({})
    for word, agent in agents.items():
        wanted = [f"FAILED {word}", f"FAILED {after_clear[word]}", f"FAILED {word}"]
        assert (watch.texts("failed", pane=agent.pane), bound_file(product, agent)) == (wanted, files[word])
        assert watch.texts("look", pane=agent.pane) == [f"the {word} one needs a look"] * 2
        assert len(in_lab(product, "the .* one needs a look", agent.pane)) == 2

    # "claude-old" draws a conversation that it starts with before its input box.
    tmux("kill-pane", "-t", agents["jade"].pane)
    tmux.new_session("keep")
    tmux("kill-pane", "-t", first.pane)
    again = start_agent(
        cli, session="again", scenarios=scenarios, beside=first, args=RESUME_LAST.get(cli, ["--continue"])
    )
    tmux.wait_for_screen(again.pane, "one needs a look")
    say(again, watch, "scenario pink")
    assert (watch.texts("failed", pane=again.pane), watch.texts("look", pane=again.pane)) == (
        ["FAILED pink"],
        [],
    )


@pytest.mark.parametrize("cli", CLIS)
def test_a_usage_limit_holds_the_queue_until_it_ends(cli, product, start_agent):
    product.configure(resume={"event": "limit_reset", "action": "send_keys", "keys": "go on"})
    seconds = 7200 if cli == "claude-old" else 8  # it gives the time only to the minute
    env = SUBSCRIBER if cli.startswith("claude") else None
    agent, watch = start_agent(cli, scenarios={"limit": [{"limit": seconds}]}, env=env), product.watch()
    agent.submit("scenario limit")
    if cli in ("claude-old", "gemini"):
        watch.wait("prompt", kind="menu")
        product.run("answer", agent.pane, "Stop")
    until = watch.wait_for_pane(agent.pane, limited=True)["limited_until"]
    assert until is None if cli == "gemini" else -8 < until - time.time() - seconds < 61
    product.run("send", agent.pane, "one more thing")
    wait_for(lambda: any("usage limit" in one["reason"] for one in watch.of("delivery", status="held")))
    if cli in ("claude", "codex"):
        assert watch.wait("hit", trigger="resume")["time"] >= until
        agent.wait_for_log("user", "go on")
        assert watch.wait("delivery", text="one more thing", status="injecting")["time"] >= until
    assert not watch.of("turn", prompt="scenario limit")
