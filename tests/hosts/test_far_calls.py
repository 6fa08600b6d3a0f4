"""A far prompt or turn calls the user once, on the hub, and its done mark goes when the user has looked."""

import pytest

from tests.hosts.pair import Pair
from tests.support.printer import Printer
from tests.support.waiting import wait_for
from tests.turns.conftest import Worker


class Voice:
    def __init__(self, path):
        self._path = path
        path.touch()
        say = ["sh", "-c", f'echo "$1" >>{path}', "-", "{text}"]
        self.settings = {"tts_command": say, "away": {"announce": True, "idle_minutes": 0}}

    @property
    def said(self):
        return self._path.read_text().splitlines()

    def wait(self, count):
        wait_for(lambda: len(self.said) >= count, 60)
        return self.said[count - 1]


@pytest.fixture
def pair(product, tmux, far_host, sandbox):
    Printer(tmux, "near")
    pair = Pair(product, far_host())
    pair.here, pair.there = Voice(sandbox / "said-here"), Voice(sandbox / "said-there")
    pair.far.configure(pair.there.settings)
    pair.configure({"build": pair.far.settings}, **pair.here.settings)
    return pair


def test_a_far_question_is_read_here_and_those_that_were_missed_are_summed_up(pair):
    far = pair.far
    shells = [far.tmux.new_session(name) for name in ("one", "two", "three", "quiet")]
    watch = pair.start()
    pair.hub.request("mute", target="quiet@build", muted=True)
    far.tmux.type_line(shells[3], "read -p 'Muted? [y/n] '")
    watch.wait("prompt", pane=f"{shells[3]}@build")
    far.tmux.type_line(shells[0], "read -p 'Go on? [y/n] '")
    assert pair.here.wait(1) == "one@build asks: Go on?"
    wait_for(pair.notices.read_text)
    assert pair.there.said == []

    pair.cut()
    for shell in shells[1:3]:
        far.tmux.type_line(shell, "read -p 'And this? [y/n] '")
    assert sorted([pair.there.wait(1), pair.there.wait(2)]) == [
        "three asks: And this?",
        "two asks: And this?",
    ]
    pair.mend()
    assert pair.here.wait(2) == "build: 2 need you"
    wait_for(lambda: pair.notices.read_text().count("\n") >= 2)
    assert pair.notices.read_text() == "one@build needs you: Go on? [y/n]\nbuild: 2 need you\n"
    assert len(pair.here.said) == 2


def test_a_far_turn_is_announced_once_and_a_look_reaches_its_host(pair):
    hub, far = pair.hub, pair.far
    agent = Worker(far.tmux, far.sandbox / "api")
    watch, there, pane = pair.start(), far.watch(), f"{agent.pane}@build"
    agent.turn(there, "Mend it", "Mended")
    turn = watch.wait("turn", summary="Mended", pane=pane)
    assert pair.here.wait(1).endswith("on api@build, and waiting for you.")
    marked = watch.wait_for_pane(pane, unseen=True)
    hub.request("seen", target=pane, until=turn["time"] - 0.01)
    assert [each["unseen"] for each in far.request("panes")["panes"] if each["pane"] == agent.pane] == [True]
    hub.request("seen", target="api@build", until=marked["time"])
    watch.wait_for_pane(pane, unseen=False)

    agent.turn(there, "Test it", "Tested")
    watch.wait_for_pane(pane, unseen=True)
    pair.here.wait(2)
    pair.cut()
    hub.request("seen", target=pane)
    watch.wait_for_pane(pane, unseen=False)
    marks = len(watch.of("pane", pane=pane, unseen=True))
    pair.mend()
    there.wait_for_pane(agent.pane, unseen=False)
    assert (len(watch.of("pane", pane=pane, unseen=True)), pair.there.said) == (marks, [])

    pair.cut()
    agent.turn(there, "Ship it", "Shipped")
    pair.there.wait(1)
    hub.request("seen", target=pane)
    pair.mend()
    watch.wait("turn", summary="Shipped", late=True)
    watch.wait_for_pane(pane, unseen=True)
    wait_for(pair.notices.read_text)
    assert (pair.notices.read_text(), len(pair.here.said)) == ("build: 1 finished while away\n", 2)

    pair.cut()
    hub.run("stop")
    hub.watch()
    entries = hub.request("feed")["entries"]
    assert [entry["summary"] for entry in entries] == ["Mended", "Tested", "Shipped"]
    assert (entries[-1]["late"], entries[-1]["name"]) == (True, "api@build")
