"""The agent must not be able to tell that it is wrapped, and neither must the user."""

import os
import signal
import stat
import subprocess
import sys
import termios
from pathlib import Path

import pytest

from agentwire_tui.wrap.options import default_socket
from tests.support.waiting import wait_for
from tests.support.wrapped import socket_of, wrap_line

RAW = "import os, signal, sys, time, tty\ntty.setraw(0)\n"
MIRROR = RAW + "print('ready')\nwhile True: os.write(1, os.read(0, 65536))"
LEAVES_MODES_ON = RAW + "print('\\x1b[?1049h\\x1b[?25l\\x1b[?1002h', os.getpid(), 'ready')\ntime.sleep(600)"


def is_running(pid):
    listed = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return listed.stdout.strip()[:1] not in ("", "Z")


def test_every_byte_passes_both_ways_and_is_logged(wrap, sandbox):
    log = sandbox / "logs/out"
    wrapped = wrap(MIRROR, "--log-file", log)
    wrapped.wait_for_output("ready\n")
    data = b"\x1b[200~" + bytes(range(256)) * 400 + b"\x1b[201~"
    for start in range(0, len(data), 1000):
        os.write(wrapped.master, data[start : start + 1000])
    wait_for(lambda: wrapped.output == log.read_bytes() == b"ready\n" + data)
    assert {stat.S_IMODE(path.stat().st_mode) for path in (log, wrapped.socket)} == {0o600}


def test_size_and_signals_reach_the_agent(wrap):
    wrapped = wrap(
        "import os, signal, time\n"
        "signal.signal(signal.SIGWINCH, lambda *_: os.write(1, b'size %d %d' % os.get_terminal_size()))\n"
        "signal.signal(signal.SIGINT, lambda *_: os.write(1, b'interrupted'))\n"
        "print('began', *os.get_terminal_size())\n"
        "while True: time.sleep(0.05)",
        *("--rows", "5", "--cols", "9"),
    )
    wrapped.wait_for_output("began 100 30")
    termios.tcsetwinsize(wrapped.master, (20, 60))
    wrapped.wait_for_output("size 60 20")
    wrapped.process.send_signal(signal.SIGINT)
    wrapped.wait_for_output("interrupted")
    wrapped.type("\x03")
    wait_for(lambda: wrapped.output.count(b"interrupted") == 2)
    assert wrapped.process.poll() is None


def test_without_a_terminal_the_flags_give_the_size_and_queries_are_answered(wrap):
    program = RAW + "print('\\x1b[3;4H\\x1b[6n', end='')\nprint(os.read(0, 99), *os.get_terminal_size())"
    wrapped = wrap(program, "--rows", "50", "--cols", "132", terminal=False)
    wrapped.wait_for_output("b'\\x1b[3;4R' 132 50")
    assert wrapped.process.wait(20) == 0


