"""Every kind of answer on the real agents, confirmed by what reaches the model."""

import re

import pytest

from agentwire_tui.agents.driver import AnswerError
from tests.agents.live import Live, question
from tests.support.agents import CLIS, start_agent  # noqa: F401
from tests.support.waiting import wait_for

pytestmark = pytest.mark.agents

ASKING = ["claude", "claude-old", "gemini"]
QUEUE = question("Which queue should carry the jobs?", "Queue", ["Kafka", "NATS", "Plain files", "Rabbit"])
TARGETS = question("Which targets do we build?", "Targets", ["Linux", "macOS", "Windows", "BSD"], multi=True)
LICENCE = question("Under which licence?", "Licence", ["MIT", "Apache"])
SCENARIOS = {
    "queue": [{"ask": [QUEUE]}],
    "targets": [{"ask": [TARGETS]}],
    "three": [{"ask": [QUEUE, TARGETS, LICENCE]}],
    "aside": [{"ask": [QUEUE]}, {"wait": 60, "text": "Carried on."}],
    "buried": [
        {"ask": [QUEUE]},
        {"text": "More work.\n\n" * 30 + "Nearly there. " * 200, "pace": 0.05, "chunk": 8},
    ],
    "later": [{"wait": 3, "ask": [QUEUE]}],
    "twice": [{"shell": "mktemp made.XXXX", "why": "Make a file"}] * 2,
    "chain": [
        {"shell": "touch first", "why": "One"},
        {"ask": [TARGETS]},
        {"shell": "touch second", "why": "Two"},
    ],
}


@pytest.fixture
def start(start_agent, tmux):  # noqa: F811
    def start(cli, **options):
        agent = start_agent(cli, scenarios=SCENARIOS, **options)
        return agent, Live(tmux, agent.pane)

    return start


async def ask(agent, live, scenario):
    await live.idle()
    agent.submit(f"scenario {scenario}")
    return await live.dialog()


def last_answer(agent, count):
    wait_for(lambda: len(agent.log("tool_result")) >= count, describe=agent.screen)
    assert len(agent.log("tool_result")) == count
    return re.sub(r"\\+n|\r", "\n", agent.log("tool_result")[-1])


def named(text, asked):
    return {option["label"] for option in asked["options"] if option["label"] in text}


@pytest.mark.parametrize(("cli", "size"), list(zip(ASKING, [(40, 30), (200, 50), (80, 24)], strict=True)))
async def test_single_choice_and_free_text(start, cli, size):
    agent, live = start(cli, size=size)
    await live.answer(await ask(agent, live, "queue"), "rab")
    assert named(last_answer(agent, 1), QUEUE) == {"Rabbit"}

    await live.answer(await ask(agent, live, "queue"), text="2 pigeons 🕊, naïvely\n日本語 too")
    assert "2 pigeons 🕊, naïvely\n日本語 too" in last_answer(agent, 2)

    # The user has left the cursor in the free-text row, where a digit would be typed.
    for count, choices, text, expected in ((3, ["2"], None, "NATS"), (4, [], "Carrier", "Carrier")):
        dialog = await ask(agent, live, "queue")
        await live.press("5", "x", "y")
        assert (await live.dialog()).id == dialog.id
        await live.answer(dialog, *choices, text=text)
        assert re.search(f'"{expected}', last_answer(agent, count))


@pytest.mark.parametrize(("cli", "size"), list(zip(ASKING, [(48, 16), (80, 24), (120, 40)], strict=True)))
async def test_multi_select_ends_with_the_chosen_ticks(start, cli, size):
    agent, live = start(cli, size=size)
    dialog = await ask(agent, live, "targets")
    await live.press("1", "2")
    await live.answer(dialog, "macOS", "4")
    assert named(last_answer(agent, 1), TARGETS) == {"macOS", "BSD"}

    await live.answer(await ask(agent, live, "targets"), "Windows", text="Haiku")
    assert named(last_answer(agent, 2), TARGETS) == {"Windows"}
    assert "Haiku" in last_answer(agent, 2)

    await live.answer(await ask(agent, live, "targets"), text="Plan 9")
    assert named(last_answer(agent, 3), TARGETS) == set()
    assert "Plan 9" in last_answer(agent, 3)

    dialog = await ask(agent, live, "targets")
    await live.press(*["Down"] * (5 if cli == "gemini" else 4), "z")
    await live.answer(dialog, "Linux")
    assert re.search(r'"Linux\\?"', last_answer(agent, 4))


