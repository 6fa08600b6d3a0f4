"""The engine stays once the user wants it, until its tmux server ends."""

import pytest

from agentwire_tui.engine.staying import Staying
from tests.support.printer import Printer
from tests.support.waiting import wait_for

QUESTION = " ☐ Cache\n\nWhich store?\n\n❯ 1. Redis\n  2. Memory\n"


@pytest.mark.parametrize(
    ("steps", "stays"),
    [
        ("a", False),
        ("a+ a", True),
        ("a+ -", False),
        ("a+ b", False),
        ("a+ -+ b+ b", True),
        ("-+ - a", False),
        ("start- a", True),
        ("start- a - b", False),
        ("a startb b", True),
    ],
)
def test_the_wish_is_for_one_run_of_the_server(steps, stays):
    """A letter is a server, `-` is none, and `+` is an open dashboard."""
    staying = Staying()
    for step in steps.split():
        server = step.removeprefix("start").strip("+-") or None
        if step.startswith("start"):
            staying.confirm(server)
        else:
            staying.follow(server, has_dashboard="+" in step)
    assert staying.is_on == stays


def test_start_waits_for_a_server_and_keeps_the_engine_until_that_ends(product, tmux, sandbox):
    notified = sandbox / "notified"
    notify = {"notify_command": ["sh", "-c", f'echo "$0" >>{notified}'], "desktop_notifications": True}
    product.configure(tui=notify)
    assert "the engine waits for one" in product.run("start").stderr
    engine = product.engine_pid()
    Printer(tmux, "api").print(QUESTION)
    wait_for(lambda: notified.exists() and "needs you" in notified.read_text())
    assert product.run("start").stderr == ""
    assert product.engine_pid() == engine
    tmux.kill()
    wait_for(lambda: not product.paths.socket.exists())


def test_only_the_first_quit_asks_and_triggers_fire_between_visits(product, tmux, sandbox):
    product.configure(done={"pattern": "built", "action": "script", "command": ["touch", f"{sandbox}/fired"]})
    job, shell = Printer(tmux), tmux.new_session("shell")

    def visit(*keys):
        tmux.type_line(shell, f"clear; {product.shell_command}; echo status $?")
        tmux.wait_for_screen(shell, r"\A agentwire .*1 pane\b", 60)
        tmux.keys(shell, *keys)

    visit("q")
    tmux.wait_for_screen(shell, "keeps watching until tmux ends")
    tmux.keys(shell, "q")
    tmux.wait_for_screen(shell, "the engine keeps running.*\nstatus 0")
    engine = product.engine_pid()
    job.print("built\n")
    wait_for((sandbox / "fired").exists)

    visit("q")
    tmux.wait_for_screen(shell, "the engine keeps running.*\nstatus 0")
    assert product.engine_pid() == engine

    visit("Q")
    tmux.wait_for_screen(shell, "Stop the engine and quit")
    tmux.keys(shell, "y")
    tmux.wait_for_screen(shell, "the engine has stopped\nstatus 0")
    assert not product.is_listening()
    assert tmux.show(job.pane, "#{pane_pipe}") == "0"
