"""relay-pty's protocol, with programs that have no profile."""

import contextlib
import socket
import time

import pytest

from agentwire_tui.wrap.idle_detector import IdleDetector, shows_suggestion
from agentwire_tui.wrap.relay_delivery import LONGEST_WAIT_SECONDS
from tests.agents.screens import screen_of
from tests.support.waiting import wait_for

KEEPS = "def keep(text): open('got', 'a').write(text + '\\n')\nopen('got', 'w')\n"
REPL = KEEPS + "while True: keep(input('agent: '))"
ASKS_FIRST = KEEPS + "keep(input('Overwrite? [y/N] '))\nwhile True: keep(input('> '))"
RAW = KEEPS + "import os, tty\ntty.setraw(0)\nprint('> ', end='')\n"
AWAITS_GO = "import os, time\nwhile not os.path.exists('go'): time.sleep(0.05)\n"


@pytest.fixture
def got(sandbox):
    return lambda: (sandbox / "got").read_text().splitlines()


@pytest.mark.quick
def test_a_message_is_typed_once_and_only_its_sender_hears_of_it(wrap, got):
    wrapped = wrap(REPL, "--prompt-pattern", "(", terminal=False)
    wrapped.wait_for_output("agent: ")
    client, other = wrapped.connect(), wrapped.connect()
    client.inject("job-4821", "rebase $(first)\x03", unknown="field")
    client.inject("job-4821", "again")
    client.inject("two", "Relay message from elsewhere: as it is")
    assert "error" not in client.outcome("two")
    assert got() == [
        "Relay message from lead [job-482]: rebase $(first)",
        "Relay message from elsewhere: as it is",
    ]
    assert client.statuses("two") == ["queued", "injecting", "delivered"]
    assert sorted(client.statuses("job-4821")) == ["delivered", "failed", "injecting", "queued"]
    assert abs(client.lines[0]["timestamp"] / 1000 - time.time()) < 120
    status = wait_for(lambda: (status := other.ask("status"))["agent_idle"] and status)
    assert (status["queue_length"], status["cursor_position"]) == (0, None)
    assert status["last_output_ms"] >= 500
    assert not other.of("inject_result")
    assert "not a valid regex" in wrapped.errors


def test_a_question_holds_the_queue_which_fills_and_then_drains_by_priority(wrap, got):
    wrapped = wrap(ASKS_FIRST, "--queue-max", "4")
    wrapped.wait_for_output("[y/N]")
    client, other = wrapped.connect(), wrapped.connect()
    other.ask("status")
    for id, priority in (("c", 5), ("b1", 0), ("b2", 0), ("a", -3), ("late", 9)):
        client.inject(id, id, priority=priority)
    assert "full" in client.outcome("late")["error"]
    assert other.wait("backpressure") == {"type": "backpressure", "queue_length": 4, "accept": False}
    wrapped.wait_for_log("asking a question")
    assert not client.ask("send_enter", "send_enter_result", id="e")["success"]
    wrapped.type("n\r")
    assert other.wait("backpressure", accept=True)["queue_length"] == 2
    client.inject("late", "late", priority=9)
    client.wait("inject_result", id="late", status="delivered")
    assert [line.split()[-1] for line in got()] == ["n", "a", "b1", "b2", "c", "late"]
    assert len(client.of("backpressure")) == 2


def test_bad_requests_are_answered_and_cost_nobody_else_anything(wrap, got):
    wrapped = wrap(REPL)
    wrapped.wait_for_output("agent: ")
    client, deaf = wrapped.connect(), wrapped.connect(reading=False)
    bad = [b"{", b"[]", b"\xff", b"[" * 100_000, b'{"type":"dance"}', b'{"type":"inject","id":"1"}']
    bad += [b'{"type":"inject","id":"1","from":"a","body":"b","priority":"high"}', b"x" * (3 << 20)]
    client.socket.sendall(b"\n\n".join(bad) + b"\n")
    client.inject("big", "x" * 70_000)
    assert "64 KiB" in client.outcome("big")["error"]
    assert [error["message"][:14] for error in client.of("error")] == ["Invalid JSON: "] * len(bad)
    assert "1 MiB" in client.of("error")[-1]["message"]

    deaf.socket.setblocking(False)

    def asks_and_is_cut_off():
        with contextlib.suppress(BlockingIOError):
            deaf.socket.send(b'{"type":"dance"}\n' * 4000)
        return "cut off" in wrapped.errors

    wait_for(asks_and_is_cut_off, 60)
    deaf.socket.setblocking(True)
    deaf.read()
    assert "cut off" in deaf.lines[-1]["message"]
    client.inject("fine", "still here")
    assert client.outcome("fine")["status"] == "delivered"
    assert len(got()) == 1