@pytest.mark.parametrize("cli", ASKING)
async def test_each_tab_is_a_prompt(start, cli):
    agent, live = start(cli, size=(90, 40))
    first = await ask(agent, live, "three")
    with pytest.raises(AnswerError, match="no such tab; nothing was sent"):
        await live.switch_tab(first, -1)
    await live.switch_tab(first, 2)
    await live.switch_tab(await live.dialog("licence"), -2)
    await live.answer(await live.dialog("queue"), "Plain files")
    second = await live.dialog("targets")
    assert [(tab.answered, tab.current) for tab in second.tabs[:2]] == [(True, False), (False, True)]
    assert not any(option.checked for option in second.options)
    await live.answer(second, "1", "3")
    await live.answer(await live.dialog("licence"), text="Unlicense")
    review = await live.dialog("Unlicense")
    assert not agent.log("tool_result")
    await live.answer(review, "Submit answers")
    result = last_answer(agent, 1)
    assert named(result, QUEUE) | named(result, TARGETS) == {"Plain files", "Linux", "Windows"}
    assert "Unlicense" in result


@pytest.mark.parametrize("cli", CLIS)
async def test_permissions_get_one_key_each(start, cli):
    agent, live = start(cli, size=(70, 30))
    dialog = await ask(agent, live, "twice")
    assert "mktemp made.XXXX" in dialog.detail
    await live.answer(dialog, "1")
    last_answer(agent, 1)
    await live.answer(await live.dialog("mktemp"), "No")
    await live.idle()
    assert len(list(agent.project.glob("made.*"))) == 1

    await live.answer(await ask(agent, live, "write"), "1")
    wait_for((agent.project / "notes.md").exists)
    await live.answer(await ask(agent, live, "edit"), "1")
    wait_for(lambda: "{name}" in (agent.project / "app.py").read_text())
    if cli == "codex":
        return

    first = await ask(agent, live, "chain")
    await live.answer(first, "1")
    await live.answer(await live.dialog("targets"), "BSD")
    second = await live.dialog("touch second")
    with pytest.raises(AnswerError, match="another prompt now; nothing was sent"):
        await live.answer(first, "1")
    await live.answer(second, "No")
    await live.idle()
    assert [(agent.project / name).exists() for name in ("first", "second")] == [True, False]


async def test_codex_questions_are_opened(start):
    agent, live = start("codex", size=(60, 24))
    dialog = await ask(agent, live, "aside")
    assert [option.label for option in dialog.options] == ["Kafka", "NATS", "Plain files", "Rabbit", "Other"]
    agent.type("half a thought")
    await live.answer(dialog, "Plain")
    assert named(agent.wait_for_log("user", "Plain files"), QUEUE) == {"Plain files"}
    await live.until(lambda screen_state: screen_state.draft == "half a thought")
    await live.press("C-u")

    dialog = await ask(agent, live, "aside")
    await live.press("S-Left")
    assert (await live.dialog()).id == dialog.id
    await live.answer(dialog, text="2 pigeons 🕊\nand a hawk")
    agent.wait_for_log("user", r"2 pigeons 🕊(\n|\\n)and a hawk")

    dialog = await ask(agent, live, "buried")
    await live.until(lambda _: "Which queue" not in agent.screen())
    assert (await live.dialog()).id == dialog.id
    live.screen_state = None  # as for an engine that starts now
    revealed = await live.reveal(await live.dialog())
    assert (revealed.question, revealed.options, revealed.more) == (dialog.question, dialog.options, False)
    await live.answer(revealed, "NATS")
    agent.wait_for_log("user", "NATS")


