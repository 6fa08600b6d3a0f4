"""A real agent's conversation is recorded once and stays forgotten, whatever it redraws between engines."""

import random
import re

import pytest

from tests.store.engines import recorded, stored_bytes, visit
from tests.support.agents import CLIS
from tests.support.waiting import wait_for

FILLER = "which goes on for long enough that every pane of this test has to break it into several rows " * 2


def reply(name):
    """Each has its own order of words. After a resize, a line that is mostly old text counts as old."""
    filler = " ".join(random.Random(name).sample(FILLER.split(), k=len(FILLER.split())))
    return [{"text": f"Word-{name}-1 is short.\n\nWord-{name}-2 {filler} Word-{name}-3.", "chunk": 400}]


def words(*names):
    return [f"Word-{name}-{number}" for name in names for number in (1, 2, 3)]


SCENARIOS = {
    **{name: reply(name) for name in ("seen", "unseen", "later")},
    "asks": [{"shell": "touch zebra-file", "why": "Make it"}, {"text": "Made it."}],
}


@pytest.mark.agents
@pytest.mark.timeout(400)
@pytest.mark.parametrize("cli", CLIS)
def test_restarts_and_forget(product, tmux, start_agent, cli):
    agent = start_agent(cli, (100, 45), scenarios=SCENARIOS)

    def text():
        return "\n".join(recorded(product).get(cli, ()))

    def wait_for_state(state):
        wait_for(lambda: [pane["state"] for pane in product.objects("panes")] == [state], 30, agent.screen)

    def has_exited():
        return tmux.show(agent.pane, "#{pane_dead}") == "1"

    def play(name):
        agent.submit(f"scenario {name}")
        tmux.wait_for_screen(agent.pane, rf"Word-\s*{name}-\s*3")

    def resize(width):
        tmux.resize(agent.pane, width, 45)
        tmux.wait_for_screen(agent.pane, rf"Word-seen-2 .{{{width - 35},{width - 12}}}\n")

    watch = product.watch()
    play("seen")
    wait_for(lambda: "Word-seen-3" in text())
    watch.wait_for_pane(agent.pane, state="idle")
    product.run("stop")
    resize(70)
    play("unseen")
    wait_for_state("idle")
    visit(product)
    resize(120)
    visit(product)
    assert sorted(re.findall(r"Word-\w+-\d", text())) == words("seen", "unseen"), text()

    agent.submit("scenario asks")
    wait_for_state("blocked")
    product.run("stop")
    with_prompt = text()
    assert "zebra-file" in with_prompt
    visit(product)
    assert text() == with_prompt

    product.run("forget", cli)
    product.run("stop")
    visit(product)
    assert text() == ""
    product.run("answer", cli, "1")
    tmux.wait_for_screen(agent.pane, "Made it")
    wait_for_state("idle")
    product.run("stop")
    resize(80)
    play("later")
    visit(product)
    assert sorted(re.findall(r"Word-\w+-\d", text())) == words("later"), text()
    assert b"Word-seen" not in stored_bytes(product)

    product.run("forget")
    product.run("stop")
    tmux("set-option", "-g", "remain-on-exit", "on")
    if cli == "claude-old":  # it leaves the command in its input box, where `submit` waits for it to go
        agent.type("/exit")
        wait_for(lambda: tmux("send-keys", "-t", agent.pane, "Enter", check=False) or has_exited(), 60)
    else:
        agent.submit("/exit" if cli == "claude" else "/quit")
    wait_for(has_exited, 60, agent.screen)
    visit(product)
    assert "Word-" not in text()
