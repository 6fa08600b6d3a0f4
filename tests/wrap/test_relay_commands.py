import json
import os

import pytest

from agentwire_tui.wrap.relay_outbox import RelayOutbox
from tests.support.session_pane import claude_frame
from tests.support.waiting import wait_for

OUTPUT = """\
->relay:db schema is ready
  * ->relay:#team[thread:plan]   two words\x20
not at the start ->relay:db ignored
see ->relay:db <<<one line>>> and ->relay:web <<<
first

->relay:db quoted in a fence
>>>
->relay:spawn helper claude "fix the build"
->relay:spawn writer codex <<<
the docs
>>>
->relay:release helper
->relay-file:note
->relay:db schema is ready
->relay:db <<< never closed
->relay:db last words"""


def brief(objects):
    return [(command["kind"], command["to"], command["body"]) for command in objects]


@pytest.mark.parametrize("pieces", ["[text]", "text"], ids=["at once", "letter by letter"])
def test_each_form_is_reported_once_and_in_order(wrap, sandbox, pieces):
    (sandbox / "out").mkdir()
    (sandbox / "out/note").write_text("TO: web\nTHREAD: t\n\nfrom a file\n")
    program = (
        f"import time\ntext = {OUTPUT!r}\nfor piece in {pieces}: print(piece, end=''); time.sleep(0.001)"
    )
    wrapped = wrap(program, "--json-output", "--outbox", "out", terminal=False)
    assert wrapped.process.wait(60) == 0
    objects = wrapped.objects()
    assert brief(objects) == [
        ("message", "db", "schema is ready"),
        ("message", "#team[thread:plan]", "two words"),
        ("message", "db", "one line"),
        ("message", "web", "first\n\n->relay:db quoted in a fence"),
        ("spawn", "spawn", "fix the build"),
        ("spawn", "spawn", "the docs"),
        ("release", "release", "helper"),
        ("message", "web", "from a file"),
        ("message", "db", "schema is ready"),
        ("message", "db", "last words"),
    ]
    assert objects[0] == {
        "type": "relay_command",
        "kind": "message",
        "from": "api",
        "to": "db",
        "body": "schema is ready",
        "raw": "->relay:db schema is ready",
    }
    assert (objects[1]["thread"], objects[7]["thread"], objects[6]["release_name"]) == ("plan", "t", "helper")
    assert (objects[5]["spawn_name"], objects[5]["spawn_cli"]) == ("writer", "codex")
    assert not (sandbox / "out/note").exists()


def test_a_repainted_command_counts_once_and_an_echo_not_at_all(wrap_agent):
    wrapped, agent = wrap_agent("--json-output")
    agent.order("say ->relay:db schema is ready")
    wait_for(wrapped.objects)
    for _ in range(20):
        agent.order("idle")
    client = wrapped.connect()
    client.inject("1", "->relay:db <<<an echo>>>")
    client.outcome("1")
    agent.order("say ->relay:db schema is ready")
    agent.order("say ->relay:db done")
    wait_for(lambda: len(wrapped.objects()) >= 3)
    assert [command["body"] for command in wrapped.objects()] == ["schema is ready"] * 2 + ["done"]


def test_a_fence_whose_end_the_agent_draws_as_a_blank_row(wrap_agent):
    wrapped, agent = wrap_agent("--json-output")
    agent.order("working")
    for line in ("->relay:db <<<", "first", "second\x1b[K\x1bE", "after it"):
        agent.order(f"say {line}")
    assert brief(wait_for(wrapped.objects)) == [("message", "db", "first\n\nsecond")]


def test_a_half_drawn_frame_costs_a_fence_no_blank_line(wrap):
    reply = "● Sending.\n\n  ->relay:db <<<\n  first\n\n  second\n  >>>\n\n  Done.\n\n  Bye."
    begun, whole = (claude_frame(reply.split("\n")[:rows], working=True) for rows in (1, None))
    half_drawn = b"\x1b[?2026h\x1b[1;1H.\x1b[?2026l"  # its cursor has not come back to the input box
    show = f"os.write(1, {begun!r}); input(); os.write(1, {whole + half_drawn!r}); input()"
    wrapped = wrap(f"import os, tty; tty.setcbreak(0); {show}", "--json-output")
    wrapped.wait_for_output("Sending")
    wrapped.type("\n")
    assert brief(wait_for(wrapped.objects)) == [("message", "db", "first\n\nsecond")]


def test_a_plain_programs_echo_is_no_command_and_a_forgotten_file_is_reported(wrap, sandbox):
    program = "while True: input('> '); print('->relay:db answered')"
    wrapped = wrap(program, "--json-output", "--outbox", "out", "--stale-outbox-timeout", "1")
    wrapped.wait_for_output("> ")
    client = wrapped.connect()
    client.inject("1", "reply with ->relay:db <<<text>>>")
    assert brief(wait_for(wrapped.objects, 60)) == [("message", "db", "answered")]
    (sandbox / "out/lost").write_text("TO: db\n\nhello")
    stale = wait_for(lambda: wrapped.objects()[1:])[0]
    assert (stale["type"], stale["file"]) == ("stale_outbox_file", "lost")


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("m.json", json.dumps({"to": "db", "body": "hi"}), {"kind": "message", "to": "db", "body": "hi"}),
        (
            "m",
            "KIND: spawn\nNAME: w\nCLI: codex\nCWD: /src\n\ntask",
            {"spawn_task": "task", "spawn_cwd": "/src"},
        ),
        ("m", "KIND: release\r\nNAME: w\r\n", {"release_name": "w"}),
        ("m", "KIND: continuity\nACTION: save\n\nnotes", {"type": "continuity", "content": "notes"}),
        ("m", "no headers", None),
        ("m.json", "{", None),
        ("m", "TO: db\n\n" + "x" * (1 << 20), None),
    ],
    ids=range(7),
)
def test_outbox_files(sandbox, name, content, expected):
    (sandbox / name).write_text(content)
    command = RelayOutbox(sandbox, "api").take("m", "->relay-file:m")
    assert (command and {key: command[key] for key in expected}) == expected
    assert (sandbox / name).exists() == (expected is None)


def test_a_stale_file_is_reported_once(sandbox):
    (sandbox / "old").touch()
    os.utime(sandbox / "old", (0, 0))
    outbox = RelayOutbox(sandbox, "api")
    assert [[stale["file"] for stale in outbox.newly_stale(600)] for _ in range(2)] == [["old"], []]


def test_commands_in_and_after_a_flood_are_reported_while_the_agent_runs(wrap):
    program = """
flood = '\\x1b[32mok\\x1b[0m a line of a long build\\n' * 100_000
body = ''.join(f'{n}\\n' for n in range(900))
print(f'{flood}->relay:db <<<\\n{body}>>>\\n{flood}->\\x1b[1mrelay\\x1b[0m:db second\\n{flood}', end='')
print('->relay:db <<<last>>> ', end='')
input()"""
    wrapped = wrap(program, "--json-output", terminal=False)
    wait_for(lambda: len(wrapped.objects()) == 3, 60, wrapped.objects)
    bodies = ["\n".join(map(str, range(900))), "second", "last"]
    assert [command["body"] for command in wrapped.objects()] == bodies