async def test_a_draft_survives_in_claude(start):
    agent, live = start("claude")
    agent.submit("scenario later")
    agent.type("and then\ndeploy it")
    dialog = await live.dialog()
    assert live.screen_state.draft == "and then\ndeploy it"
    await live.answer(dialog, "NATS")
    assert named(last_answer(agent, 1), QUEUE) == {"NATS"}
    await live.steady(
        lambda screen_state: screen_state.state == "idle" and screen_state.draft == "and then\ndeploy it"
    )


async def test_a_scrolling_list_is_revealed_and_left_as_it_was(start):
    agent, live = start("gemini")
    dialog = await ask(agent, live, "queue")
    assert dialog.more
    await live.press("Down")
    whole = await live.reveal(dialog)
    assert [option.label for option in whole.options[3:]] == ["Rabbit", "Enter a custom value"]
    assert (whole.id, whole.more, live.screen_state.on_screen.cursor) == (dialog.id, False, 2)
    await live.answer(whole, "5", text="Owls")
    assert "Owls" in last_answer(agent, 1)
    await live.answer(await ask(agent, live, "targets"), "All of the above")
    assert len(named(last_answer(agent, 2), TARGETS)) == 4


async def test_options_that_ignore_their_digit(start):
    agent, live = start("claude-old")
    await live.answer(await ask(agent, live, "ask-preview"), "Stacked")
    assert '"Stacked"' in last_answer(agent, 1)
    await live.answer(await ask(agent, live, "queue"), "Chat about this")
    assert "clarify" in last_answer(agent, 2)


@pytest.mark.parametrize("cli", ["claude", "claude-old"])
async def test_plans(start, cli):
    agent, live = start(cli, size=(80, 30), args=["--permission-mode", "plan"])
    dialog = await ask(agent, live, "plan")
    assert (dialog.kind, "2. Write test_app.py" in dialog.detail) == ("plan", True)
    await live.answer(dialog, text="Test the empty name first")
    agent.wait_for_log("tool_result", "Test the empty name first")
    await live.answer(await ask(agent, live, "plan"), "Yes, manually")
    agent.wait_for_log("tool_result", "approved your plan")


@pytest.mark.parametrize(
    ("cli", "choice"),
    [("claude", "Yes"), ("claude-old", "Yes"), ("codex", "Trust"), ("gemini", "Trust folder")],
)
async def test_trusting_a_folder(start, cli, choice):
    agent, live = start(cli, size=(48, 30), trusted=False)
    dialog = await live.dialog()
    assert dialog.kind == "trust"
    await live.answer(dialog, choice)
    await live.until(lambda screen_state: screen_state.agent and screen_state.state == "idle", timeout=60)
    agent.wait_until_ready()
    agent.submit("hello there")
    agent.wait_for_log("user", "hello there")


@pytest.mark.parametrize(
    ("cli", "size", "env"),
    [
        ("claude", (100, 30), {"CLAUDE_CODE_NO_FLICKER": "0"}),
        ("claude", (100, 30), {"NO_COLOR": "1"}),
        ("claude", (120, 10), {}),
        ("gemini", (100, 30), {"COLORTERM": "truecolor"}),
    ],
)
async def test_other_display_settings(start, cli, size, env):
    agent, live = start(cli, size=size, env=env)
    await live.answer(await ask(agent, live, "targets"), "BSD", text="Haiku")
    assert named(last_answer(agent, 1), TARGETS) == {"BSD"}
    await live.answer(await ask(agent, live, "shell"), "1")
    assert "42" in last_answer(agent, 2)
    await live.idle()
    assert live.lines()[-1] == "Done."
    assert not any("scenario" in line for line in live.lines())
