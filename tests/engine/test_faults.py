"""A bug in one action or feature is reported, and costs no other hit."""

import asyncio

import pytest

from agentwire_tui.actions.kinds.notify import NotifyAction
from agentwire_tui.base.topic import Topic
from agentwire_tui.features.automation.dispatcher import Dispatcher
from tests.support.printer import Printer
from tests.support.virtual_clock import VirtualEngine


def fail(*arguments):
    raise KeyError("bug")


def fail_in_the_background(*arguments):
    asyncio.get_running_loop().call_soon(fail)


@pytest.mark.parametrize(
    ("owner", "method", "bug", "doing"),
    [
        (NotifyAction, "prepare", fail, "the notify action of trigger first"),
        (NotifyAction, "run", fail, "the notify action of trigger first"),
        (NotifyAction, "run", fail_in_the_background, "a background job"),
        (Dispatcher, "on_hit", fail, "acting on a hit"),
    ],
)
def test_a_bug_in_an_action_is_reported_and_later_hits_still_fire(
    product, tmux, monkeypatch, owner, method, bug, doing
):
    monkeypatch.setattr(owner, method, bug)
    product.configure(first={"pattern": "one", "action": "notify"}, second="two")
    job = Printer(tmux)
    with VirtualEngine(product).running():
        watch = product.watch()
        watch.wait_for_pane(job.pane)
        job.print("one\ntwo\n")
        watch.wait("hit", trigger="second")
        assert f"a fault in {doing} " in watch.wait("warning")["message"]


def test_a_topic_with_a_fault_handler_calls_the_other_subscribers():
    faults, heard = [], []
    topic = Topic(faults.append)
    topic.subscribe(fail)
    topic.subscribe(heard.append)
    topic.publish("news")
    assert ([type(fault) for fault in faults], heard) == ([KeyError], ["news"])
