"""Faults whose outcome is exact, one at a time."""

import contextlib
import os
import shlex
import signal
import sqlite3
import subprocess

import pytest

from agentwire_tui.base.errors import Refused
from agentwire_tui.engine.panes.missed_panes import MissedPanes
from agentwire_tui.tmux.listing import PaneListing
from tests.delivery.conftest import ScriptedAgent
from tests.delivery.queueing import Queue
from tests.support.printer import Printer
from tests.support.product import Watch
from tests.support.waiting import wait_for


def test_only_a_crash_is_announced_by_the_next_engine(product):
    product.watch()
    product.run("stop")
    assert not product.watch().of("warning")
    product.kill_engine()
    warning = product.watch().wait_for_warning("the last engine was killed or crashed")
    assert "actions that it had not finished are lost" in warning["message"]


def test_after_a_native_crash_a_new_engine_delivers_the_queue_unasked(product, tmux, sandbox):
    agent = ScriptedAgent(tmux, sandbox / "api")
    agent.order("working")
    tmux.wait_for_screen(agent.pane, "esc to interrupt")
    product.run("send", "api", "after the crash")
    os.kill(product.engine_pid(), signal.SIGSEGV)
    wait_for(lambda: not product.is_listening())
    agent.order("idle")
    wait_for(lambda: agent.log("message") == ["after the crash"], 60)
    product.watch().wait_for_warning("the last engine crashed in native code")
    assert "Segmentation fault" in product.paths.log.read_text()


def test_panes_that_were_never_watched_are_named():
    def listing(server, *numbers):
        return PaneListing(server, dict.fromkeys(f"%{number}" for number in numbers))

    warnings = []
    unseen, before = MissedPanes(warnings.append), listing("a", 2)
    for now, awaited in [
        (listing("a", 2, 7), ()),  # 3 to 6 may have closed before the engine started
        (listing("a", 2, 9), ()),
        (listing("a", 2), ("%9",)),
        (listing("a", 2, 10), ()),
        (listing("b", 1, 12), ()),
    ]:
        unseen.follow(before, now, awaited)
        before = now
    assert [warning.partition(" opened")[0] for warning in warnings] == [
        "pane %8",
        "pane %9",
        "panes %0, %2, %3, %4, %5, %6, %7, %8 and 3 more",
    ]


def test_a_store_that_replaces_a_damaged_one_gets_the_queue_the_mutes_and_the_pause(product, tmux, sandbox):
    agent, queue, watch = ScriptedAgent(tmux, sandbox / "api"), Queue(product), product.watch()
    agent.order("working")
    id = queue.send("api", "still wanted")
    product.request("mute", target="api")
    product.run("typing", "pause")
    with contextlib.closing(sqlite3.connect(product.paths.store, timeout=20)) as other:
        other.execute("DROP TABLE hits")
    product.request("hits")
    watch.wait_for_warning("was damaged")

    def saved():
        with (
            contextlib.suppress(sqlite3.Error),
            contextlib.closing(sqlite3.connect(product.paths.store)) as db,
        ):
            return all(
                db.execute(f"SELECT * FROM {table}").fetchall() for table in ("deliveries", "mutes", "kept")
            )

    wait_for(saved)
    product.kill_engine()
    assert product.watch().pane(agent.pane)["muted"]
    assert product.run("typing").stdout.startswith("paused")
    agent.order("idle")
    queue.wait(id, "delivered")
    assert agent.log("message") == ["still wanted"]


def test_a_file_system_that_fills_up_and_is_freed(product, tmux, sandbox):
    (state := sandbox / "state").mkdir()
    mount = f"mount -t tmpfs -o size=2m small {state}"
    if subprocess.run(["sh", "-c", f"unshare -rm {mount}"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace of its own")
    printer, agent, queue = Printer(tmux), ScriptedAgent(tmux, sandbox / "api"), Queue(product)
    errors = sandbox / "errors"
    script = f"{mount} && exec {shlex.join(product.command)} serve 2>{errors}"
    with subprocess.Popen(["unshare", "-rm", "sh", "-c", script]) as engine:
        try:
            wait_for(product.engine_pid, 60)
            watch = Watch(product.start("watch", stdout=subprocess.PIPE), tmux)
            ballast = f"/proc/{engine.pid}/root{state}/ballast"
            subprocess.run(
                ["dd", "if=/dev/zero", f"of={ballast}", "bs=4k", "count=1000"], capture_output=True
            )
            watch.fence(printer)
            watch.wait_for_warning("disk is full")
            with pytest.raises(Refused, match="cannot be written"):
                queue.send("api", "refused")
            subprocess.run(["rm", ballast], check=True)
            queue.wait(queue.send("api", "accepted"), "delivered")
            assert agent.log("message") == ["accepted"]
            assert len(product.request("hits")["hits"]) == 1
        finally:
            engine.terminate()
    assert "Traceback" not in errors.read_text()
