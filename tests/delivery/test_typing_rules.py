"""What a screen and a terminal's modes allow, with no tmux."""

from dataclasses import replace

import pytest

from agentwire_tui.delivery.addressee import set_addressee, update_addressee
from agentwire_tui.delivery.agent_exit import AgentExitDetector
from agentwire_tui.delivery.evidence import awaits_enter
from agentwire_tui.delivery.holds import why_not_deliver
from agentwire_tui.delivery.message import Message
from agentwire_tui.delivery.modes import TerminalModes
from agentwire_tui.delivery.snapshot import TerminalSnapshot
from agentwire_tui.delivery.typed_line import was_changed_before_enter
from tests.agents.screens import PROFILES, read, screen_of

SHELL = TerminalModes(
    reading=True, job=False, group=1, controls_jobs=True, arguments=("bash",), bracketed_paste=True
)
RAW = TerminalModes(reading=True, job=True, group=2, parent=1, controls_jobs=False, arguments=("tool",))
READS = replace(RAW, cooked=True, echo=True)
BUSY = replace(READS, reading=False, busy=True)
RULE = "─" * 120


def snapshot(text, modes, **more):
    screen = screen_of(text, command=modes.arguments[0], **more)
    return TerminalSnapshot(screen, read(screen), modes)


def status(message, now):
    update_addressee(message, now)
    verdict = why_not_deliver(message, now, "pane")
    return verdict.status if verdict else "goes"


def queued_at(then, text="hello"):
    set_addressee(message := Message(text), then)
    return message


@pytest.mark.parametrize(
    ("text", "visible", "expected"),
    [
        *((prompt, True, "goes") for prompt in (">>> ", "db=# ", "me@far:~$ ", "~/token-service ❯ ", "> ")),
        (">>> ", False, "held"),
        ("  › 1. PostgreSQL\n    2. SQLite\n", False, "held"),
        ("Watch usage: press a to run all tests\n", True, "held"),
        ("? Project name › ", True, "held"),
        ("Pick a colour > ", True, "held"),
    ],
)
def test_a_program_in_raw_mode_needs_a_visible_cursor_after_a_known_prompt(text, visible, expected):
    now = snapshot(text, RAW, cursor_visible=visible)
    assert status(queued_at(now), now) == expected


@pytest.mark.parametrize(
    ("then", "now", "expected"),
    [
        (snapshot("$ make\n", BUSY), snapshot("$ make\n$ ", SHELL), "goes"),
        (snapshot("$ make\n", BUSY), snapshot("$ make\ncalc> ", READS), "failed"),
        (snapshot("$ make\n", BUSY), snapshot("$ make\n$ ", replace(SHELL, group=2)), "failed"),
        (snapshot("me@far:~$ l", RAW), snapshot("me@far:~$ ", RAW), "goes"),
        (snapshot("me@far:~$ l", RAW), snapshot("me@other:~$ ", RAW), "held"),
        (snapshot("db=# s", RAW), snapshot("me@far:~$ ", RAW), "held"),
        (snapshot("menu\n", RAW, cursor_visible=False), snapshot("me@far:~$ ", RAW), "held"),
        (
            snapshot("$ python\n", replace(BUSY, arguments=("python",))),
            snapshot("$ python\n$ ", SHELL),
            "held",
        ),
    ],
)
def test_a_message_goes_only_to_the_reader_that_it_was_queued_for(then, now, expected):
    assert status(queued_at(then), now) == expected


@pytest.mark.parametrize(
    ("first", "expected"), [(snapshot("$ ", SHELL), "goes"), (snapshot("$ make\n", BUSY), "held")]
)
def test_a_message_from_an_older_store_is_for_the_foreground_program(first, expected):
    update_addressee(message := Message("hello"), first)
    assert status(message, snapshot("$ make\n$ ", SHELL)) == expected


def test_force_does_not_put_a_text_into_a_question_that_came_later():
    message = replace(queued_at(snapshot("$ make\n", BUSY)), forced=True)
    assert status(message, snapshot("$ make\nDeploy? [y/N] ", READS)) == "held"


def test_now_types_nothing_ahead_of_a_busy_command():
    busy = snapshot("$ make\n", BUSY)
    assert status(replace(queued_at(busy), when="now"), busy) == "queued"


