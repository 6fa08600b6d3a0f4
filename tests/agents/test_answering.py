"""The guards round an answer, on a terminal that shows one recorded screen after each key."""

import pytest

from agentwire_tui.agents import driver
from agentwire_tui.agents.answering import answer
from agentwire_tui.agents.driver import AnswerError
from tests.agents.screens import read, recorded

SHELL, QUESTION, IDLE = "claude-shell-120x40", "claude-ask-single-120x40", "claude-idle-120x40"


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(driver, "EFFECT_SECONDS", 0.2)


class Slides:
    def __init__(self, *screens):
        self.screens, self.sent = screens, []

    async def capture(self):
        return self.screens[min(len(self.sent), len(self.screens) - 1)]

    async def press(self, key):
        self.sent.append(key)

    paste = press

    async def answer(self, name, *choices, text=None):
        await answer(self, read, read(recorded(name)).dialog, choices, text)


@pytest.mark.parametrize(("choice", "key"), [("yes", "1"), ("NO", "4"), ("yes, and sw", "3"), (" 2 ", "2")])
async def test_a_choice_is_a_number_a_label_or_a_unique_start(choice, key):
    terminal = Slides(recorded(SHELL), recorded(IDLE))
    await terminal.answer(SHELL, choice)
    assert terminal.sent == [key]


@pytest.mark.parametrize(
    ("name", "choices", "text", "cause"),
    [
        (SHELL, ["Yes, and"], None, "fits more than one"),
        (SHELL, ["maybe"], None, "is not an option"),
        (SHELL, ["9"], None, "is not an option"),
        (SHELL, [""], None, "is not an option"),
        (SHELL, [], None, "no option was chosen"),
        (SHELL, ["1", "4"], None, "takes one answer"),
        (SHELL, [], "words", "takes no text"),
        (QUESTION, ["4"], None, "needs a text"),
        (QUESTION, ["1"], "words", "takes one answer"),
        (QUESTION, [], " \x1b\n", "text is empty"),
    ],
)
async def test_nonsense_is_refused_before_any_key(name, choices, text, cause):
    terminal = Slides(recorded(name))
    with pytest.raises(AnswerError, match=rf"{cause}.*no answer was sent. The options are: 1\. "):
        await terminal.answer(name, *choices, text=text)
    assert terminal.sent == []


@pytest.mark.parametrize(
    ("screen", "cause"),
    [
        (recorded(SHELL, ("\n touch marker.txt", "\n rm marker.txt")), "another prompt"),
        (recorded(IDLE), "has gone"),
        (recorded(SHELL, in_mode=True), "copy mode"),
    ],
)
async def test_nothing_is_sent_to_another_screen(screen, cause):
    terminal = Slides(screen)
    with pytest.raises(AnswerError, match=f"{cause}.*nothing was sent"):
        await terminal.answer(SHELL, "Yes")
    assert terminal.sent == []


async def test_a_key_without_effect_is_not_repeated():
    terminal = Slides(recorded(SHELL))
    with pytest.raises(AnswerError, match="still showing; the answer was sent"):
        await terminal.answer(SHELL, "Yes")
    assert terminal.sent == ["1"]


async def test_an_identical_permission_that_follows_is_left_open():
    terminal = Slides(
        recorded(SHELL), recorded(SHELL, ("  Creating the marker file", "  Ran 1 shell command"))
    )
    await terminal.answer(SHELL, "Yes")
    assert terminal.sent == ["1"]


async def test_enter_is_not_sent_to_a_dialog_that_came_in_between():
    terminal = Slides(recorded("claude-trust-120x40"), recorded(SHELL))
    with pytest.raises(AnswerError, match="another prompt now; keys were sent, but no answer was submitted"):
        await terminal.answer("claude-trust-120x40", "Yes")
    assert terminal.sent == ["Down"]


async def test_a_stash_that_holds_a_draft_is_not_overwritten():
    terminal = Slides(recorded("claude-shell-draft-120x40", (" · ctrl+s to stash", "")))
    with pytest.raises(AnswerError, match="send or clear it; nothing was sent"):
        await terminal.answer("claude-shell-draft-120x40", "Yes")
    assert terminal.sent == []
