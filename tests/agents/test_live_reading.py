"""The real agents at other sizes and with other words than the recordings have."""

import asyncio
import random

import pytest

from agentwire_tui.agents.output import output_lines
from agentwire_tui.text.screen import squeeze
from tests.agents.live import Live, question
from tests.support.agents import CLIS, start_agent  # noqa: F401

pytestmark = pytest.mark.agents

WIDTHS = (200, 80, 48, 40)
WORDS = "a to the cache worker refused seventeen connections while upstream naïve retries /var/lib/app x86_64"
LABELS = [
    "Keep the old cluster running beside the new one for a whole week",
    "Switch at once",
    "Run `make` again",
]
ASKED = question("Which of these ways of moving the data over do you want me to prepare?", "Move", LABELS)
COMMAND = "mkdir -p build/reports && touch build/reports/first-of-many.txt build/reports/second.txt"
SPEECH = 'say "The build has finished and all of the forty tests are green"'


def sentences(count):
    chance = random.Random(count)
    return [
        f"Note{n} " + " ".join(chance.choices(WORDS.split(), k=chance.randint(2, 22))) for n in range(count)
    ]


SCENARIOS = {
    "ask": [{"ask": [ASKED]}, {"wait": 60, "text": "Carried on."}],
    "run": [{"shell": COMMAND, "why": "Make room for the reports"}],
    "change": [
        {"read": "app.py"},
        {"edit": "app.py", "old": "def greet(name):", "new": f"def greet(name):  # {WORDS}"},
    ],
    "tall": [{"shell": "\n".join(f"touch part-{n}.txt" for n in range(60)), "why": "Make the parts"}],
    "prose": [{"text": "\n\n".join(sentences(12))}],
    "speak": [{"shell": f"{SPEECH}; sleep 2", "why": "Speak", "escalate": False}],
}


@pytest.fixture
def start(start_agent, tmux):  # noqa: F811
    def start(cli, size):
        agent = start_agent(cli, size=size, scenarios=SCENARIOS)
        return agent, Live(tmux, agent.pane)

    return start


def labels(dialog):
    """Without spaces, since a path that meets the pane's edge may lose or gain one."""
    return [squeeze(option.label) for option in dialog.options[:3]]


async def resize(live, width, height):
    """Returns once the agent has repainted, which tmux's own reflow of the old frame precedes.

    A capture can show half of a repaint, unlike the engine's frames. So it is read once it stands still.
    """
    live.tmux.resize(live.pane, width, height)
    ends = []
    while len(ends) < 10 or len(set(ends[-10:])) > 1:
        ends.append(tuple(filter(None, (await live.terminal.capture()).rows))[-3:])
        await asyncio.sleep(0.02)
    await live.steady(lambda screen_state: screen_state.on_screen, looks=25)


@pytest.mark.parametrize("cli", CLIS)
async def test_dialogs_keep_their_id_and_options_when_resized(start, cli):
    agent, live = start(cli, (120, 50))
    for scenario, refusal in (("run", "No"), ("change", "No"), ("ask", "Switch")):
        agent.submit(f"scenario {scenario}")
        first = await live.dialog()
        for width in WIDTHS:
            await resize(live, width, 50)
            assert live.screen_state.dialog.id == first.id, f"{first}\n{live.screen_state.dialog}"
            fresh = live.screen_state.on_screen.dialog
            assert labels(fresh) == labels(first)
            if scenario == "run":
                assert "".join(fresh.command.drawn.split()) == "".join(COMMAND.split()), agent.screen()
                assert live.screen_state.dialog.command.exact == (COMMAND if width == 200 else None)
        await live.answer(first, refusal)
        live.tmux.resize(live.pane, 120, 50)
        if scenario != "ask":
            await live.idle()
    assert (first.question, [option.label for option in first.options[:2]]) == (ASKED["question"], LABELS[:2])


@pytest.mark.parametrize("cli", CLIS)
async def test_dialogs_taller_than_the_pane(start, cli):
    agent, live = start(cli, (60, 20))
    agent.submit("scenario tall")
    dialog = await live.dialog()
    is_whole = all(f"part-{n}.txt" in dialog.detail for n in range(60))
    assert is_whole != ("not shown in the pane" in dialog.detail)
    await resize(live, 70, 24)
    assert live.screen_state.dialog.id == dialog.id
    await live.answer(dialog, "No")
    await live.idle()

    live.tmux.resize(live.pane, 40, 14)
    await live.idle()
    agent.submit("scenario run")
    await live.answer(await live.dialog(), "No")
    await live.idle()
    assert [path.name for path in agent.project.glob("[!.]*")] == ["app.py"]
    agent.submit("scenario ask")
    await live.answer(await live.dialog(), "2")
    agent.wait_for_log("user" if cli == "codex" else "tool_result", "Switch at once")


@pytest.mark.parametrize("cli", CLIS)
async def test_wrapped_lines_come_out_whole(start, cli):
    agent, live = start(cli, (48, 90))
    message = [f"error: {WORDS}", "scenario prose"]
    agent.submit("\n\n".join(message))
    agent.wait_for_log("reply_done", "")
    await live.idle()
    assert live.lines()[-12:] == sentences(12)
    assert live.lines("echo") == message
    if cli != "codex":  # it cuts a command off at the pane's edge
        agent.submit("scenario speak")
        await live.until(lambda _: any(SPEECH in line for line in live.lines() + live.lines("dialog")))


@pytest.mark.parametrize("cli", ["claude", "codex"])
async def test_paging_back_and_menus(start, cli):
    agent, live = start(cli, (70, 24))
    agent.submit("scenario burst")
    await live.until(lambda _: "End of the report." in live.lines())
    await live.idle()
    await live.press("PPage")
    assert (live.screen_state.state, live.screen_state.scrolled) == ("idle", True)
    assert all(line.endswith("lazy dog.") or "BUILD" in line for line in live.lines())
    await live.press("C-End")
    assert not live.screen_state.scrolled

    agent.submit("scenario working")
    await live.until(lambda screen_state: screen_state.state == "working")
    await live.terminal.press("PPage")
    await live.until(lambda screen_state: screen_state.scrolled and screen_state.state == "working")
    await live.terminal.press("C-End")
    await live.until(lambda screen_state: not screen_state.scrolled)
    await live.terminal.press(live.screen_state.profile.interrupt_key)
    await live.idle()

    await live.terminal.press("C-u")
    await live.steady(lambda screen_state: not screen_state.draft)
    agent.submit("/model")
    dialog = await live.dialog("Select")
    assert (live.screen_state.agent, dialog.kind, dialog.command) == (cli, "menu", None)
    assert output_lines(live.screen, live.screen_state) is None
