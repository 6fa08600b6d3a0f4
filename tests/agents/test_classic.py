import shlex
import sys

import pytest

from agentwire_tui.agents.answering import answer
from agentwire_tui.agents.dialog import DialogOption, dialog_from_groups
from agentwire_tui.agents.driver import AnswerError
from agentwire_tui.agents.screen_state import ScreenState
from tests.agents.live import Live
from tests.agents.screens import read, screen_of

OPTIONS = "❯ 1. Redis\n     Shared by workers\n  2. Type something.\n"
QUESTION = f" ☐ Cache\n\nWhich store?\n\n{OPTIONS}"
# Asks twice, and shows every key that it gets.
PROGRAM = f"""
import os, tty
tty.setcbreak(0)
for _ in range(2):
    print({QUESTION!r}, end="", flush=True)
    keys = os.read(0, 99)
    while keys.startswith(b"2") and not keys.endswith(b"\\n"):
        keys += os.read(0, 99)
    print("got", repr(keys.decode()), end="\\n\\n", flush=True)
print("spare", os.read(0, 99))
"""


@pytest.mark.parametrize(
    ("text", "header", "question"),
    [
        (QUESTION, "Cache", "Which store?"),
        (f"earlier output\n{QUESTION}\n> ", "Cache", "Which store?"),
        (f"{QUESTION}Choice [1-2]: ", "Cache", "Which store?"),
        (f"{QUESTION}\nEnter to select · ↑/↓ to navigate · Esc to cancel\n", "Cache", "Which store?"),
        (f"←  ☐ Cache  ☐ Auth  ✔ Submit  →\n\nWhich store?\n\n{OPTIONS}", "Cache", "Which store?"),
        (f"☐ Cache\n\nWe need a store.\nPick one\n\n{OPTIONS}", "Cache", "We need a store. Pick one"),
        (f"Which store?\n\n{OPTIONS}", "Which", "Which store?"),
    ],
)
def test_the_classic_shapes_are_recognised(text, header, question):
    screen_state = read(screen_of(text))
    assert (screen_state.agent, screen_state.state) == (None, "blocked")
    assert (screen_state.dialog.header, screen_state.dialog.question) == (header, question)
    assert screen_state.dialog.options == (
        DialogOption(1, "Redis", "Shared by workers"),
        DialogOption(2, "Type something.", "", True),
    )


@pytest.mark.parametrize(
    "text",
    [
        f"{QUESTION}$ ",
        f"{QUESTION}ada@box:~$ ls",
        f"{QUESTION}❯ ",
        f"{QUESTION}Using Redis\n",
        f"{QUESTION}\n    indented output\n",
        f"{QUESTION}Choice: 1",
        f"{QUESTION}Results:\n",
        "What is left to do?\n\n  1. Tests\n  2. Docs\n",
        "Steps\n\n1. Tests\n2. Docs\nShall I go on?",
        "",
    ],
)
def test_other_text_is_no_question(text):
    assert read(screen_of(text)) == ScreenState()


async def test_it_is_answered_with_a_digit_and_no_enter(tmux):
    live = Live(tmux, tmux.new_session("asks", shlex.join([sys.executable, "-c", PROGRAM])))
    await live.answer(await live.dialog(), "redis")
    await live.answer(await live.dialog(), text="A file")
    assert [row for row in tmux.screen(live.pane).split("\n") if row.startswith(("got", "spare"))] == [
        "got '1'",
        r"got '2A file\n'",
    ]


async def test_a_popup_triggers_dialog_is_answered_the_same_way(tmux):
    dialog = dialog_from_groups(None, "Which store?", OPTIONS)

    def read_trigger(screen):
        text = "\n".join(screen.rows)
        return ScreenState(state="blocked", dialog=dialog) if "got" not in text else ScreenState()

    live = Live(tmux, tmux.new_session("asks", shlex.join([sys.executable, "-c", PROGRAM])))
    await live.dialog()
    await answer(live.terminal, read_trigger, dialog, ["1"], None)
    tmux.wait_for_screen(live.pane, "got '1'")
    with pytest.raises(AnswerError, match="has gone; nothing was sent"):
        await answer(live.terminal, read_trigger, dialog, ["1"], None)
