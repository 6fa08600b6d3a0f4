"""A text is for the question, agent or shell that was there when it was queued, and for no other."""

import json
import shlex
import shutil
import sys

import pytest

from tests.delivery.conftest import ScriptedAgent
from tests.delivery.test_programs import only_linux, python
from tests.delivery.test_send_keys import sends
from tests.support.waiting import wait_for

pytestmark = only_linux

PROSE = "touch up the README so that it says x > app.py"
ASKS_IN_RAW_MODE = (
    "import os, termios, tty; modes = termios.tcgetattr(0); tty.setraw(0)\n"
    "os.write(1, '? Enter your password › '.encode()); os.read(0, 99); os.write(1, b'\\r\\n')\n"
    "termios.tcsetattr(0, 0, modes)"
)


@pytest.fixture
def shell(tmux, sandbox):
    pane = tmux.new_session("sh", f"cd {sandbox}; exec env PS1='$ ' bash --norc --noprofile")
    tmux.wait_for_screen(pane, r"\$")
    return pane


def ask(tmux, pane, command, shows):
    tmux.type_line(pane, "clear")
    tmux.wait_for_screen(pane, r"\A\$\n\n")
    tmux.type_line(pane, command)
    tmux.wait_for_screen(pane, shows)


def everything_kept(product):
    files = [*product.paths.state.rglob("*"), product.paths.log]
    return b"".join(file.read_bytes() for file in files if file.is_file())


def test_a_password_fails_with_its_question_and_is_never_kept(product, tmux, shell, queue):
    watch = product.watch()
    for command, shows in (
        ("read -s -p Password: x; echo", "\nPassword:"),
        ("echo 'Enter the vault key'; read -s x", "\nEnter the vault key"),
        ("echo 'It is locked'; read -s x", "\nIt is locked"),
        ("read -s -p '? Enter your password › ' x; echo", "\n\\? Enter"),
        (shlex.join([sys.executable, "-c", f"exec({ASKS_IN_RAW_MODE!r})"]), "\n\\? Enter"),
    ):
        ask(tmux, shell, command, shows)
        wait_for(lambda: "password" in product.request("forecast", targets=[shell])["forecasts"][0]["reason"])
        product.request("save_draft", draft={"text": "hunter2", "targets": [{"pane": shell}]})
        id = queue.send(shell, "hunter2", remember=True)
        assert queue.wait(id, "held", "password")["text"] == "[REDACTED]"
        assert "hunter2" not in product.run("queue").stdout
        tmux.keys(shell, "by-hand", "Enter")
        queue.wait(id, "failed", "question")
        assert "hunter2" not in tmux.screen(shell)
    assert "not kept" in product.run("queue", "retry", id, status=1).stderr
    assert product.request("composer")["history"] == []
    assert b"hunter2" not in everything_kept(product) + json.dumps(watch.events).encode()

    ask(tmux, shell, "read -s -p Password: x; echo", "\nPassword:")
    queue.wait(id := queue.send(shell, "hunter2"), "held")
    product.kill_engine()
    product.watch()
    queue.wait(id, "failed", "never stored")


def test_a_password_that_comes_before_its_prompt_never_reaches_the_shell(
    product, tmux, sandbox, shell, queue
):
    product.watch()
    asks_late = python(
        "import getpass, os, time\nprint('connecting')\n"
        "while not os.path.exists('go'): time.sleep(0.05)\ngetpass.getpass()"
    )
    (sandbox / "login").write_text(f"exec {asks_late}\n")
    ask(tmux, shell, "sh login", "\nconnecting")
    command, password = (
        queue.send(shell, text, remember=True) for text in ("echo next$((1 + 1))", "hunter2")
    )
    queue.wait(command, "queued", "the shell will get it")
    (sandbox / "go").touch()
    wait_for(lambda: queue.get(password)["text"] == "[REDACTED]")
    tmux.type_line(shell, "by-hand")
    queue.wait(command, "delivered")
    queue.wait(password, "failed", "question")
    tmux.wait_for_screen(shell, "next2")
    assert "hunter2" not in tmux.screen(shell)
    assert product.request("composer")["history"] == ["echo next$((1 + 1))"]
    product.run("stop")
    assert b"hunter2" not in everything_kept(product)


