"""A real agent in one pane, and the real dashboard or `answer` in another. The mock's log is the judge."""

import pytest

from agentwire_tui.base.errors import Refused
from tests.support.dashboard import Dashboard
from tests.support.printer import Printer
from tests.support.waiting import wait_for

pytestmark = pytest.mark.agents


def play(agent, watch, scenario):
    watch.wait_for_pane(agent.pane, state="idle", timeout=60)
    prompts = len(watch.of("prompt"))
    agent.submit(f"scenario {scenario}")
    return prompts


def says_hello_once(agent, watch, tmux):
    play(agent, watch, "stream")
    tmux.wait_for_screen(agent.pane, "The parser is next", 60)
    watch.wait_for_pane(agent.pane, state="idle")
    watch.fence(Printer(tmux))
    assert watch.texts("say_command") == ['say "Hello there"']


@pytest.mark.parametrize("cli", ["claude", "claude-old"])
def test_claude_code_is_answered_from_the_dashboard(product, tmux, start_agent, cli):
    agent = start_agent(cli)
    watch, dashboard = product.watch(), Dashboard(product)
    says_hello_once(agent, watch, tmux)
    dashboard.sees('say_command .*say "Hello there"')

    play(agent, watch, "ask-single")
    dashboard.answer("Which database should the service use", "2")
    agent.wait_for_log("tool_result", "SQLite")

    play(agent, watch, "ask-multi")
    dashboard.answer("Which checks should run", "1", "3", "Enter")
    agent.wait_for_log("tool_result", '"Lint, Unit tests"')

    play(agent, watch, "ask-single")
    dashboard.answer("Which database should the service use", "4", "DuckDB; 1 file", "Enter")
    agent.wait_for_log("tool_result", '"DuckDB; 1 file"')

    play(agent, watch, "ask-tabs")
    dashboard.answer("Which database should the service use", "3")
    dashboard.answer("Which checks should run", "2", "Enter")
    dashboard.answer("Where should it be deployed", "2")
    dashboard.answer("Submit answers", "1")
    agent.wait_for_log("tool_result", "(?s)Redis.*Types.*Bare metal")

    play(agent, watch, "shell")
    dashboard.answer(r"(?s)Do you want to proceed.*touch marker\.txt.*1  Yes", "1")
    agent.wait_for_log("tool_result", "^42")
    assert (agent.project / "marker.txt").exists()
    wait_for(lambda: not dashboard.popup())
    assert (len(watch.of("prompt")), watch.of("warning")) == (8, [])


@pytest.mark.parametrize("cli", ["codex", "gemini"])
@pytest.mark.parametrize("coloured", [False, True], ids=["plain", "coloured"])
def test_other_agents_are_answered_by_the_command(product, tmux, start_agent, cli, coloured):
    agent = start_agent(cli, coloured=coloured)
    watch = product.watch()
    says_hello_once(agent, watch, tmux)

    def answer(scenario, *arguments):
        prompt = watch.wait("prompt", play(agent, watch, scenario) + 1, timeout=60)
        product.run("answer", cli, *arguments, "--id", prompt["id"])
        return prompt

    # Codex takes an answer as a message of the user's, and has no multi-select.
    question, logged_as = ("ask-async", "user") if cli == "codex" else ("ask-single", "tool_result")
    answer(question, "sqlite")
    agent.wait_for_log(logged_as, "SQLite")
    answer(question, "--text", "DuckDB; 1 file")
    agent.wait_for_log(logged_as, "DuckDB; 1 file")
    if cli == "gemini":
        answer("ask-multi", "Lint", "Coverage")
        agent.wait_for_log("tool_result", "Lint, Coverage")
    assert "touch marker.txt" in answer("shell", "1")["detail"]
    agent.wait_for_log("tool_result", r"\b42\b")


def test_a_list_that_scrolls_is_whole_in_the_popup(product, start_agent):
    agent = start_agent("gemini")
    watch, dashboard = product.watch(), Dashboard(product)
    play(agent, watch, "ask-multi")
    dashboard.answer("(?s)Coverage.*Enter a custom value", "4", "Enter")
    agent.wait_for_log("tool_result", r"(?s)^(?!.*Lint).*Coverage")


def test_an_agent_is_interrupted_only_while_it_works(product, start_agent):
    agent = start_agent("claude")
    watch = product.watch()
    with pytest.raises(Refused, match="not at work"):
        product.request("interrupt", target="claude")
    play(agent, watch, "slow")
    agent.tmux.wait_for_screen(agent.pane, "part 1")
    product.request("interrupt", target="claude")
    wait_for(lambda: agent.log("reply_aborted"))
