"""The skill teaches commands that exist, and the real agents find it."""

import re
import shlex
from itertools import takewhile
from types import SimpleNamespace

import pytest
import yaml

from agentwire_tui.cli.grammar import parse_arguments


def test_every_command_in_it_is_accepted(run_setup):
    text = run_setup("skill")
    commands = set()
    for line in re.findall(r"(?m)^agentwire-tui (.*)", text):
        words = takewhile(lambda word: word != "<", shlex.split(line, comments=True))
        commands.add(parse_arguments(list(words)).command)
    assert commands >= {"panes", "ask", "send", "wait", "read", "prompts", "answer"}
    assert yaml.safe_load(text.split("---\n")[1])["name"] == "agentwire-tui"


@pytest.mark.agents
@pytest.mark.parametrize("cli", ["claude", "codex", "gemini"])
def test_an_agent_tells_its_model_of_the_skill(start_agent, run_setup, sandbox, cli):
    run_setup("skill", cli, "--write")
    (sandbox / "project").mkdir()
    agent = start_agent(cli, beside=SimpleNamespace(state=sandbox))  # so that it has our home
    agent.submit("hello")
    agent.wait_for_log("user", "hello")
    assert re.search("- agentwire-tui:|<name>agentwire-tui<", (agent.state / "last-request.json").read_text())
