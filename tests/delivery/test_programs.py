"""Messages to shells, REPLs and other programs with no profile."""

import shlex
import sys

import pytest

from agentwire_tui.delivery.modes import PasteMode
from agentwire_tui.delivery.program_input import input_state
from agentwire_tui.delivery.snapshot import TerminalSnapshot
from tests.agents.screens import read, screen_of
from tests.support.waiting import wait_for

only_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs to see who reads the terminal")


@pytest.fixture
def shell(tmux):
    pane = tmux.new_session("sh")
    tmux.wait_for_screen(pane, r"\$")
    return pane


def python(code):
    return shlex.join([sys.executable, "-c", code])


def test_a_busy_shell_and_a_half_typed_line_wait(product, tmux, sandbox, shell, queue):
    product.watch()
    tmux.type_line(shell, f"echo busy$?; until [ -e {sandbox}/go ]; do sleep 0.1; done")
    tmux.wait_for_screen(shell, "busy0")
    id = queue.send("sh", "echo one$?")
    queue.wait(id, "queued", "is busy")
    (sandbox / "go").touch()
    queue.wait(id, "delivered")
    tmux.wait_for_screen(shell, r"one0\n\$")
    tmux.keys(shell, "-l", "cat > ")
    tmux.wait_for_screen(shell, "cat >")
    id = queue.send("sh", "echo two$?")
    assert not queue.wait(id, "held", "half-typed")["forceable"]
    tmux.keys(shell, "C-u")
    queue.wait(id, "delivered")
    tmux.wait_for_screen(shell, r"\$ echo two\$\?\ntwo\d")


def test_a_password_prompt_gets_nothing(product, tmux, shell, queue):
    product.watch()
    tmux.type_line(shell, "read -rsp 'Unlock it ' word; echo \"got <$word>\"")
    tmux.wait_for_screen(shell, "\nUnlock it")
    id = queue.send("sh", "echo after$?", when="now", force=True)
    queue.wait(id, "held", "password")
    tmux.type_line(shell, "sesame")
    queue.wait(id, "failed", "question")
    tmux.wait_for_screen(shell, r"got <sesame>\n\$\n")


def test_lines_are_held_from_a_prompt_without_bracketed_paste(product, tmux, queue):
    pane = tmux.new_session("repl", python("while True: print('got', input('calc> ').upper())"))
    tmux.wait_for_screen(pane, "calc>")
    product.watch()
    queue.wait(queue.send("repl", "one"), "delivered")
    queue.wait(queue.send("repl", "x" * 5000), "failed", "cut off")
    id = queue.send("repl", "two\nthree")
    queue.wait(id, "held", "may run each line")
    product.run("queue", "force", id)
    queue.wait(id, "delivered")
    tmux.wait_for_screen(pane, "(?s)got ONE.*got TWO.*got THREE")


@only_linux
def test_a_reader_with_no_prompt_takes_lines(product, tmux, sandbox, shell, queue):
    product.watch()
    tmux.type_line(shell, f"cat > {sandbox}/out")
    wait_for(lambda: tmux.show(shell, "#{pane_current_command}") == "cat")
    text = "\n".join(f"line {number} of a report that is five kilobytes long, or so" for number in range(99))
    queue.wait(queue.send("sh", text), "delivered")
    wait_for(lambda: (sandbox / "out").read_text() == text + "\n")


def test_a_message_for_a_repl_never_reaches_the_shell_after_it(product, tmux, shell, queue):
    product.watch()
    tmux.type_line(shell, python("input('calc> ')"))
    tmux.wait_for_screen(shell, "\ncalc>")
    tmux.keys(shell, "-l", "1 +")
    tmux.wait_for_screen(shell, r"calc> 1 \+")
    id = queue.send("sh", "touch marker")
    queue.wait(id, "held", "half-typed")
    tmux.keys(shell, "Enter")
    queue.wait(id, "held", "has gone")
    assert "marker" not in tmux.screen(shell)


def test_enter_is_pressed_again_for_a_program_that_ignored_it(product, tmux, queue):
    code = (
        "import os, tty; tty.setraw(0); os.write(1, b'> '); text = b''\n"
        "while text.count(b'\\r') < 2: text += (key := os.read(0, 1)); os.write(1, key.strip())\n"
        "os.write(1, b'\\r\\ngot %r\\r\\n' % text); os.read(0, 1)"
    )
    pane = tmux.new_session("deaf", python(code))
    tmux.wait_for_screen(pane, ">")
    product.watch()
    queue.wait(queue.send("deaf", "hello"), "delivered")
    tmux.wait_for_screen(pane, r"got b'hello\\r\\r'")


def test_the_echo_of_a_message_is_not_output(product, tmux, shell, queue):
    product.configure(keyword=r"KEYWORD \w+")
    watch = product.watch()
    for text in (
        "true KEYWORD silent",
        "true KEYWORD first\ntrue " + "KEYWORD wide " * 20,
        "echo KEYWORD printed",
    ):
        queue.wait(queue.send("sh", text, force=True), "delivered")
    queue.wait(queue.send("sh", "echo FENCE-$((1 + 1))."), "delivered")
    watch.wait("hit", trigger="fence")
    assert [hit["line"] for hit in watch.of("hit", trigger="keyword")] == ["KEYWORD printed"]


@pytest.mark.parametrize(
    ("line", "state"),
    [
        *(
            (prompt, "ready")
            for prompt in ("$ ", "me@box:~/src$ ", ">>> ", "db=# ", "In [3]: ", "(Pdb) ", "~ ❯ ")
        ),
        ("➜  api git:(main) ✗ ", "ready"),
        ("me@box:~/src$ ls > ", "draft"),
        (">>> 1 +", "draft"),
        ("me@box's password: ", "password"),
        ("Enter passphrase for key '/home/me/id': ", "password"),
        ("Overwrite it? [y/N] ", "question"),
        ("Downloading 45% ", "unclear"),
    ],
)
def test_what_the_cursors_line_means(line, state):
    screen = screen_of(f"output\n{line}")
    assert input_state(TerminalSnapshot(screen, read(screen))) == state


@pytest.mark.parametrize("size", range(1, 12))
def test_bracketed_paste_is_followed_across_writes(size):
    mode = PasteMode()
    for output, expected in ((b"$ ", None), (b"\x1b[?2004h$ ", True), (b"\x1b[?2004hls\x1b[?2004l\r", False)):
        for start in range(0, len(output), size):
            mode.feed(output[start : start + size])
        assert mode.bracketed is expected


def test_long_texts_reach_a_shell_and_a_repl_that_were_there_first(product, tmux, sandbox, shell, queue):
    repl = tmux.new_session("repl", shlex.join([sys.executable, "-q"]))
    tmux.wait_for_screen(repl, ">>>")
    product.watch()
    lines = "".join(f"line {number} of a report that is five kilobytes long, or so\n" for number in range(99))
    words = " ".join(f"word{number}" for number in range(600))
    queue.send("sh", f"cat >> {sandbox}/out <<'END'\n{lines}END")
    last = queue.send("sh", f"echo {words} >> {sandbox}/out")
    queue.wait(queue.send("repl", "print(6 * 7)"), "delivered")
    queue.wait(last, "delivered")
    wait_for(lambda: (sandbox / "out").read_text() == f"{lines}{words}\n")
    tmux.wait_for_screen(repl, "\n42\n")
    assert {delivery["status"] for delivery in queue.all()} == {"delivered"}
