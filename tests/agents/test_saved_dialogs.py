"""A dialog that is only printed, by a program that reads no keys, is no prompt and takes no answer."""

import os
import shlex
import sys

import pytest

from agentwire_tui.agents import driver
from agentwire_tui.agents.driver import AnswerError
from tests.agents.live import Live
from tests.agents.screens import recorded_text
from tests.agents.test_classic import QUESTION
from tests.delivery.test_ssh import ssh  # noqa: F401
from tests.support.sshd import needs_sshd

SAVED = {
    **{
        cli: recorded_text(f"{cli}-shell-120x40") + "\n"
        for cli in ("claude", "claude-old", "codex", "gemini")
    },
    "question": recorded_text("claude-old-ask-single-120x40") + "\n",
    "classic": QUESTION,
}
# Prints its menu a while before it reads a line.
ASKS_LATE = f"""
import sys
print({QUESTION!r} + "Choice: ", end="", flush=True)
open(sys.argv[1]).read()
print("got", input())
input()
"""


def tail(tmux, sandbox, name):
    (sandbox / name).write_text(SAVED[name])
    pane = tmux.new_session(name, f"exec tail -n 99 -f {sandbox / name}", (120, 45))
    tmux.wait_for_screen(pane, r"1\. ")
    return pane


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows that a program waits for a line")
def test_a_prompt_opens_only_once_something_reads(product, tmux, sandbox):
    panes = {name: tail(tmux, sandbox, name) for name in SAVED}
    gate = sandbox / "gate"
    os.mkfifo(gate)
    asks = tmux.new_session("asks", shlex.join([sys.executable, "-c", ASKS_LATE, str(gate)]))
    tmux.wait_for_screen(asks, "Choice:")
    watch = product.watch()
    assert product.objects("prompts") == []
    assert [watch.pane(pane)["agent"] for pane in panes.values()] == [None] * len(panes)
    before = tmux.screen(panes["claude"])
    assert "shows no prompt" in product.run("answer", panes["claude"], "1", status=1).stderr
    assert tmux.screen(panes["claude"]) == before

    gate.write_text("")
    watch.wait("prompt")
    product.run("answer", asks, "Redis")
    assert "got 1" in tmux.screen(asks)
    assert [prompt["pane"] for prompt in watch.of("prompt")] == [asks]


@pytest.mark.parametrize("name", SAVED)
async def test_an_echo_confirms_no_answer(tmux, sandbox, monkeypatch, name):
    """As behind `ssh`, the reading here knows nothing of the terminal's modes."""
    monkeypatch.setattr(driver, "EFFECT_SECONDS", 0.3)
    monkeypatch.setattr("agentwire_tui.agents.answering._GONE_SECONDS", 0)
    live = Live(tmux, tail(tmux, sandbox, name))
    with pytest.raises(AnswerError, match="may not have been taken"):
        await live.answer(await live.until(lambda screen_state: screen_state.dialog), "1")


@needs_sshd
def test_behind_ssh_a_live_dialog_is_answered_and_a_saved_one_is_not(product, tmux, sandbox, ssh):  # noqa: F811
    (sandbox / "far/dialog").write_text(SAVED["claude"])
    pane = tmux.new_session("far", ssh, (120, 45))
    tmux.wait_for_screen(pane, "me@far")
    watch = product.watch()
    tmux.type_line(pane, 'cat dialog; read -rsn1 key; clear; echo "got $key"')
    assert watch.wait("prompt")["agent"] == "claude"
    product.run("answer", pane, "No")
    tmux.wait_for_screen(pane, "got 4")

    tmux.type_line(pane, "tail -n 99 -f dialog")
    watch.wait("prompt", count=2)
    assert "may not have been taken" in product.run("answer", pane, "No", status=1).stderr