def test_a_password_that_is_typed_is_not_kept_either(product, tmux, shell, queue):
    product.configure(unlock=sends("^Passphrase:", "hunter2"))
    watch = product.watch()
    ask(tmux, shell, 'read -sp Passphrase: x; echo " got ${#x}"', "got 7")
    ask(tmux, shell, 'echo "It is locked"; read -s x; echo "got ${#x}"', "\nIt is locked")
    id = queue.send(shell, "hunter22")
    assert queue.wait(id, "held", "hides what is typed")["forceable"]
    product.run("queue", "force", id)
    queue.wait(id, "delivered")
    tmux.wait_for_screen(shell, "got 8")
    product.run("typing", "dry-run")
    ask(tmux, shell, "read -sp Passphrase: x", "\nPassphrase:")
    watch.wait("keystroke", outcome="dry-run")
    assert [entry["keys"] for entry in watch.of("keystroke")] == ["[REDACTED]", "Enter", "[REDACTED]"]
    deliveries = json.dumps(watch.of("delivery") + watch.of("hit"))
    assert b"hunter2" not in everything_kept(product) + deliveries.encode()


def test_an_answer_fails_with_its_question(product, tmux, sandbox, shell, queue):
    product.watch()
    for command, shows in (
        ("read -p 'Continue (yes/no)? ' x", r"\nContinue"),
        ("read -p 'Name: ' x", "\nName:"),
        ("for n in 1 2; do read -p 'Delete it? [y/N] ' x; touch got-$x; done", r"\nDelete"),
    ):
        ask(tmux, shell, command, shows)
        queue.wait(id := queue.send(shell, "yes"), "held")
        tmux.keys(shell, "no", "Enter")
        queue.wait(id, "failed", "question")
    queue.wait(queue.send(shell, "sure", force=True), "delivered")
    wait_for(lambda: sorted(file.name for file in sandbox.glob("got-*")) == ["got-no", "got-sure"])


def test_a_command_for_the_shell_never_reaches_a_repl(product, tmux, sandbox, shell, queue):
    product.watch()
    repl = python("input('calc> ')")
    ask(tmux, shell, f"echo busy$?; until [ -e go ]; do sleep 0.1; done; {repl}", "busy0")
    id = queue.send(shell, "touch marker")
    queue.wait(id, "queued", "the shell will get it")
    (sandbox / "go").touch()
    queue.wait(id, "failed", "was for the shell")
    assert "marker" not in tmux.screen(shell)


def test_a_line_that_its_reader_leaves_to_the_shell_is_not_called_delivered(product, tmux, shell, queue):
    product.watch()
    leaves_at_enter = python("import select; print('calc> ', end='', flush=True); select.select([0], [], [])")
    ask(tmux, shell, leaves_at_enter, "\ncalc>")
    queue.wait(queue.send(shell, "true 1 + 1"), "unconfirmed", "the shell got the line")


@pytest.mark.parametrize("engine_saw_it", [True, False])
def test_the_shell_that_an_agent_left_runs_nothing_until_it_is_used(
    product, tmux, sandbox, queue, engine_saw_it
):
    # Where the engine has watched, the agent need not leave a trace on the screen.
    agent = ScriptedAgent(tmux, sandbox / "api", before_shell="clear" if engine_saw_it else "true")
    (app := agent.folder / "app.py").write_text("print(1)\n")
    if engine_saw_it:
        product.watch().wait_for_pane(agent.pane, agent="claude")
    agent.order("exit")
    tmux.wait_for_screen(agent.pane, r"(?m)^\$$")
    id = product.run("send", "api", PROSE).stdout.strip()
    assert queue.wait(id, "held", "claude has exited")["forceable"]
    tmux.keys(agent.pane, "Enter")
    tmux.keys(agent.pane, "C-c")
    tmux.wait_for_screen(agent.pane, r"\^C\n\$\n")
    queue.wait(queue.send("api", "echo forced$((1 + 1))", force=True, priority=-1), "delivered")
    tmux.wait_for_screen(agent.pane, r"forced2\n\$\n")
    assert "has exited" in product.request("forecast", targets=["api"])["forecasts"][0]["reason"]
    product.run("queue", "cancel", id)
    id = queue.send("api", "echo used$((1 + 1))")
    tmux.type_line(agent.pane, "true")
    queue.wait(id, "delivered")
    tmux.wait_for_screen(agent.pane, "used2")
    assert app.read_text() == "print(1)\n"


