"""Who reads a terminal, what it asks, and who gets a message once it has ended."""

import shlex
import shutil
import sys

import pytest

from agentwire_tui.delivery.modes import TerminalModes, read_modes
from agentwire_tui.delivery.program_input import input_state
from agentwire_tui.delivery.snapshot import TerminalSnapshot
from tests.agents.screens import read, screen_of
from tests.delivery.test_programs import only_linux, python
from tests.delivery.test_send_keys import sends
from tests.support.waiting import wait_for

pytestmark = only_linux

UNTIL_GO = "until [ -e go ]; do sleep 0.1; done"
NODE_READER = "require('readline').createInterface({input:process.stdin}).on('line',l=>console.log('got',l))"


@pytest.fixture
def script(sandbox):
    def script(body):
        (sandbox / "script.sh").write_text(f"cd {sandbox}\n{body}\n")
        return f"bash {sandbox}/script.sh"

    return script


@pytest.fixture
def shell(tmux):
    pane = tmux.new_session("sh")
    tmux.wait_for_screen(pane, r"\$")
    return pane


def wait_for_reader(tmux, pane, command):
    def reads():
        name, tty, pid = tmux.show(pane, "#{pane_current_command} #{pane_tty} #{pane_pid}").split()
        modes = read_modes(tty, int(pid), None)
        return name.startswith(command) and modes.reading and not modes.controls_jobs

    wait_for(reads)


@pytest.mark.parametrize("under_a_shell", [False, True])
@pytest.mark.parametrize("shown", ["building\\n", "building ####", "building> "])
def test_nothing_is_typed_ahead_into_a_busy_program(
    product, tmux, sandbox, shell, script, queue, shown, under_a_shell
):
    command = script(f'printf "{shown}"; {UNTIL_GO}; echo; read -p "Deploy? [y/N] " a; echo "got <$a>"; read')
    pane = shell if under_a_shell else tmux.new_session("deploy", command)
    if under_a_shell:
        tmux.type_line(shell, command)
    tmux.wait_for_screen(pane, "building")
    product.watch()
    id = queue.send(pane, "yarn test")
    assert ("the shell will get it" in queue.wait(id, "queued", "is busy")["reason"]) == under_a_shell
    (sandbox / "go").touch()
    queue.wait(id, "held", "asking a question")
    assert "yarn" not in tmux.screen(pane)


def test_waiting_for_something_else_is_busy(product, tmux, queue):
    waits = (
        "select.select([r], [], [])",
        "p = select.poll(); p.register(r); p.poll()",
        "asyncio.run(asyncio.sleep(600))",
    )
    product.watch()
    for number, wait in enumerate(waits):
        code = f"import asyncio, os, select; r, w = os.pipe(); print('working'); {wait}"
        pane = tmux.new_session(f"busy{number}", python(code))
        tmux.wait_for_screen(pane, "working")
        queue.wait(queue.send(pane, "hello"), "queued", "is busy")


@pytest.mark.parametrize(
    "command",
    [
        "cat | sed 's/^/got /'",
        'while read -t 600 line; do echo "got $line"; done',
        "while read line; do sleep 1; echo got $line; done",
        python("import select\nwhile select.select([0], [], []): print('got', input())"),
        python("import select; p = select.poll(); p.register(0, 1)\nwhile p.poll(): print('got', input())"),
        python("import select; p = select.epoll(); p.register(0, 1)\nwhile p.poll(): print('got', input())"),
        pytest.param(
            shlex.join(["node", "-e", NODE_READER]),
            marks=pytest.mark.skipif(not shutil.which("node"), reason="needs node"),
        ),
    ],
    ids=["pipeline", "timeout", "late", "select", "poll", "epoll", "node"],
)
def test_every_kind_of_reader_gets_its_messages(product, tmux, script, queue, command):
    pane = tmux.new_session("reader", script(command))
    product.watch()
    for id in [queue.send(pane, text) for text in ("one", "ok? [y/N]", "two")]:
        queue.wait(id, "delivered")
    tmux.wait_for_screen(pane, r"(?s)got one.*got ok.*got two")


@pytest.mark.parametrize("flags", ["-n1", "-sn1"])
@pytest.mark.parametrize("between", ["echo", ":"])
def test_a_single_key_reply_gets_no_enter(product, tmux, shell, script, queue, flags, between):
    product.configure(agree=sends(r"Install\? \[y/N\]", "y"))
    watch = product.watch()
    asks = f'read {flags} -p "Install? [y/N] " a; {between}; read -p "Wipe? [Y/n] " b; echo "got <$a$b>"'
    tmux.type_line(shell, script(asks))
    queue.wait(watch.wait("delivery")["id"], "delivered")
    tmux.type_line(shell, "n")
    tmux.wait_for_screen(shell, "got <yn>")