@pytest.mark.parametrize("ending", ["agent killed", "shutdown", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_the_terminal_is_restored_however_it_ends(wrap, ending):
    wrapped = wrap(LEAVES_MODES_ON)
    wrapped.wait_for_output("ready")
    agent = int(wrapped.output.split()[1])
    assert termios.tcgetattr(wrapped.slave) != wrapped.settings
    if ending == "agent killed":
        os.kill(agent, signal.SIGKILL)
    elif ending == "shutdown":
        client = wrapped.connect()
        client.ask("shutdown", "shutdown_ack")
        wait_for(lambda: client.closed)
    else:
        wrapped.process.send_signal(getattr(signal, ending))
    status = wrapped.process.wait(20)
    for undone in ("\x1b[?25h", "\x1b[?1002l", "\x1b[?1047l" if ending == "SIGKILL" else "\x1b[?1049l"):
        wrapped.wait_for_output(undone)
    assert termios.tcgetattr(wrapped.slave) == wrapped.settings
    wait_for(lambda: not is_running(agent))
    assert ending == "SIGKILL" or (status, wrapped.socket.exists()) == (0, False)


def test_an_agent_that_ignores_sigterm_is_killed(wrap):
    wrapped = wrap(RAW + "signal.signal(signal.SIGTERM, signal.SIG_IGN)\nprint('ready')\ntime.sleep(600)")
    wrapped.wait_for_output("ready")
    wrapped.process.terminate()
    assert wrapped.process.wait(20) == 0


def test_a_flood_arrives_whole_though_nobody_reads_the_log(wrap, sandbox):
    os.mkfifo(sandbox / "log")
    unread = os.open(sandbox / "log", os.O_RDONLY | os.O_NONBLOCK)
    wrapped = wrap(RAW + "print(('x' * 99 + '\\n') * 20000, end='')\nsys.exit(3)", "--log-file", "log")
    wait_for(lambda: len(wrapped.output) == 2_000_000, 60, lambda: len(wrapped.output))
    assert wrapped.process.wait(60) == 0
    os.close(unread)


@pytest.mark.parametrize(
    "program",
    [
        "import os\nprint('ready')\nwhile True: print('got', input(), *os.get_terminal_size())",
        RAW
        + "print('ready')\nline = ''\nwhile key := os.read(0, 1).decode():\n"
        + " if key == '\\x1a': os.kill(0, signal.SIGTSTP)\n"
        + " elif key == '\\r': print('\\r\\ngot', line, *os.get_terminal_size())\n"
        + " else: line += key",
    ],
    ids=["by the driver", "by itself"],
)
def test_ctrl_z_suspends_the_job_and_fg_resumes_it(product, tmux, sandbox, program):
    (sandbox / "agent.py").write_text(program)
    pane = tmux.new_session("shell")
    tmux.type_line(pane, wrap_line(product, "api", [sys.executable, "-u", sandbox / "agent.py"]))
    tmux.wait_for_screen(pane, "ready", 60)
    tmux.keys(pane, "C-z")
    tmux.wait_for_screen(pane, r"Stopped[^$]*\$")
    tmux.resize(pane, 90, 30)
    tmux.type_line(pane, "clear; echo shell-$((6*7)); fg")
    tmux.wait_for_screen(pane, "shell-42")
    tty = tmux.show(pane, "#{pane_tty}")
    wait_for(lambda: "-isig" in subprocess.check_output(["sh", "-c", f"stty -a < {tty}"], text=True))
    tmux.type_line(pane, "back")
    tmux.wait_for_screen(pane, "got back 90 30")


def test_a_job_that_was_put_in_the_background_can_be_killed(product, tmux):
    pane = tmux.new_session("shell")
    tmux.type_line(pane, wrap_line(product, "api", [sys.executable, "-uc", "print(6 * 7, 'up'); input()"]))
    tmux.wait_for_screen(pane, "42 up", 60)
    tmux.keys(pane, "C-z")
    tmux.wait_for_screen(pane, r"Stopped[^$]*\$")
    tmux.type_line(pane, "clear; bg; until jobs | grep -q Stopped; do sleep 0.1; done; kill %1")
    wait_for(lambda: not socket_of(product, "api").exists(), 30, lambda: tmux.screen(pane))


def test_with_no_shell_to_resume_it_ctrl_z_does_not_hang(wrap):
    wrapped = wrap(RAW + "os.kill(0, signal.SIGTSTP)\nprint('went on')")
    wrapped.wait_for_output("went on")


@pytest.mark.parametrize(
    ("words", "status", "complaint"),
    [
        (["--", "cat"], 2, "--name"),
        (["-n", "a"], 2, "the command to run is missing"),
        (["-n", "a", "--queue-max", "0", "cat"], 2, "whole number from 1"),
        (["-n", "a", "--", "no-such-agent"], 1, "cannot run no-such-agent: No such file"),
        (["-n", "a", "-s", "x" * 200, "cat"], 1, "cannot listen on"),
    ],
)
def test_agentwire_pty_explains_a_bad_command_line(sandbox, words, status, complaint):
    command = [Path(sys.executable).with_name("agentwire-pty"), "-s", "a.sock", *words]
    done = subprocess.run(command, capture_output=True, text=True, cwd=sandbox, stdin=subprocess.DEVNULL)
    assert (done.returncode, complaint in done.stderr, "Traceback" in done.stderr) == (status, True, False)
    assert not (sandbox / "a.sock").exists()


def test_the_default_socket_is_relay_ptys(monkeypatch):
    monkeypatch.delenv("WORKSPACE_ID", raising=False)
    assert str(default_socket("api")) == "/tmp/relay-pty-api.sock"
    monkeypatch.setenv("WORKSPACE_ID", "w1")
    assert str(default_socket("api")) == "/tmp/relay/w1/sockets/api.sock"
