import subprocess
import sys

import pytest

from agentwire_tui.config.examples import failures
from agentwire_tui.config.fields import trigger_from_fields
from agentwire_tui.features.editor.starters import starters
from agentwire_tui.triggers.answers import matches_whole_command
from agentwire_tui.triggers.block_search import blocks_in
from agentwire_tui.triggers.matcher import Matcher

ON_TEXT = [name for name, each in starters().items() if each["group"] != "Answers"]
ON_LINES = [name for name in ON_TEXT if starters()[name]["fields"].get("mode") != "block"]


def trigger_of(name):
    trigger, problems = trigger_from_fields(name, starters()[name]["fields"])
    assert problems == []
    return trigger


@pytest.mark.parametrize("name", ON_TEXT)
def test_a_starter_passes_its_examples_and_neither_speaks_nor_types(name):
    trigger = trigger_of(name)
    assert trigger.examples.match and trigger.examples.no_match
    assert list(failures(trigger)) == []
    assert {action.kind for action in trigger.actions} <= {"notify", "log"}


def test_the_starter_that_answers_allows_only_looking():
    pattern = trigger_of("allow_git_status").if_command
    assert all(
        matches_whole_command(pattern, command)
        for command in ("git status", "git diff --stat", "git log --oneline -5")
    )
    assert not any(
        matches_whole_command(pattern, command)
        for command in ("git diff --output=x", "git log; rm x", "git push")
    )


def test_whole_tracebacks_as_python_prints_them():
    program = "import json\ntry: json.loads('{')\nexcept ValueError: raise KeyboardInterrupt"
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    found = blocks_in(Matcher([trigger_of("whole_traceback")], print), printed)
    errors = [match.named["error"].partition(":")[0] for match in found]
    assert errors == ["json.decoder.JSONDecodeError", "KeyboardInterrupt"]


def test_no_line_fires_two_starters():
    triggers = [trigger_of(name) for name in ON_LINES]
    matcher = Matcher(triggers, lambda *_: pytest.fail("too slow"))
    for trigger in triggers:
        for line in trigger.examples.match:
            assert [match.trigger.name for match in matcher.find(line)] == [trigger.name]


@pytest.mark.parametrize(
    "name", [name for name in ON_LINES if starters()[name]["group"] != "Waiting for you"]
)
def test_a_starter_sees_a_tool_that_an_agent_runs(name):
    trigger = trigger_of(name)
    matcher = Matcher([trigger], lambda *_: pytest.fail("too slow"))
    assert all(matcher.find(f"  ⎿  {line}") for line in trigger.examples.match)