def test_a_trigger_answers_questions_of_every_shape(product, tmux, shell, script, queue):
    product.configure(agree=sends(r"\w+\? \[y/N\]", "y"))
    product.watch()
    asks = [
        'echo "One? [y/N]"; read a',
        'echo "Two? [y/N]"; read -p "> " b',
        'read -p "Three? [y/N] > " c',
        'read -n1 -p "Four? [y/N] " d; echo',
        'read -n1 -p "Five? [y/N] " e; echo',
        'read -e -p "Six? [y/N] " f',
    ]
    tmux.type_line(shell, script("\n".join([*asks, 'echo "got <$a$b$c$d$e$f>"'])))
    tmux.wait_for_screen(shell, "got <yyyyyy>", 60)
    queue.drain()
    assert [delivery["status"] for delivery in queue.all()] == ["delivered"] * 6


READS = TerminalModes(cooked=True, echo=True, reading=True, controls_jobs=False)
HIDES = TerminalModes(cooked=True, reading=True, controls_jobs=False)
AT_PROMPT = TerminalModes(reading=True, controls_jobs=True)


@pytest.mark.parametrize(
    ("text", "modes", "state"),
    [
        ("Delete? [y/N]\n", READS, "question"),
        ("Delete? [y/N] > ", READS, "question"),
        ("Delete? (y/n)\n> ", READS, "question"),
        ("Delete? (y/n)\n\n> ", READS, "question"),
        ("Password:\n", HIDES, "password"),
        ("Password:\n> ", HIDES, "password"),
        ("password> ", HIDES, "password"),
        ("Delete? [y/N]\ny\n", READS, "ready"),
        ("How can I help?\n> ", READS, "ready"),
        ("$ ./chat.sh\n> ", READS, "ready"),
        ("Delete? [y/N]\n$ ", AT_PROMPT, "ready"),
        ("$ touch file \\\n> ", AT_PROMPT, "continued"),
        ("me@box ~ % echo 'a\nquote> b\nquote> ", AT_PROMPT, "continued"),
        (">>> if x:\n... ", AT_PROMPT, "continued"),
        ("> echo hi\nhi\n> ", AT_PROMPT, "ready"),
    ],
)
def test_what_the_last_lines_mean(text, modes, state):
    screen = screen_of(text, command="bash")
    assert input_state(TerminalSnapshot(screen, read(screen), modes)) == state


def test_a_message_for_a_busy_repl_never_reaches_the_shell(product, tmux, sandbox, shell, queue):
    product.watch()
    tmux.type_line(shell, shlex.join([sys.executable, "-q"]))
    tmux.wait_for_screen(shell, ">>>")
    tmux.type_line(shell, f"import os; os.system('cd {sandbox}; echo busy$?; {UNTIL_GO}'); exit()")
    tmux.wait_for_screen(shell, "busy0")
    id = queue.send(shell, "touch marker")
    assert "shell" not in queue.wait(id, "queued", "is busy")["reason"]
    (sandbox / "go").touch()
    queue.wait(id, "held", "has gone")
    assert "marker" not in tmux.screen(shell)


@pytest.mark.parametrize("prompt", ["chat> ", ""])
def test_a_message_for_a_script_never_reaches_the_shell(product, tmux, sandbox, shell, script, queue, prompt):
    product.watch()
    tmux.type_line(shell, script(f'read -p "{prompt}" line; {UNTIL_GO}'))
    wait_for_reader(tmux, shell, "bash")
    queue.wait(queue.send(shell, "quit"), "delivered")
    id = queue.send(shell, "touch marker")
    (sandbox / "go").touch()
    queue.wait(id, "held", "has gone")
    assert "marker" not in tmux.screen(shell)


def test_lines_that_a_reader_may_leave_to_the_shell_are_held(product, tmux, shell, script, queue):
    product.watch()
    tmux.type_line(shell, script("read line"))
    wait_for_reader(tmux, shell, "bash")
    assert queue.wait(queue.send(shell, "hello\ntouch marker"), "held", "would run any line")["forceable"]


def test_only_a_command_that_we_began_is_continued(product, tmux, shell, queue):
    product.watch()
    for id in [queue.send(shell, text) for text in ("echo one \\", "two \\", "three")]:
        queue.wait(id, "delivered")
    tmux.wait_for_screen(shell, r"one two three\n\$")
    tmux.type_line(shell, "echo mine \\")
    tmux.wait_for_screen(shell, r"mine \\\n>")
    assert queue.wait(queue.send(shell, "echo ours"), "held", "unfinished command")["forceable"]


@pytest.mark.parametrize(("awaited", "reads"), [("0", True), ("os.pipe()[0]", False)])
def test_a_select_that_may_not_be_inspected_is_judged_by_its_files(tmux, monkeypatch, awaited, reads):
    refused = []

    def refuse(task):
        refused.append(task)
        raise PermissionError

    monkeypatch.setattr("agentwire_tui.delivery.processes._polled_descriptors", refuse)
    pane = tmux.new_session("waits", python(f"import os, select; select.select([{awaited}], [], [])"))
    tty, pid = tmux.show(pane, "#{pane_tty} #{pane_pid}").split()
    wait_for(lambda: read_modes(tty, int(pid), None) and refused)
    modes = read_modes(tty, int(pid), None)
    assert (modes.reading, modes.busy) == (reads, not reads)
