"""`wait`, `read`, `send --to` and the filters of `watch`, on shells and jobs."""

import json
import subprocess

import pytest

from agentwire_tui.cli.grammar import parse_arguments
from tests.scripting.processes import PIPES, ended, has_said, waiting
from tests.support.printer import Printer
from tests.support.session_pane import SessionPane
from tests.support.waiting import wait_for

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def test_a_script_drives_two_shells(product, tmux, sandbox):
    one, two = (tmux.new_session(name) for name in ("one", "two"))
    watch = product.watch()
    filtered = product.start("watch", "--type", "delivery", "--pane", "two", **PIPES)
    assert "waiting for events" in filtered.stderr.readline()

    assert "nobody" in product.run("send", "one", "true", "--to", "nobody", status=1).stderr
    # The command is silent until the test lets it end.
    task = f"until [ -e {sandbox}/go ]; do sleep 0.2; done; seq 300; echo {TOKEN}"
    ids = product.run("send", "one", task, "--to", "two", one).stdout.split()
    idle = product.start("wait", "one", "two", **PIPES)
    match = waiting(product, "wait", "two", "--match", r"seq|^29\d$", says="two:0.0 to print a match")
    has_said(idle, "its shell is running")
    (sandbox / "go").touch()
    assert ended(match) == "290\n"
    ended(idle)
    assert [each["id"] for each in watch.of("delivery", status="delivered") if each["pane"] == two] == ids[1:]
    assert len(ids) == 2
    assert watch.of("hit") == []

    lines = product.run("read", "one", "--lines", "250").stdout.splitlines()
    assert lines == [*map(str, range(53, 301)), "[REDACTED]", "$"]
    assert (
        "timed out waiting for"
        in product.run("wait", "one", "--match", "299", "--timeout", "0", status=1).stderr
    )
    assert "no reply" in product.run("read", "one", "--reply", status=1).stderr
    assert "runs no agent" in product.run("ask", "one", "hello", status=1).stderr

    asks = waiting(product, "wait", "one", "two", "--for", "blocked", "--any", says="to open a prompt")
    (sandbox / "file").touch()
    tmux.type_line(two, f"rm -i {sandbox}/file")
    watch.wait("prompt", pane=two)
    assert ended(asks).startswith("two\n")
    assert "has opened a prompt: rm: remove" in product.run("wait", "one", "two", status=1).stderr
    exits = waiting(product, "wait", "two", "--for", "exit", says="rm in two:0.0 to exit")
    product.run("answer", "two", "No")
    ended(exits)
    # A command may have ended before the wait begins. A shell that runs a script is not at its prompt.
    tmux.new_session("script", "bash -c 'while sleep 0.2; do :; done'")
    exits = waiting(product, "wait", "script", "two", "--for", "exit", says="in script:0.0 to exit")
    product.run("wait", "two", "--for", "exit", "--timeout", "20")
    assert exits.poll() is None
    tmux("kill-session", "-t", "script")
    ended(exits)

    tmux("kill-pane", "-t", two)
    events = [json.loads(line) for line in filtered.stdout]
    assert {(event["type"], event["pane"]) for event in events} == {("delivery", two)}
    assert "has closed" in ended(filtered)


def test_a_wait_outlasts_a_crash_and_ends_with_its_pane_or_the_engine(product, tmux, sandbox):
    job, agent = Printer(tmux), SessionPane(tmux, sandbox, sandbox)
    agent.send("work")
    product.watch()
    idle = waiting(product, "wait", "api", says="api:0.0 is working")
    match = waiting(product, "wait", "job", "--match", "never", says="never")
    stopped = waiting(product, "wait", "api", "--for", "exit", says="claude in api:0.0 to exit")
    killed = product.engine_pid()
    product.kill_engine()
    wait_for(lambda: product.engine_pid() not in (None, killed))
    agent.file.reply("It **works** now, and all of the tests that you have asked for pass.")
    agent.draw("● It works now, and all of the tests that you have asked for pass.")
    ended(idle)
    assert product.run("read", "api", "--reply").stdout.startswith("It **works** now")
    job.exit()
    assert "job:0.0 has closed" in ended(match, 1)
    product.run("stop")
    assert "the engine was stopped" in ended(stopped, 1)


@pytest.mark.parametrize(
    "words",
    [
        "wait",
        "wait a --for ever",
        "wait a --timeout -1",
        "ask a",
        "ask a b --timeout nan",
        "read a --lines 0",
    ],
)
def test_bad_usage(words):
    with pytest.raises(SystemExit, match="2"):
        parse_arguments(words.split())


def test_a_bad_pattern_or_type_starts_no_engine(product):
    assert "invalid" in product.run("wait", "a", "--match", "(", status=2).stderr
    assert "hit, " in product.run("watch", "--type", "hits", status=2).stderr
    assert not product.paths.log.exists()


def test_a_message_names_the_agent_that_has_sent_it(product, tmux, sandbox):
    def source(**fields):
        return product.request("send", target="job", text="hello", **fields)["delivery"]["source"]

    job, agent = Printer(tmux), SessionPane(tmux, sandbox, sandbox)
    watch = product.watch()
    pids = {pane: int(tmux.show(pane, "#{pane_pid}")) for pane in (job.pane, agent.id)}
    assert source(from_pid=pids[agent.id]) == "agent:api:0.0"
    assert source(from_pid=pids[job.pane]) == source(from_pane=job.pane) == source(from_pid=-1) == "user"

    inside = ["env", f"TMUX={tmux.socket},1,0", f"TMUX_PANE={agent.id}", *product.command]
    subprocess.run([*inside, "send", "job", "from inside"], check=True, **PIPES)
    watch.wait("delivery", text="from inside", source="agent:api:0.0")
    for words in (["ask", "api", "hello"], ["wait", "api"]):
        assert "own pane" in subprocess.run([*inside, *words], check=False, timeout=60, **PIPES).stderr
