"""What macOS and its programs allow: few descriptors, small FIFOs, and a `ps` that gives up."""

import asyncio
import fcntl
import resource
import subprocess
import sys
import time

import pytest

from agentwire_tui.tmux import tap as tap_module
from agentwire_tui.tmux.descriptors import descriptor_limit, most_taps
from agentwire_tui.tmux.jobs import Jobs, jobs_on
from agentwire_tui.tmux.server import SERVER_IDENTITY, Tmux
from agentwire_tui.tmux.tap import Tap
from tests.support.printer import Printer
from tests.support.waiting import wait_for


def start_with_few_descriptors(tmux, limit):
    subprocess.run(
        ["tmux", "-f", "/dev/null", "-S", tmux.socket, "new-session", "-d", "-s", "many", "exec cat"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)),
        check=True,
    )


def test_taps_leave_tmux_the_descriptors_for_as_many_panes_again():
    for panes in range(1, 225):
        taps = min(panes, most_taps(256, panes, 0))
        assert panes + 2 * taps <= 256 - 32
    assert (most_taps(256, 70, 0) >= 70, most_taps(256, 300, 0), most_taps(256, 100, 100)) == (True, 0, 12)


async def test_the_servers_limit_is_asked_for_without_a_trace(tmux, sandbox):
    start_with_few_descriptors(tmux, 77)
    (folder := sandbox / "it's #{odd}").mkdir()
    assert await descriptor_limit(Tmux(tmux.socket), folder) == 77
    assert await descriptor_limit(Tmux(tmux.socket), sandbox / "absent") == 256
    assert (list(folder.iterdir()), tmux.show("many", "#{pane_in_mode}")) == ([], "0")


def test_the_user_can_always_open_a_window_and_every_pane_is_watched(product, tmux):
    start_with_few_descriptors(tmux, 72)
    product.configure(error=r"ERROR \d!")
    first = Printer(tmux, "first")
    watch, windows = product.watch(), []
    first.print("ERROR 1!\n")
    watch.wait("hit")
    for _ in range(4):  # with a tap on each, the fourth round would fail
        windows += tmux(*["new-window", "-dPF", "#{pane_id}", "-t", "=many:", "exec cat", ";"] * 10).split()
        assert len(product.request("panes")["panes"]) == len(windows) + 2
    last = Printer(tmux, "last")
    for number, printer in enumerate((first, last), 2):
        watch.wait_for_pane(printer.pane, watching="capture")
        printer.print(f"ERROR {number}!\n")
        watch.fence(printer)
    assert watch.texts("error") == ["ERROR 1!", "ERROR 2!", "ERROR 3!"]
    (warning,) = watch.of("warning")
    assert "tmux may open only 72 files" in warning["message"]

    tmux("kill-session", "-t", "=many")
    for printer in (first, last):
        watch.wait_for_pane(printer.pane, watching="tap")
        watch.fence(printer)
    watch.wait("warning_cleared", message=warning["message"])
    assert len(watch.texts("error")) == 3


async def test_a_terminal_that_has_gone_hides_no_other_job(tmux):
    pane = tmux.new_session("api", "exec sleep 600")
    tmux.new_session("other", "exec cat")
    wait_for(lambda: tmux.show(pane, "#{pane_current_command}") == "sleep")
    tty, gone = tmux.show(pane, "#{pane_tty}"), "/dev/pts/99999"
    assert await jobs_on([gone, tty]) == {gone: Jobs(), tty: Jobs(("sleep",))}


class SlowListener:
    """Takes as long over each turn as a costly search does."""

    def __init__(self):
        self.received = self.turns = 0

    def wants_output(self):
        return True

    def on_output(self, data):
        self.received += len(data)
        self.turns += 1
        time.sleep(0.02)

    def on_tap_overflow(self):
        raise AssertionError("the tap dropped output")

    def on_tap_closed(self):
        pass


@pytest.mark.skipif(sys.platform != "linux", reason="makes a Linux FIFO as small as one of macOS")
async def test_a_flood_through_a_fifo_of_8_kib_does_not_pile_up_in_tmux(tmux, sandbox, monkeypatch):
    monkeypatch.setattr(tap_module.sys, "platform", "darwin")
    size = 8_000_000
    pane = tmux.new_session("flood", f"read go; yes {'x' * 99} | head -c {size}; cat")
    tap, listener = Tap(sandbox, tmux.show(pane, SERVER_IDENTITY), pane), SlowListener()
    fcntl.fcntl(tap._fd, fcntl.F_SETPIPE_SZ, 8192)
    await Tmux(tmux.socket).run(tap.command)
    tap.start(listener)
    tmux.keys(pane, "Enter")
    while listener.received + tap._backlog_size < size:
        await asyncio.sleep(0.01)
    tap.close()
    # tmux holds whatever the tap has not read, so one read between two searches would leave it the flood.
    assert size / listener.turns > 5 * 8192
