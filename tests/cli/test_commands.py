"""The engine's life, the commands, and the socket."""

import contextlib
import json
import os
import pty
import shutil
import socket
import subprocess
import threading

import pytest

from agentwire_tui import __version__
from agentwire_tui.protocol.launch import connect_if_running
from tests.support.dashboard import Dashboard
from tests.support.printer import Printer
from tests.support.waiting import wait_for

QUESTION = " ☐ Cache\n\nWhich #(store)?\n\n❯ 1. Redis\n  2. Memory\n"


def test_version_and_bad_usage(product):
    assert product.run("--version").stdout == f"agentwire-tui {__version__}\n"
    product.run("nonsense", status=2)
    product.run("answer", "api", status=2)


def test_status_and_stop_never_start_the_engine(product):
    assert product.run("status").stdout == "agentwire off\n"
    product.run("stop")
    assert not product.paths.state.exists()


def test_an_engine_started_on_demand_leaves_with_its_last_client(product, tmux, sandbox):
    subprocess.run(["git", "init", "-qb", "feature/x", sandbox / "repo"], check=True)
    tmux("new-session", "-d", "-s", "api", "-c", sandbox / "repo", "cat")
    (pane,) = product.objects("panes")
    assert (pane["type"], pane["label"], pane["agent"], pane["branch"]) == (
        "pane",
        "api:0.0",
        None,
        "feature/x",
    )
    assert "api:0.0" in product.run("panes").stdout
    wait_for(lambda: not product.paths.socket.exists() and tmux.show("api", "#{pane_pipe}") == "0")


def test_closing_the_dashboards_pane_ends_it_and_the_engine_stays_until_tmux_ends(product, tmux):
    printer = Printer(tmux)
    dashboard = Dashboard(product)
    pids = [tmux.show(dashboard.pane, "#{pane_pid}"), str(product.engine_pid())]
    printer.print("the preview is being drawn\n" * 500)
    tmux("kill-pane", "-t", dashboard.pane)

    def running():
        states = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(pids)], capture_output=True).stdout
        return [state for state in states.split() if not state.startswith(b"Z")]

    wait_for(lambda: len(running()) == 1, 40, running)
    assert str(product.engine_pid()) == pids[1]
    tmux.kill()
    wait_for(lambda: not running(), 40, running)


def test_serve_stays_refuses_a_twin_and_ends_on_a_signal(product, tmux):
    printer = Printer(tmux)
    engine = product.start("serve")
    wait_for(lambda: tmux.show(printer.pane, "#{pane_pipe}") == "1")
    assert "already" in product.run("serve", status=1).stderr
    assert product.engine_pid() == engine.pid
    engine.terminate()
    assert engine.wait() == 0
    wait_for(lambda: tmux.show(printer.pane, "#{pane_pipe}") == "0")


def test_clients_that_start_together_share_one_engine(product, tmux):
    printer = Printer(tmux)
    clients = [product.start("watch", stdout=subprocess.PIPE) for _ in range(4)]
    for client in clients:
        assert [json.loads(client.stdout.readline())["type"] for _ in range(2)] == ["pane", "ready"]
    watch = product.watch()
    watch.fence(printer)
    assert (len(watch.of("hit")), watch.pane(printer.pane)["watching"]) == (1, "tap")


@pytest.mark.parametrize("command", ["watch", "panes", "serve"])
def test_a_config_that_cannot_be_read_is_named_and_stops_the_start(product, command):
    product.config.write_text("triggers:\n  a: [unclosed\n")
    assert f"{product.config}:" in product.run(command, status=2).stderr
    assert "missing.yaml" in product.run("--config", "missing.yaml", command, status=2).stderr


def test_watch_fails_when_the_engine_is_killed(product):
    watch = product.watch()
    product.kill_engine()
    assert watch.process.wait() == 1


def test_hits_and_recordings_outlive_a_restart_until_they_are_forgotten(product, tmux):
    product.configure(error="ERROR!")
    api, web = Printer(tmux, "api"), Printer(tmux, "web")
    api.show("from before\nthe start\nof the engine\n", "engine")
    watch = product.watch()
    for printer in (api, web):
        printer.print("above\nERROR!\nbelow\n")
        watch.fence(printer)
    product.run("stop")
    product.watch()
    hit = product.request("hits")["hits"][0]
    around = product.request("context", recording=hit["recording"], line_number=hit["line_number"])
    assert around["lines"][:6] == ["from before", "the start", "of the engine", "above", "ERROR!", "below"]
    assert (around["lines"].count("above"), around["lines"][hit["line_number"] - around["first"]]) == (
        1,
        "ERROR!",
    )

    product.run("forget", "nobody", status=1)
    product.run("forget", "api")
    assert {hit["session"] for hit in product.request("hits")["hits"]} == {"web"}
    tmux("kill-session", "-t", "=web")
    product.run("forget", "web")
    assert product.request("hits")["hits"] == []
    assert product.request("context", recording=hit["recording"], line_number=0)["lines"] == []


