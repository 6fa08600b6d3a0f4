"""A bug in one action or feature is reported, and costs no other hit."""

import asyncio
import gc
import os
from unittest import mock

import pytest

from agentwire_tui.actions.kinds.notify import NotifyAction
from agentwire_tui.base.topic import Topic
from agentwire_tui.engine.faults import FaultGuard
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


async def test_a_child_that_dies_as_it_is_written_to_is_no_fault(sandbox):
    events = mock.Mock()
    asyncio.get_running_loop().set_exception_handler(FaultGuard(events, sandbox, lambda: True).on_loop_error)
    os.mkfifo(closed := sandbox / "closed")
    child = await asyncio.create_subprocess_exec(
        "sh", "-c", f"read -r _; exec <&-; : >{closed}", stdin=asyncio.subprocess.PIPE
    )
    child.stdin.write(b"\n")
    closed.read_bytes()  # the loop stands still, so it learns of the end only by writing
    child.stdin.write(b"late")
    await child.wait()
    del child
    await asyncio.sleep(0.1)  # for the thread that has waited for it
    gc.collect()
    assert not events.warn.called

    async def write():
        raise BrokenPipeError

    await asyncio.wait([asyncio.create_task(write())])
    await asyncio.sleep(0)
    gc.collect()
    assert events.warn.call_count == 1
