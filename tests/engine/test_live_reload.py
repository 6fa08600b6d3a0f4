"""A trigger that is saved beside a real agent fires on what it says next, and on nothing that it repaints."""

import pytest

from tests.engine.test_live_hits import Session, alerts
from tests.support.agents import CLIS

pytestmark = [pytest.mark.agents, pytest.mark.parametrize("cli", CLIS)]


def test_a_new_trigger_fires_only_on_the_next_reply(product, tmux, start_agent, cli):
    session = Session(product, tmux, start_agent, cli, (120, 40))
    session.play("scenario first")
    session.watch.wait("hit", trigger="end")
    assert session.hits("alert") == alerts("first", 45)
    product.request("duplicate_trigger", name="alert", new_name="later")
    session.change_screen(lambda: tmux.resize(session.agent.pane, 90, 30))
    session.play("scenario second")
    session.watch.wait("hit", 2, trigger="end")
    assert session.hits("alert") == alerts("first", 45) + alerts("second", 8)
    assert session.hits("later") == alerts("second", 8)
