"""Real agents repaint, reprint and scroll back. Each line of theirs still fires once."""

import pytest

from tests.support.agents import CLIS
from tests.support.printer import Printer
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.agents, pytest.mark.parametrize("cli", CLIS)]

LONG_ERROR = (
    "error: the lock on table invoices was held by a session that ended long ago and nobody released it"
)
KEY = "sk-ant-api03-" + "Ab3dEf6hIj9kLm2nOp5qRs8tUv1wXy4z" * 3


def report(name, count, **pacing):
    lines = [
        f"ALERT {name}-{n} raised."
        if n % 7 == 3
        else f"Entry {n} of {name}: all is quiet on this front today."
        for n in range(count)
    ]
    return [{"text": "\n\n".join([*lines, f"Report {name} ends."]), "pace": 0.04, "chunk": 40, **pacing}]


def alerts(name, count):
    return [f"ALERT {name}-{n} raised" for n in range(3, count, 7)]


SCENARIOS = {
    "first": report("first", 45),
    "second": report("second", 8),
    "third": report("third", 14, pace=0.3),
    "wrapped": [
        {"text": LONG_ERROR, "pace": 0.05, "chunk": 9},
    ],
    "key": [{"shell": f"touch used; echo using {KEY}", "why": "Use it"}, {"text": "Report key ends."}],
}


class Session:
    def __init__(self, product, tmux, start_agent, cli, size):
        product.configure(alert=r"ALERT \w+-\d+ raised", error="error: (.*)", end=r"Report \w+ ends")
        self.product, self.tmux = product, tmux
        self.agent, self._other = (
            start_agent(cli, size, scenarios=SCENARIOS, coloured=size[0] < 100),
            Printer(tmux),
        )
        self.watch = product.watch()

    def play(self, message):
        done = len(self.agent.log("reply_done"))
        self.agent.submit(message)
        wait_for(lambda: len(self.agent.log("reply_done")) > done, 60)

    def change_screen(self, act):
        before = self.agent.screen()
        act()
        wait_for(lambda: self.agent.screen() != before)
        self.product.request("panes")

    def hits(self, trigger):
        self.watch.wait_for_pane(self.agent.pane, state="idle")
        self.product.request("panes")
        self.watch.fence(self._other)
        return self.watch.texts(trigger)


@pytest.fixture
def session(product, tmux, start_agent, cli):
    return lambda size: Session(product, tmux, start_agent, cli, size)


def test_resizing_prompting_and_paging_fire_nothing_again(session, tmux, cli):
    run = session((120, 40))
    pane = run.agent.pane
    run.play("scenario first, and mind ALERT typed-1 raised")
    run.watch.wait("hit", trigger="end")
    for size in ((90, 30), (44, 36), (130, 45)):
        run.change_screen(lambda size=size: tmux.resize(pane, *size))
    run.play("scenario second")
    run.watch.wait("hit", 2, trigger="end")
    pages = tmux.show(pane, "#{alternate_on}") == "1"
    for key in ("PageUp", "PageUp", "PageDown", "PageDown") * pages:
        run.change_screen(lambda key=key: tmux.keys(pane, key))
    run.agent.submit("scenario third")
    run.watch.wait("hit", text="ALERT third-3 raised")
    for key in ("PageUp", "PageUp", "PageDown", "PageDown") * pages:
        run.change_screen(lambda key=key: tmux.keys(pane, key))
    run.change_screen(lambda: tmux.resize(pane, 100, 45))
    wait_for(lambda: len(run.agent.log("reply_done")) == 3)
    tmux.keys(pane, *["PageDown"] * 3)
    run.watch.wait("hit", 3, trigger="end")
    assert run.hits("alert") == alerts("first", 45) + alerts("second", 8) + alerts("third", 14)


def test_a_jump_to_the_top_and_back_fires_nothing(session, tmux, cli):
    run = session((120, 40))
    pane = run.agent.pane
    run.play("scenario first")
    run.play("scenario second")
    run.watch.wait("hit", 2, trigger="end")
    run.hits("alert")
    for key in ("C-Home", "C-End") * (8 if tmux.show(pane, "#{alternate_on}") == "1" else 0):
        run.change_screen(lambda key=key: tmux.keys(pane, key))
    assert run.hits("alert") == alerts("first", 45) + alerts("second", 8)


def test_the_same_reply_again_fires_again_and_wrapped_text_comes_whole(session):
    run = session((52, 28))
    for turn in (1, 2):
        run.play("scenario first")
        run.watch.wait("hit", turn, trigger="end")
        run.play("scenario wrapped")
        run.watch.wait("hit", turn, trigger="error")
    run.play("scenario repeat")
    run.watch.wait("hit", 5, trigger="error")
    assert run.hits("alert") == alerts("first", 45) * 2
    assert run.hits("error") == [LONG_ERROR] * 2 + ["error: disk is full"] * 3


def test_a_key_that_the_agent_wraps_is_masked_whole(session, product):
    run = session((80, 30))
    run.agent.submit("scenario key")
    prompt = run.watch.wait("prompt")
    product.run("answer", run.agent.pane, "1")
    run.agent.wait_for_log("tool_result", "sk-ant")
    hit = run.watch.wait("hit", trigger="end")
    recorded = product.request("context", recording=hit["recording"], line_number=0, around=500)["lines"]
    assert "[REDACTED]" in prompt["detail"]
    assert [line for line in (*recorded, *map(str, run.watch.events)) if "Uv1wXy4z" in line] == []
