"""A host's hits reach the hub once and in order, whatever becomes of the link or of either engine."""

import contextlib
import json
import os
import signal
import sqlite3
from pathlib import Path

import psutil
import pytest

from agentwire_tui.base.paths import state_root
from tests.hosts.pair import Pair, stored, texts, words
from tests.support.printer import Printer
from tests.support.product import Product
from tests.support.tmux import PrivateTmux
from tests.support.waiting import wait_for


def on_disk(product):
    return b"".join(path.read_bytes() for path in product.paths.state.glob("store.db*")).decode("latin-1")


def kept(product, prefix):
    with contextlib.closing(sqlite3.connect(product.paths.store, timeout=30)) as store:
        rows = store.execute("SELECT value FROM kept WHERE instr(key, ?) = 1", (prefix,))
        return [json.loads(value) for (value,) in rows]


@pytest.fixture
def pair(product, tmux, far_host):
    Printer(tmux, "near")
    return Pair(product, far_host())


def test_missed_hits_come_once_in_order_and_late_with_one_notice(pair):
    hub, far, private = pair.hub, pair.far, Printer(pair.far.tmux, "private")
    (acted := hub.sandbox / "acted").touch()
    command = ["sh", "-c", f'echo "$1" >>{acted}', "-", "{match}"]
    pair.configure(
        {"build": far.settings}, {"job": {"pattern": r"JOB-\d+;", "action": "script", "command": command}}
    )
    watch = pair.start()
    pair.job.print(words("live"))
    watch.wait("hit", text="WORD-live.")

    pair.cut()
    with_host = far.watch()
    private.print(words("unrecorded"))
    with_host.wait("hit", text="WORD-unrecorded.")
    pair.job.print("".join(f"JOB-{number};\n" for number in range(150)))  # more than may wait for a script
    pair.print_there(*range(300))
    assert stored(hub) == ["live"]
    far.run("stop")
    assert "unrecorded" not in on_disk(far)
    far.fork_engine()
    pair.mend()
    wait_for(pair.notices.read_text, 60)
    assert pair.notices.read_text() == "build: 450 hits while away\n"
    wait_for(lambda: len(acted.read_text().split()) >= 150, 60)
    assert sorted(acted.read_text().split()) == sorted(f"JOB-{number};" for number in range(150))
    assert pair.shown() == ["live", *map(str, range(300))]
    assert texts(watch.of("hit", late=True))[-300:] == [*map(str, range(300))]
    watch.wait_for_warning("build: 1 of its hits and other reports could not be kept")

    hit = hub.request("hits")["hits"][-2]
    context = hub.request("context", recording=hit["recording"], line_number=hit["line_number"], around=0)
    assert (context["lines"], hit["late"]) == (["WORD-299."], True)
    private.print(words("unstored"))
    watch.wait("hit", text="WORD-unstored.")

    hub.run("stop")
    far.cut_link()
    pair.print_there("stopped")
    pair.watch = hub.watch()
    assert stored(hub) == ["live", *map(str, range(300))]
    pair.mend()
    assert pair.shown() == ["stopped"]

    pair.configure({})
    wait_for(lambda: not kept(far, "known_hub/") + kept(far, "outbox/") + kept(hub, "host_place/"))
    assert not list((state_root() / "hosts").glob("*.lock"))


def test_a_killed_engine_doubles_no_hit_and_loses_none_silently(pair):
    hub, far = pair.hub, pair.far
    far.configure(word=r"WORD-\w+\.", banner={"pattern": "BANNER", "mode": "persistent", "action": "log"})
    first = pair.start()
    pair.job.print(words(*range(1000)))
    first.wait("hit", text="WORD-0.")
    hub.kill_engine()
    first.process.wait()
    pair.start()
    after = pair.shown()
    assert stored(hub) == [*map(str, range(1000))]
    assert not set(after) & set(texts(first.of("hit")))

    watch = pair.watch
    pair.job.print("BANNER\n" + words("last"))
    watch.wait("hit", trigger="banner")
    watch.wait("hit", text="WORD-last.")
    os.kill(far.engine_pid(), signal.SIGKILL)
    watch.wait_for_warning("before its engine was killed may be missing here", timeout=60)
    assert pair.shown() == [*after, "last"]
    assert len(watch.of("hit", trigger="banner", edge="appear")) == 1

    pair.cut()
    far.run("stop")
    for path in far.paths.state.glob("store.db*"):
        path.unlink()
    far.fork_engine()
    pair.mend()
    pair.job.print(words("afresh"))
    assert pair.shown() == [*after, "last", "afresh"]


