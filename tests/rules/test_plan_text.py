import pytest

from agentwire_tui.features.chat.outbound.output_class import OutputClass, classify
from agentwire_tui.features.rules.plan_text import find_plan, is_proposal

TWO = "1. The parser\n2) The tests"
THREE = "1. Read the test\n2. Fix: the parser\n3. Run the suite"


@pytest.mark.parametrize(
    ("header", "title"),
    [
        ("## Plan", "Plan"),
        ("# PLAN for today", "PLAN for today"),
        ("Plan:", "Plan"),
        ("**Plan:**", "Plan"),
        ("Here's my plan:", "Here's my plan"),
        ("Here is the plan.", "Here is the plan."),
        ("I’ll follow this plan", "I’ll follow this plan"),
        ("i will use the following plan:", "i will use the following plan"),
        ("Plan", "Plan"),
        ("Implementation Plan", "Implementation Plan"),
        ("Plan to split the parser", "Plan to split the parser"),
    ],
)
def test_a_header_and_two_steps_after_it(header, title):
    plan = find_plan(f"1. Earlier\r\n{header}\r\nSome words.\r\n  {TWO}")
    assert (plan.title, plan.steps) == (title, ("The parser", "The tests"))


@pytest.mark.parametrize(
    "text",
    [
        "Plan:\n1. One step",
        f"{TWO}\nPlan:",
        f"Planets\n{TWO}",
        f"Plan ahead, or you will regret it.\n{TWO}",
        "1. Read it\n2. Fix it",
        "1. Read it\n3. Fix it\n4. Run it",
        "1. Read it\n2. Apples\n3. Pears",
        "1.Read it\n2.Fix it\n3.Run it",
        f"Plan:{' and on' * 2000}\n{TWO}",
    ],
    ids=lambda text: text[:20],
)
def test_what_is_no_plan(text):
    assert find_plan(text) is None


def test_without_a_header_the_longest_run_needs_three_verbs_in_five():
    plan = find_plan(f"{TWO}\n\n4. Add x\n5. Apples\n6. Wire, then y\n7. Pears\n8. WRAP z")
    assert (plan.title, len(plan.steps), plan.steps[0]) == ("Plan", 5, "Add x")


@pytest.mark.parametrize(
    ("text", "proposes"),
    [
        (THREE, True),
        (f"I've looked at the parser.\n{THREE}", True),
        (f"I fixed the typo.\nNext I would:\n{THREE}", True),
        (f"I added a stub.\n{THREE}\nShall I go ahead?", True),
        (f"Here is what I did:\n{THREE}", False),
        (f"Summary\n{THREE}\nLet me know if you want more.", False),
        (f"Done.\n{THREE}", False),
        (f"I've made these changes:\n{THREE}", False),
        (f"{THREE}\nAll tests pass.", False),
        (f"To try it:\n{THREE}", False),
        ("Plan\n1. Added a test\n2. Fixed the parser", False),
        ("Plan\n1. Add a test ✓\n2. [x] Fix the parser", False),
    ],
)
def test_a_report_is_no_proposal(text, proposes):
    assert is_proposal(find_plan(text)) == proposes


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("  \n ok go \n", OutputClass.NOISE),
        (f"## Plan\n{TWO}", OutputClass.PLAN_OUTPUT),
        (f"Plan\n\n{TWO}", OutputClass.PLAN_OUTPUT),
        ("Here's the plan: wait and see", OutputClass.AGENT_MESSAGE),
        (f"I'll follow this plan\n{TWO}", OutputClass.AGENT_MESSAGE),
        ("The build is **green** now", OutputClass.AGENT_MESSAGE),
        ("Let me look.\n$ ls", OutputClass.AGENT_MESSAGE),
        ("Let me look.\n$ make\nmain.c:3: error", OutputClass.CLI_OUTPUT),
        ('Traceback (most recent call last):\n  File "a.py"', OutputClass.CLI_OUTPUT),
        ("total 48 blocks\n" * 20 + "I will stop.", OutputClass.CLI_OUTPUT),
    ],
)
def test_the_four_classes(text, kind):
    assert classify(text) is kind
