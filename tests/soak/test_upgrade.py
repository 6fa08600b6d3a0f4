"""An engine outlives an upgrade, and a store outlives its engine."""

import contextlib
import json
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from agentwire_tui import __version__
from tests.support.printer import Printer
from tests.support.waiting import wait_for
from tests.support.wrapped import Wrapped

STORES = Path(__file__).parents[1] / "store"
# Today's engine under an old number, and without the request that `hook` makes.
OLDER = """
import agentwire_tui
agentwire_tui.__version__ = "0.1.0"
from agentwire_tui.cli import main
from agentwire_tui.protocol.turns import ReportTurn
ReportTurn.wire_name = "something_else"
main()
"""
NOTICE = f"the running engine is version 0.1.0, and this is {__version__}"


@pytest.fixture
def older(product, tmux):
    Printer(tmux)
    with subprocess.Popen([sys.executable, "-c", OLDER, "-S", tmux.socket, "serve"]) as engine:
        try:
            wait_for(product.engine_pid, 60)
            yield engine
        finally:
            engine.terminate()


def test_commands_say_so_and_carry_on(product, older):
    for command in (["panes"], ["queue"], ["send", "job", "hello"]):
        done = product.run(*command)
        assert (NOTICE in done.stderr, bool(done.stdout) or command == ["queue"]) == (True, True)
    assert "version 0.1.0" in product.run("doctor").stdout
    product.run("stop")
    older.wait(20)
    assert product.run("panes").stderr == ""


def test_the_dashboard_says_so_and_then_starts_its_own(product, tmux, older):
    pane = tmux.new_session("dashboard", f"exec {product.shell_command}")
    tmux.wait_for_screen(pane, r"0\.1\.0", 60)
    product.run("stop")
    older.wait(20)
    tmux.keys(pane, "s")
    tmux.wait_for_screen(pane, "1 pane", 60)
    assert product.request("status")["version"] == __version__


def test_wrap_and_hook_keep_working_in_silence(product, older):
    turn = json.dumps({"hook_event_name": "Stop", "last_assistant_message": "Done."})
    hook = subprocess.run([*product.command, "hook"], input=turn, capture_output=True, text=True, timeout=60)
    assert (hook.returncode, hook.stdout, hook.stderr) == (0, "", "")
    wrapped = Wrapped(product, "api", ["cat"], [], terminal=True)
    try:
        client = wrapped.connect()
        client.inject("one", "hello")
        assert client.outcome("one")["status"] == "delivered"
    finally:
        wrapped.clean_up()


def restore(product, format):
    """Its finished messages would have expired, but for this."""
    product.paths.create()
    with contextlib.closing(sqlite3.connect(product.paths.store)) as store, store:
        store.executescript((STORES / f"format-{format}.sql").read_text(encoding="utf-8"))
        store.execute("UPDATE deliveries SET message = json_set(message, '$.changed', 4e9)")
    return product.watch()


@pytest.mark.parametrize("format", [1, 2])
def test_an_engine_takes_over_the_hits_and_the_queue_of_each_format(product, tmux, format):
    Printer(tmux)
    watch = restore(product, format)
    hit = product.request("hits")["hits"][0]
    lines = product.request("context", recording=hit["recording"], line_number=hit["line_number"])["lines"]
    assert lines[:3] == ["$ make", "error: boom", "café ✓"]

    def statuses():
        return {delivery["text"]: delivery["status"] for delivery in product.request("queue")["deliveries"]}

    wait_for(lambda: statuses()["run the tests"] == "failed", describe=statuses)  # its server has gone
    assert product.request("composer")["history"]
    assert not watch.of("warning")


def test_format_2_keeps_the_draft_the_typing_mode_and_its_log(product):
    restore(product, 2)
    assert product.request("composer")["draft"] == {"text": "half a thought"}
    assert product.run("typing").stdout.startswith("dry-run")
    assert "Please fix it" in product.run("typing", "log").stdout
