"""Beside real agents, a search of the recording finds what fired."""

import pytest

from tests.engine.test_live_hits import Session, alerts
from tests.lab.asking import pane
from tests.support.agents import CLIS

pytestmark = [pytest.mark.agents, pytest.mark.parametrize("cli", CLIS)]


def test_the_lab_finds_what_fired(product, tmux, start_agent, open_lab, cli):
    run = Session(product, tmux, start_agent, cli, (120, 40))
    run.play("scenario first, and mind ALERT typed-1 raised")
    run.watch.wait("hit", trigger="end")
    run.change_screen(lambda: tmux.resize(run.agent.pane, 60, 30))
    run.play("scenario wrapped")
    run.watch.wait("hit", trigger="error")
    run.play("scenario repeat")
    run.watch.wait("hit", 4, trigger="error")
    run.agent.submit("scenario key")
    run.watch.wait("prompt")
    product.run("answer", run.agent.pane, "1")
    run.watch.wait("hit", 2, trigger="end")
    lab = open_lab()

    def found(pattern):
        return [match["text"] for match in lab.all_matches(pane(run.agent.pane), pattern)]

    assert run.hits("alert") == found(r"ALERT \w+-\d+ raised") == alerts("first", 45)
    assert run.hits("error") == found("error: (.*)")
    assert found("touch used") == ["touch used"]
