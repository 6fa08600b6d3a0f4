"""An engine that is suspended, as by ctrl+z on `serve`."""

import contextlib
import socket
import subprocess
from pathlib import Path

import psutil
import pytest

from agentwire_tui.protocol import client, launch
from agentwire_tui.protocol.wire import EngineUnavailable
from tests.support.printer import Printer
from tests.support.waiting import wait_for


@contextlib.contextmanager
def suspended(product):
    engine = psutil.Process(product.engine_pid())
    engine.suspend()
    try:
        yield engine
    finally:
        engine.resume()


def test_tmux_lets_go_of_a_flood_and_the_gap_is_announced(product, tmux):
    quiet, flood, mine = Printer(tmux, "quiet"), tmux.new_session("flood"), tmux.new_session("mine")
    tmux("pipe-pane", "-t", mine, "cat >/dev/null")
    watch = product.watch()
    wait_for(lambda: len(list(product.paths.runtime.glob("*.*.fifo"))) == 2)
    with suspended(product):
        tmux.type_line(flood, "yes 'a line of a flood'")
        quiet.print("FENCE-999999.\n")
        wait_for(lambda: tmux.show(flood, "#{pane_pipe}") == "0", 30)
        tmux.keys(flood, "C-c")
        assert [tmux.show(pane, "#{pane_pipe}") for pane in (quiet.pane, mine)] == ["1", "1"]
    assert watch.wait_for_warning("had its pipe closed")["pane"] == flood
    watch.wait("hit", text="FENCE-999999.")
    watch.wait_for_pane(flood, watching="tap")


def test_the_watchdog_is_replaced_and_ends_with_its_engine(product):
    product.watch()
    engine = psutil.Process(product.engine_pid())

    def watchdogs():
        with contextlib.suppress(psutil.Error):
            return [child for child in engine.children() if "tap_watchdog" in "".join(child.cmdline())]

    (first,) = wait_for(watchdogs)
    first.kill()
    (second,) = wait_for(lambda: [child for child in watchdogs() or () if child != first])
    product.kill_engine()
    wait_for(lambda: not second.is_running() or second.status() == psutil.STATUS_ZOMBIE)


def test_commands_give_up_and_leave_no_order_behind(product, tmux):
    printer, watch = Printer(tmux), product.watch()
    commands = [["panes"], ["send", "job", "late"], ["stop"], ["watch"], ["status"], ["forget"]]
    with suspended(product) as engine:
        started = [product.start(*command, stderr=subprocess.PIPE, text=True) for command in commands]
        for process in started:
            complaint = process.communicate(timeout=90)[1]
            assert (process.returncode, "the engine did not answer" in complaint) == (1, True), complaint
            assert f"kill -CONT {engine.pid}" in complaint or not Path("/proc").exists()
    watch.fence(printer)
    assert product.request("queue")["deliveries"] == []


def test_a_slow_request_is_awaited_only_while_the_engine_lives(product, monkeypatch):
    product.watch()
    with product.connect() as connected, suspended(product):
        monkeypatch.setattr(client, "PATIENCE_SECONDS", 0.2)
        with pytest.raises(EngineUnavailable, match="did not answer"):
            connected.request("panes")


def test_connecting_gives_up_once_the_backlog_is_full(product, monkeypatch):
    monkeypatch.setattr(launch, "_BACKLOG_SECONDS", 0.1)
    product.paths.create()
    with socket.socket(socket.AF_UNIX) as deaf, contextlib.ExitStack() as connections:
        deaf.bind(str(product.paths.socket))
        deaf.listen(1)
        with pytest.raises(EngineUnavailable, match="no more connections"):
            for _ in range(10):
                connections.enter_context(launch.connect_if_running(product.paths))