def test_a_message_is_for_one_run_of_an_agent_even_one_that_is_starting(product, tmux, sandbox, shell, queue):
    product.watch()
    first, second = (ScriptedAgent.unstarted(sandbox / name) for name in ("first", "second"))
    (sandbox / "claude").write_text(
        "import os, runpy, sys, time\nprint('loading')\nwhile not os.path.exists('go'): time.sleep(0.05)\n"
        "del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')"
    )
    ask(tmux, shell, shlex.join([sys.executable, "claude", *first.arguments]), "loading")
    queue.wait(id := queue.send(shell, "hello"), "held", "has not shown its input box")
    (sandbox / "go").touch()
    queue.wait(id, "delivered")
    first.order("working")
    queue.wait(id := queue.send(shell, "for the first"), "queued", "is working")
    first.order("exit")
    tmux.wait_for_screen(shell, r"\n\$\n")
    tmux.type_line(shell, shlex.join([sys.executable, *second.arguments]))
    second.order("idle")
    queue.wait(queue.send(shell, "for the second"), "delivered")
    assert (queue.get(id)["status"], second.log("paste")) == ("held", ["for the second"])


@pytest.mark.parametrize("name", ["bash", "dash", "zsh", "fish"])
def test_each_shell_takes_short_long_and_several_lines(product, tmux, sandbox, queue, name):
    if not shutil.which(name):
        pytest.skip(f"needs {name}")
    (sandbox / "home/.zshrc").write_text("PROMPT='%n@%m %1~ %# '; RPROMPT='on the right'\n")
    tmux.new_session("first")
    product.watch()
    pane = tmux.new_session("sh", f"cd {sandbox}; exec {name}")
    words = " ".join(f"wörd{number}" for number in range(60))
    texts = ["echo  one >>out", f"echo {words} >>out", "echo 'two\nthree' >>out", "echo 日本語 >>out"]
    wait_for(lambda: tmux.screen(pane).strip())
    for id in [queue.send(pane, text, force=name == "dash" and "\n" in text) for text in texts]:
        queue.wait(id, "delivered")
    wait_for(lambda: (sandbox / "out").read_text() == f"one\n{words}\ntwo\nthree\n日本語\n")


def test_lines_that_end_at_the_edge_of_the_pane_are_delivered(product, tmux, sandbox, shell, queue):
    product.watch()
    texts = ["echo >>out ".ljust(width - len("$ "), "x") for width in (119, 120, 121, 240, 60)]
    for id in [queue.send(shell, text) for text in texts]:
        queue.wait(id, "delivered")
    wait_for(lambda: (sandbox / "out").read_text().split() == [text.split()[-1] for text in texts])


def test_a_prompt_for_one_key_leaves_nothing_of_a_longer_answer(product, tmux, shell, queue):
    product.configure(agree=sends(r"^\w+\? \[y/N\]", "skip"))
    watch = product.watch()
    asks = (
        "read -ep 'Line? [y/N] ' a; read -n1 -p 'Key? [y/N] ' b; echo; read -p Name: c; echo \"<$a $b $c>\""
    )
    ask(tmux, shell, asks, "\nName:")
    assert "first character" in watch.wait("delivery", status="unconfirmed")["reason"]
    tmux.type_line(shell, "me")
    tmux.wait_for_screen(shell, "<skip s me>")


def test_a_reader_that_keeps_printing_still_gets_exactly_its_line(product, tmux, queue):
    code = (
        "import sys, threading, time\n"
        "def chatter():\n while True: print('tick', flush=True); time.sleep(0.3)\n"
        "threading.Thread(target=chatter, daemon=True).start()\n"
        "for line in sys.stdin: open(sys.argv[1], 'a').write(line)"
    )
    got = product.sandbox / "got"
    pane = tmux.new_session("server", f"exec {python(code)} {got}")
    tmux.wait_for_screen(pane, "tick")
    product.watch()
    texts = ["reload", "first\nsecond", "status"]
    for id in [queue.send(pane, text) for text in texts]:
        queue.wait(id, "delivered")
    wait_for(lambda: got.read_text() == "\n".join(texts) + "\n")