@pytest.mark.parametrize("command", ["psql -f dump.sql", "gdb -batch core", "node --version"])
def test_a_repl_that_only_runs_something_is_a_command_like_any_other(command):
    busy = snapshot(f"$ {command}\n", replace(BUSY, arguments=command.split()))
    assert status(queued_at(busy), snapshot(f"$ {command}\n$ ", SHELL)) == "goes"


@pytest.mark.parametrize(
    ("asked", "text", "expected"),
    [
        *(("Password: ", text, "failed") for text in ("hunter2", "s3/cr-t&x", "correct horse battery")),
        *(("Password: ", text, "goes") for text in ("ls", "cd api", "./run", "no-such-tool -q", "ll | wc")),
        ("Continue (yes/no)? ", "yes", "failed"),
        ("Continue (yes/no)? ", "ll", "goes"),
    ],
)
@pytest.mark.parametrize(
    ("prompt", "busy", "asking", "free"), [("$ ", BUSY, READS, SHELL), ("me@far:~$ ", RAW, RAW, RAW)]
)
def test_an_answer_that_came_before_its_question_fails_with_it(
    prompt, busy, asking, free, asked, text, expected
):
    start = f"{prompt}sudo make\n"
    message = queued_at(snapshot(start, busy), text)
    assert status(message, snapshot(start + asked, asking)) == "held"
    assert status(message, snapshot(f"{start}{asked}\n{prompt}", free)) == expected
    assert message.secret == (expected == "failed" and asked == "Password: ")


def test_lines_wait_for_a_repl_that_is_not_known_to_take_them_as_one():
    now = snapshot(">>> ", RAW)
    assert status(queued_at(now, "exit()\ntouch marker"), now) == "held"


@pytest.mark.parametrize(
    ("text", "shown", "is_exact"),
    [
        ("ls -l", "$ ls -l", True),
        ("ls -l", "12:01 $ ls -l", True),
        ("ls -l", "$ xls -l", False),
        ("ls -l", "$ ls -lx", False),
        ("ls -l", "$  ls -l", False),
        ("ls -l", "$ cat > ls -l", False),
        ("y", "$ yy", False),
        ("one\ntwo", "$ one\ntwo", True),
        ("one\ntwo", "$ xone\ntwo", False),
        ("one\ntwo", "$ one\ntwox", False),
    ],
)
def test_enter_needs_a_line_with_exactly_the_text(text, shown, is_exact):
    assert (
        awaits_enter(Message(text, line_start="$ "), snapshot("$ ", SHELL), snapshot(shown, SHELL))
        == is_exact
    )


def box(draft, above=""):
    return snapshot(f"{above}\n{RULE}\n❯\xa0{draft}\n{RULE}\n  ? for shortcuts", RAW)


@pytest.mark.parametrize(
    ("ready", "after", "is_mixed"),
    [
        (snapshot("$ ls", SHELL), snapshot("$ ls\n$ ", SHELL), False),
        (snapshot("$ ls", SHELL), snapshot("$ lsx\n$ ", SHELL), True),
        (snapshot("$ ls", SHELL), snapshot("$ l\n$ ", SHELL), True),
        (box("go on"), box("", "❯ go on\n● go on, I will"), False),
        (box("go on"), box("", "❯ go onx"), True),
    ],
)
def test_a_key_that_slipped_in_before_enter_is_noticed(ready, after, is_mixed):
    assert was_changed_before_enter(ready, after) == is_mixed


@pytest.mark.parametrize(
    ("text", "agent"),
    [
        ("$ ./start\nResume this session with:\nclaude --resume 1\n$ ", "claude"),
        ("$ ./start\nTo continue this session, run codex resume 1\n$\n$ ^C\n$ ", "codex"),
        ("$ cd api && claude --continue\nKilled\n$ ", "claude"),
        ("Resume this session with:\n$ ls\napp.py\n$ ", None),
        ("$ claude --version\n2.1\n$ ", None),
        ("$ echo codex resume 1 >notes\n$ ", None),
    ],
)
def test_the_screen_shows_an_exit_that_nobody_watched(text, agent):
    assert AgentExitDetector().exited_agent(screen_of(text), PROFILES) == agent