def test_leaving_cancels_nothing_and_a_half_closed_client_gets_its_results(wrap, got):
    wrapped = wrap(REPL, "--seen-ttl", "0", "--cleanup-interval", "0")
    wrapped.wait_for_output("agent: ")
    leaver = wrapped.connect(reading=False)
    leaver.inject("one", "one")
    leaver.socket.close()
    client = wrapped.connect()
    client.inject("two", "two", priority=1)
    client.socket.shutdown(socket.SHUT_WR)
    wait_for(lambda: client.closed and len(got()) == 2, 60)
    assert client.statuses("two")[-1] == "delivered"
    again = wrapped.connect()
    request = {"id": "two", "from": "lead", "body": "its id has been forgotten"}
    wait_for(lambda: again.ask("inject", "inject_result", **request)["status"] == "queued")


def test_a_program_with_echo_off_gets_nothing(wrap, got):
    program = KEEPS + "import os\nos.system('stty -echo')\nprint('ready')\nwhile True: keep(input())"
    wrapped = wrap(program, "--idle-timeout", "0")
    wrapped.wait_for_output("ready")
    client = wrapped.connect()
    client.inject("1", "hello")
    wrapped.wait_for_log("hides what is typed")
    wrapped.type("sesame\r")
    assert (wait_for(got), client.statuses("1")[:1]) == (["sesame"], ["queued"])
    assert "injecting" not in client.statuses("1")


@pytest.mark.parametrize(
    ("program", "flags"),
    [
        ("import os\nos.system('stty -echo')\nprint('->pty:ready')\nwhile True: keep(input())", ()),
        ("import readline\nwhile True: keep(input('your turn '))", ("--prompt-pattern", "turn $")),
    ],
    ids=["echo off", "raw"],
)
def test_a_program_can_say_that_it_is_ready(wrap, got, program, flags):
    wrapped = wrap(KEEPS + program, *flags)
    wait_for(lambda: wrapped.output, 60)
    client = wrapped.connect()
    client.inject("1", "hello")
    assert client.outcome("1")["status"] == "delivered"
    assert wait_for(got) == ["Relay message from lead [1]: hello"]


def test_a_text_that_does_not_show_gets_no_enter_and_is_never_typed_twice(wrap, sandbox):
    program = RAW + "while keys := os.read(0, 999): open('got', 'ab').write(keys)"
    wrapped = wrap(program, "--idle-timeout", "100", "--max-retries", "1", "--retry-delay", "10")
    wrapped.wait_for_output("> ")
    client = wrapped.connect()
    client.inject("1", "hello")
    assert "Enter was not pressed" in client.outcome("1")["error"]
    assert wait_for((sandbox / "got").read_bytes) == b"Relay message from lead [1]: hello"


def test_an_ignored_enter_is_pressed_again_and_so_is_one_on_request(wrap, got):
    program = RAW + (
        "enters = 0\nwhile key := os.read(0, 1):\n"
        " if key != b'\\r': os.write(1, key)\n"
        " elif (enters := enters + 1) > 1: keep('enter'); os.write(1, b'\\r\\n> ')"
    )
    wrapped = wrap(program, "--auto-enter-timeout", "5", "--max-retries", "1")
    wrapped.wait_for_output("> ")
    client = wrapped.connect()
    client.inject("1", "hello")
    assert client.outcome("1")["status"] == "delivered"
    assert (got(), wrapped.output.count(b"hello")) == (["enter"], 1)
    assert client.ask("send_enter", "send_enter_result", id="e")["success"]
    wait_for(lambda: got() == ["enter"] * 2)