@pytest.mark.parametrize(
    "line",
    [
        b"not json",
        b"[1]",
        b"{}",
        b"\xff",
        b'{"request": "x"}',
        b'{"request": "answer", "target": 1}',
        b"[" * 99_999,
    ],
    ids=lambda line: repr(line[:20]),
)
def test_a_bad_request_is_refused_and_the_connection_goes_on(product, line):
    product.watch()
    with connect_if_running(product.paths) as connection, connection.makefile("rb") as replies:
        connection.sendall(line + b'\n{"request": "status", "ref": 7}\n')
        refusal, status = json.loads(replies.readline()), json.loads(replies.readline())
    assert (refusal["ok"], status["ok"], status["ref"]) == (False, True, 7)


def test_an_oversized_request_is_refused(product):
    product.watch()
    with connect_if_running(product.paths) as connection:
        connection.sendall(b"x" * ((1 << 20) + 1))
        assert b"at most 1 MiB" in connection.recv(1000)


def test_a_client_that_never_reads_is_cut_off(product, tmux):
    product.configure(wide="(y+)(z+)")
    printer = Printer(tmux)
    watch = product.watch()
    with socket.socket(socket.AF_UNIX) as deaf:
        deaf.connect(str(product.paths.socket))
        deaf.sendall(b'{"request": "subscribe"}\n')
        assert deaf.recv(1)
        for _ in range(30):
            printer.print(("y" * 2000 + "z" * 2000 + "\n") * 100)
            watch.fence(printer)
        watch.wait_for_warning("cut off")
    assert len(watch.of("hit", trigger="wide")) == 3000


def test_a_removed_runtime_folder_is_made_again(product, tmux):
    printer = Printer(tmux)
    watch = product.watch()
    shutil.rmtree(product.paths.runtime)
    assert wait_for(product.engine_pid)
    watch.fence(printer)


@pytest.fixture
def attach(tmux):
    """Attaches a real client, on a terminal of its own."""
    clients = []

    def drain(terminal):
        with os.fdopen(terminal, "rb", buffering=0) as output, contextlib.suppress(OSError):
            while output.read(65536):
                pass

    def attach_to(session):
        ours, theirs = pty.openpty()
        command = ["tmux", "-u", "-S", tmux.socket, "attach", "-t", f"={session}"]
        environment = os.environ | {"TERM": "xterm"}
        clients.append(subprocess.Popen(command, stdin=theirs, stdout=theirs, env=environment))
        os.close(theirs)
        threading.Thread(target=drain, args=[ours], daemon=True).start()
        wait_for(lambda: tmux("list-clients"))

    yield attach_to
    for client in clients:
        client.kill()
        client.wait()


def test_jump_shows_the_pane_in_the_attached_client(product, tmux, attach):
    tmux.new_session("home"), tmux.new_session("api")
    pane = tmux("new-window", "-dPF", "#{pane_id}", "-t", "=api:", "cat").strip()
    tmux("split-window", "-t", pane, "cat")
    attach("home")
    product.watch()
    product.request("jump", target=pane)
    assert tmux("list-clients", "-F", "#{session_name} #{pane_id}") == f"api {pane}\n"


def test_a_new_prompt_notifies_once_and_only_while_the_dashboard_is_out_of_sight(
    product, tmux, sandbox, attach
):
    notified = sandbox / "notified"
    notified.touch()
    product.configure(
        tui={"notify_command": ["sh", "-c", f'echo "$0 $1" >>{notified}'], "desktop_notifications": True}
    )
    seen, unseen = Printer(tmux, "seen"), Printer(tmux, "unseen")
    dashboard = Dashboard(product)
    attach("dashboard")
    seen.print(QUESTION)
    dashboard.answer("Which #.store", "Escape")
    tmux("new-window", "-t", "=dashboard:", "cat")
    unseen.print(QUESTION)
    wait_for(notified.read_text)
    wait_for(lambda: tmux.show(dashboard.pane, "#{window_bell_flag}") == "1")
    product.watch().fence(seen)
    assert notified.read_text() == "unseen:0.0 needs you Which #(store)?\n"
