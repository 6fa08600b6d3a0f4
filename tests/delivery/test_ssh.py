"""Shells and REPLs behind a real `ssh`, whose own modes say nothing of them."""

import shlex
import sys

import pytest

from tests.support.sshd import Sshd, needs_sshd
from tests.support.waiting import wait_for

pytestmark = needs_sshd


@pytest.fixture
def ssh(sandbox):
    """The command that opens a shell through an sshd of the test's own, on loopback."""
    (far := sandbox / "far").mkdir()
    shell = f"ForceCommand cd {far}; exec env PS1='me@far:~$ ' bash --norc --noprofile"
    server = Sshd(sandbox / "ssh", {"HOME": far}, shell)
    yield shlex.join(["ssh", *server.arguments])
    server.stop()


def test_readers_behind_ssh_take_their_own_messages_and_no_others(product, tmux, sandbox, queue, ssh):
    pane, far = tmux.new_session("sh"), sandbox / "far"
    tmux.wait_for_screen(pane, r"\$")
    product.watch()

    def type_and_see(line, last_line):
        tmux.type_line(pane, line)
        tmux.wait_for_screen(pane, rf"\n{last_line}\s*\Z")

    type_and_see(ssh, r"me@far:~\$")
    for id in [queue.send(pane, text) for text in ("echo one >out", "echo 'two\nthree' >>out")]:
        queue.wait(id, "delivered")
    wait_for(lambda: (far / "out").read_text() == "one\ntwo\nthree\n")

    type_and_see("echo busy; until [ -e go ]; do sleep 0.1; done; rm go", "busy")
    queue.wait(id := queue.send(pane, "echo after$((1 + 1))"), "held", "no prompt")
    (far / "go").touch()
    queue.wait(id, "delivered")
    tmux.wait_for_screen(pane, "after2")

    for command, last_line in (
        ("read -sp Password: x; echo", "Password:"),
        ("echo Enter the vault key; read -s x", "Enter the vault key"),
    ):
        type_and_see(command, last_line)
        id = queue.send(pane, "hunter2")
        assert queue.wait(id, "held", "password")["text"] == "[REDACTED]"
        type_and_see("by-hand", r"me@far:~\$")
        queue.wait(id, "failed", "question")

    type_and_see("echo mine \\", ">")
    queue.wait(id := queue.send(pane, "echo ours$((1 + 1))"), "held", "unfinished command")
    tmux.keys(pane, "Enter")
    queue.wait(id, "delivered")
    tmux.wait_for_screen(pane, "ours2")

    type_and_see(f"{sys.executable} -q", ">>>")
    queue.wait(queue.send(pane, "print(6 * 7)"), "delivered")
    tmux.wait_for_screen(pane, "\n42\n>>>")
    tmux.keys(pane, "-l", "exit()")
    tmux.wait_for_screen(pane, "exit")
    queue.wait(for_the_repl := queue.send(pane, "touch marker"), "held", "half-typed")
    type_and_see("", r"me@far:~\$")
    queue.wait(for_the_repl, "held", "has gone")

    tmux.keys(pane, "-l", "exit")
    tmux.wait_for_screen(pane, r"\$ exit")
    queue.wait(for_the_far_shell := queue.send(pane, "touch marker"), "held", "half-typed")
    type_and_see("", r"\$")
    queue.wait(for_the_far_shell, "held", "ssh has gone")
    queue.wait(queue.send(pane, "true"), "delivered")
    assert "marker" not in tmux.screen(pane) and "hunter2" not in tmux.screen(pane)