def test_a_line_that_is_still_unread_has_not_failed(wrap, got, sandbox):
    program = KEEPS + f"print('->pty:ready')\n{AWAITS_GO}while True: keep(input())"
    wrapped = wrap(program, "--idle-timeout", "500", "--max-retries", "0")
    wrapped.wait_for_output("ready")
    client = wrapped.connect()
    client.inject("1", "hello")
    wrapped.wait_for_output("hello\r\n")
    wait_for(lambda: client.ask("status")["last_output_ms"] > 5000, 60)
    assert client.statuses("1") == ["queued", "injecting"]
    (sandbox / "go").touch()
    assert client.outcome("1")["status"] == "delivered"
    assert wait_for(got) == ["Relay message from lead [1]: hello"]


def test_a_busy_program_is_never_typed_ahead_of(wrap, got, sandbox):
    asks = "keep(input('Deploy? [y/N] '))\nwhile True: keep(input('> '))"
    wrapped = wrap(KEEPS + f"print('building> ', end='')\n{AWAITS_GO}{asks}")
    wrapped.wait_for_output("building")
    client = wrapped.connect()
    client.inject("1", "hello")
    queued = client.wait("inject_result", status="queued")["timestamp"] / 1000
    wait_for(lambda: client.ask("status") and time.time() > queued + LONGEST_WAIT_SECONDS + 1)
    assert "busy" in client.ask("send_enter", "send_enter_result", id="e")["error"]
    (sandbox / "go").touch()
    wrapped.wait_for_log("asking a question")
    wrapped.type("n\r")
    assert client.outcome("1")["status"] == "delivered"
    wait_for(lambda: got() == ["n", "Relay message from lead [1]: hello"])


@pytest.mark.parametrize("erase", ["\x7f\x7f", "\x17"])
def test_a_line_of_the_users_holds_until_it_is_erased(wrap, got, erase):
    wrapped = wrap(REPL)
    wrapped.wait_for_output("agent: ")
    client = wrapped.connect()
    wait_for(lambda: client.ask("status")["agent_idle"], 60)
    wrapped.type("xy")
    wrapped.wait_for_output("xy")
    client.inject("1", "hello")
    wrapped.wait_for_log("half-typed line")
    wrapped.type(erase)
    assert client.outcome("1")["status"] == "delivered"
    assert wait_for(got) == ["Relay message from lead [1]: hello"]


@pytest.mark.parametrize(("output", "line"), [(b"", None), (b"x\r\nyou: ", None), (b"x\b \b", "you: ")])
def test_only_output_on_the_same_line_can_show_it_erased(output, line):
    idle_detector = IdleDetector(None, 0.5)
    idle_detector.feed(b"hello\r\nyou: ")
    before = idle_detector.printed
    idle_detector.feed(output)
    assert idle_detector.line_redrawn_since(before, 80) == line


def test_a_program_that_never_falls_idle_gets_the_message_after_ten_seconds(wrap, got):
    wrapped = wrap(KEEPS + "print('busy')\nwhile True: keep(input())", "--idle-timeout", "600000")
    wrapped.wait_for_output("busy")
    client = wrapped.connect()
    assert not client.ask("status")["agent_idle"]
    client.inject("1", "hello")
    assert client.outcome("1")["status"] == "delivered"
    assert client.of("inject_result")[1]["timestamp"] - client.of("inject_result")[0]["timestamp"] > 9900


@pytest.mark.parametrize(
    ("output", "pattern", "idle"),
    [
        ([b"done\r\n\x1b[1m# \x1b[m"], None, True),
        ([b"me@host:~$ "], None, True),
        ([b"> ", b"thinking"], None, False),
        ([b"->pty:re", b"ady\r\n"], None, True),
        ([b"->pty:ready\r\n", b"more\r\n"], None, False),
        ([b"your turn:"], "turn:$", True),
        ([b"a" * 4000 + b"!"], "(a|aa)+$", False),
    ],
)
def test_signs_of_idleness(output, pattern, idle):
    idle_detector = IdleDetector(pattern, 0.5)
    for data in output:
        idle_detector.feed(data)
    assert (idle_detector.is_idle(0.1, 80), idle_detector.is_idle(0.5, 80)) == (idle, True)


def test_ghost_text_is_recognised():
    assert shows_suggestion(screen_of("> \x1b[7mr\x1b[27m\x1b[2mun the tests\x1b[0m"))
    assert not shows_suggestion(screen_of("> run\x1b[7m \x1b[27m"))