def test_a_hub_that_is_killed_before_it_stores_a_hit_does_not_act_again(pair):
    hub, acted = pair.hub, pair.hub.sandbox / "acted"
    acted.touch()
    command = ["sh", "-c", f'echo "$1" >>{acted}', "-", "{match}"]
    job = {"pattern": r"JOB-\d+;", "action": "script", "command": command}
    pair.configure({"build": pair.far.settings}, {"job": job})
    first = pair.start()
    with contextlib.closing(sqlite3.connect(hub.paths.store, timeout=60)) as store:
        store.execute("BEGIN IMMEDIATE")  # the hub can store nothing, and so sends no receipt
        pair.job.print("JOB-1;\n")
        wait_for(acted.read_text, 60)
        hub.kill_engine()
    first.process.wait()

    pair.start().wait_for_warning("their actions may not have run", timeout=60)
    pair.job.print("JOB-2;\n")
    wait_for(lambda: "JOB-2;" in acted.read_text(), 60)
    assert acted.read_text().split() == ["JOB-1;", "JOB-2;"]
    assert [hit["text"] for hit in hub.request("hits")["hits"]] == ["JOB-1;", "JOB-2;"]


def test_a_flood_waits_for_a_hung_link_and_then_comes_whole(pair):
    watch = pair.start()
    (bridge,) = pair.far.bridges()
    bridge.suspend()
    try:
        pair.print_there(*range(3000))
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            bridge.resume()
    assert pair.shown() == [*map(str, range(3000))]
    assert not [warning for warning in watch.of("warning") if "report" in warning["message"]]


def test_a_second_engine_only_shows_until_the_first_has_gone(pair, sandbox):
    (sandbox / "second/home").mkdir(parents=True)  # unused: it reads the first one's config
    second = Product(PrivateTmux(sandbox / "second.sock"), sandbox / "second")
    first = pair.start()
    try:
        Printer(second.tmux)
        shown = second.watch()
        shown.wait("host", state="up", timeout=60)
        pair.job.print(words("both"))
        for watch in (first, shown):
            watch.wait("hit", text="WORD-both.")

        pid = pair.hub.engine_pid()
        os.kill(pid, signal.SIGSTOP)
        try:
            pair.job.print(words("unacted"))
            shown.wait("hit", text="WORD-unacted.")
            (lock,) = (state_root() / "hosts").glob("*.lock")
            before = lock.read_text()
        finally:
            os.kill(pid, signal.SIGKILL)
        wait_for(lambda: lock.read_text() != before, 60)

        pair.watch, pair.hub = shown, second
        pair.cut()
        pair.print_there("missed")
        pair.mend()
        assert pair.shown() == stored(second) == ["both", "unacted", "missed"]
    finally:
        second.clean_up()
        second.tmux.kill()


def test_an_engine_that_the_config_names_as_a_host_gives_the_lead_to_the_hub(pair, sandbox):
    (sandbox / "work/home").mkdir(parents=True)  # unused: it reads the hub's config
    work = Product(PrivateTmux(sandbox / "work.sock"), sandbox / "work")
    (acted := sandbox / "acted").touch()
    command = ["sh", "-c", f'echo "$1 $TMUX" >>{acted}', "-", "{match}"]
    hosts = {
        "build": pair.far.settings | {"timeout": 120},
        "work": {"socket": str(work.tmux.socket), "command": ["false"]},
    }
    pair.configure(hosts, {"job": {"pattern": r"JOB-\d+;", "action": "script", "command": command}})

    def server_that_acts_on(line):
        pair.job.print(f"{line}\n")
        (found,) = wait_for(lambda: [each for each in acted.read_text().splitlines() if line in each], 60)
        return Path(found.split()[1].partition(",")[0]).name

    try:
        Printer(work.tmux)
        pair.far.fork_engine()
        shown = work.watch()
        shown.wait_for_pane(f"{pair.job.pane}@build")
        shown.wait("host", state="up", timeout=60)
        assert server_that_acts_on("JOB-1;") == work.tmux.socket.name
        pair.start()
        shown.wait("host", state="up", count=2, timeout=60)
        assert server_that_acts_on("JOB-2;") == pair.hub.tmux.socket.name
    finally:
        work.clean_up()
        work.tmux.kill()


def test_forget_erases_there_and_here_and_names_a_host_that_is_down(pair):
    hub, far, other = pair.hub, pair.far, Printer(pair.far.tmux, "other")
    near = Printer(hub.tmux, "mine")
    watch = pair.start()
    watch.fence(near)
    near_hits = hub.request("hits")["hits"]
    other.print(words("spared"))
    watch.wait("hit", text="WORD-spared.")
    pair.job.print(words("first"))
    watch.wait("hit", text="WORD-first.")
    hub.run("forget", "job@build")
    assert stored(hub) == stored(far) == ["spared"]
    assert "WORD-first" not in on_disk(hub) + on_disk(far)

    pair.cut()
    pair.print_there("waiting")
    far.request("forget")
    assert "WORD-waiting" not in on_disk(far)
    pair.mend()
    wait_for(lambda: hub.request("hits")["hits"] == near_hits)
    pair.job.print(words("second"))
    assert pair.shown() == ["spared", "first", "second"]

    pair.cut()
    assert "erased here; not erased on build" in hub.run("forget", "job@build", status=1).stderr
    assert hub.request("hits")["hits"] == near_hits
    assert "not erased on build: build cannot be reached" in hub.run("forget", status=1).stderr
    assert (hub.request("hits")["hits"], stored(far)) == ([], ["second"])
    pair.mend()
    hub.request("forget")
    assert stored(far) == []
