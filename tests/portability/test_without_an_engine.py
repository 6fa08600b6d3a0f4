"""A command does the same whether it finds an engine running or starts its own."""

import json
import socket
import threading

import pytest

from agentwire_tui.cli.connection import connect_and_get_status
from tests.portability.asking import asking_pane
from tests.support.waiting import wait_for


@pytest.mark.parametrize("engine_runs", [True, False])
def test_every_command(product, tmux, engine_runs):
    by_id, by_name = asking_pane(tmux, "one"), asking_pane(tmux, "two")
    shell = tmux.new_session("shell")
    tmux.new_session("busy", "while :; do echo tick; sleep 0.05; done")
    tmux.wait_for_screen(shell, r"\$")
    if engine_runs:
        product.watch().wait("prompt", 2)

    def run(*arguments, status=0):
        if not engine_runs and product.engine_pid():
            product.run("stop")
        return product.run(*arguments, status=status).stdout

    def objects(*arguments):
        return [json.loads(line) for line in run(*arguments, "--json").splitlines()]

    states = {pane["session"]: pane["state"] for pane in objects("panes")}
    assert states == {"one": "blocked", "two": "blocked", "shell": "idle", "busy": "working"}
    prompts = {prompt["pane"]: prompt["id"] for prompt in objects("prompts")}
    assert set(prompts) == {by_id, by_name}
    assert len(objects("test", "Which store", "--pane", by_id)) == 1

    run("answer", by_id, "Memory", "--id", prompts[by_id])
    run("answer", "two", "Redis")
    assert ("got 2" in tmux.screen(by_id), "got 1" in tmux.screen(by_name)) == (True, True)

    tmux("copy-mode", "-t", shell)
    message = run("send", shell, "echo $((6 * 7))").strip()
    assert [delivery["status"] for delivery in objects("queue", "cancel", message)] == ["cancelled"]
    tmux.keys(shell, "-X", "cancel")
    run("queue", "retry", message)
    tmux.wait_for_screen(shell, r"(?m)^42$")

    run("typing", "pause")
    assert run("typing").startswith("paused")
    assert ("4 panes" if engine_runs else "agentwire off") in product.run("status").stdout
    run("forget", by_id)
    run("test", "got 2", "--pane", by_id, status=1)


def test_a_command_that_meets_a_leaving_engine_tries_again():
    ours, theirs = zip(socket.socketpair(), socket.socketpair(), strict=True)
    theirs[0].close()

    def answer():
        theirs[1].recv(1000)
        theirs[1].sendall(b'{"ok": true, "pid": 2}\n')

    threading.Thread(target=answer, daemon=True).start()
    client, status = connect_and_get_status(iter(ours).__next__)
    with client, theirs[1]:
        assert status["pid"] == 2


def test_stop_is_done_if_the_engine_leaves_by_itself_meanwhile(product):
    product.paths.create()
    with socket.create_server(str(product.paths.socket), family=socket.AF_UNIX) as leaving:
        stop = product.start("stop")
        connection, _ = leaving.accept()
    connection.close()
    wait_for(lambda: stop.poll() is not None)
    assert stop.returncode == 0


@pytest.mark.agents
def test_a_real_permission_is_denied_with_no_engine_running(product, tmux, start_agent):
    agent = start_agent("claude")
    agent.submit("scenario shell")
    tmux.wait_for_screen(agent.pane, "Do you want to proceed", 60)
    assert product.engine_pid() is None
    product.run("answer", agent.pane, "No")
    tmux.wait_for_screen(agent.pane, "Interrupted")
    assert not list(product.sandbox.rglob("marker.txt"))
