"""Session files beside the real engine, with an agent whose screen and file the test writes."""

import json
import os
import time

import pytest

from tests.support.printer import Printer
from tests.support.session_pane import WIDTH, ClaudeFile, SessionPane, screen_frame
from tests.support.waiting import wait_for

TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"


@pytest.fixture
def open_pane(tmux, sandbox):
    (folder := sandbox / "project").mkdir()
    return lambda name="api": SessionPane(tmux, sandbox / "agent-home", folder, name)


@pytest.fixture
def bound(product, open_pane):
    """Returns a pane that is at work and bound to its file, and the engine's events."""

    def bind(tui=None, **triggers):
        product.configure(tui, **{"failed": r"FAILED \w+"} | triggers)
        pane, watch = open_pane(), product.watch()
        watch.wait_for_pane(pane.id, agent="claude")
        pane.send("run the tests")
        watch.wait_for_pane(pane.id, title="run the tests")
        return pane, watch

    return bind


def session_file(product, pane):
    reasons = product.request("explain", target=pane)["reasons"]
    return next(reason["text"] for reason in reasons if reason["subject"] == "session file")


def fence(pane, watch):
    """Returns once all that is in the file has been searched."""
    text = f"FENCE-{time.monotonic_ns()}."
    pane.file.result(text)
    watch.wait("hit", text=text)


def recorded(product, pattern, pane):
    found = product.run("test", pattern, "--pane", pane.id, "--json").stdout.splitlines()
    return [(hit["text"], hit["source"]) for hit in map(json.loads, found)]


def test_folded_text_is_masked_recorded_in_order_and_marked(product, bound):
    pane, watch = bound(token=r"token=\S+")
    pane.draw("● FAILED first", working=True)
    watch.wait("hit", text="FAILED first", source="screen")
    pane.file.reply("FAILED first", stop="tool_use")
    pane.file.result(f"ok\n\x1b[31mFAILED\x1b[0m second\n\ntoken={TOKEN}\n10%\rFAILED third\n")
    fence(pane, watch)
    live = [(hit["text"], hit["source"]) for hit in watch.of("hit", trigger="failed")]
    assert live == [("FAILED first", "screen"), ("FAILED second", "session"), ("FAILED third", "session")]
    assert recorded(product, r"FAILED \w+", pane) == live
    assert watch.texts("token") == ["token=[REDACTED]"]


def test_a_trigger_that_acts_sees_the_file_only_if_it_asks(product, bound):
    acting = {"pattern": r"FAILED \w+", "action": ["log", "broadcast"]}
    pane, watch = bound(
        acting=acting,
        asking=acting | {"in": "output"},
        prose=acting | {"in": ["prose"]},
        arming={"pattern": "folded", "action": "enable", "trigger": "acting"},
        setting={"pattern": "folded", "action": "set", "variable": "last"},
    )
    pane.file.result('FAILED folded\nFAILED drawn\nsay "a file has this"')
    pane.file.call(command='say "a command"')
    fence(pane, watch)
    pane.draw(
        "● Bash(pytest)",
        "  ⎿  FAILED drawn",
        '     say "drawn output"',
        "● FAILED says the agent",
        working=True,
    )
    watch.wait("hit", trigger="prose")
    assert watch.texts("acting") == ["FAILED drawn", "FAILED says"]
    assert watch.texts("asking") == ["FAILED folded", "FAILED drawn"]
    assert watch.texts("prose") == ["FAILED says"]
    assert watch.texts("arming") == watch.texts("setting") == []
    assert watch.texts("say_command") == ['say "a command"']


def test_the_file_keeps_an_agent_that_looks_idle_at_work_and_gives_its_whole_reply(product, bound):
    pane, watch = bound()
    pane.file.call(command="make")
    fence(pane, watch)
    pane.file.call(command="make all")
    pane.draw("● Building.")
    product.run("send", pane.id, "next task")
    watch.wait("delivery", status="queued", reason="api:0.0 is working")
    reasons = product.request("explain", target=pane.id)["reasons"]
    assert "is working" in next(reason["text"] for reason in reasons if reason["subject"] == "queue")
    assert not watch.of("turn") and watch.pane(pane.id)["state"] == "working"
    product.run("queue", "cancel", watch.of("delivery")[0]["id"])
    reply = "\n".join([f"It used {TOKEN}.", *(f"Line {number}." for number in range(900)), "Shall I go on?"])
    pane.file.reply(reply)
    pane.draw("● Line 899.", "  Shall I go on?")
    turn = watch.wait("turn")
    assert (turn["reply"], turn["question"]) == (reply.replace(TOKEN, "[REDACTED]"), "Shall I go on?")
    watch.wait_for_pane(pane.id, state="idle", model="sonnet", context=900)

    pane.send("run the tests")
    watch.wait_for_pane(pane.id, state="working")
    pane.file.append(pane.file.line("assistant", "Overloaded", isApiErrorMessage=True))
    pane.draw("● The service is overloaded.")
    assert watch.wait("turn", 2)["reply"] == "The service is overloaded."


def test_a_limit_is_no_finished_turn_and_holds_messages_until_its_reset(product, bound):
    pane, watch = bound(reset={"event": "limit_reset", "action": "log"})
    pane.file.limit(until := int(time.time()) + 4)
    pane.draw("  ⎿  You've hit your limit")
    watch.wait_for_pane(pane.id, limited=True, limited_until=until, state="idle")
    product.run("send", pane.id, "next task")
    assert "has hit its usage limit, until" in watch.wait("delivery", status="held", forceable=True)["reason"]
    assert watch.wait("hit", trigger="reset")["time"] >= until
    assert watch.wait("delivery", status="injecting")["time"] >= until
    assert not watch.of("turn") and len(watch.of("hit", trigger="reset")) == 1


def test_a_command_that_is_taller_than_the_pane_is_approved_only_as_a_whole(product, bound):
    allow = {"event": "blocked", "if_command": r"(touch \w+\n?)+", "action": "log"}
    pane, watch = bound(allow=allow)
    lines = [f"touch file{number}" for number in range(50)]

    def ask(command):
        rows = [
            "─" * WIDTH,
            " Bash command",
            "╌" * WIDTH,
            *(f" │ {line}" for line in lines[:9]),
            " │ ↓ 41 more lines",
        ]
        pane.write(
            screen_frame(
                [
                    *rows,
                    "╌" * WIDTH,
                    " Do you want to proceed?",
                    " ❯ 1. Yes",
                    "   2. No",
                    "",
                    " esc to cancel",
                ]
            )
        )
        pane.file.call(command=command)
        return watch.wait("prompt", len(watch.of("prompt_closed")) + 1)

    hidden = "\n".join([*lines[:30], "rm -rf ~", *lines[31:]])
    prompt = ask(hidden)
    assert prompt["command"] == prompt["command_as_drawn"] == hidden
    pane.file.result("")
    pane.draw(working=True)
    watch.wait("prompt_closed")
    assert not watch.of("hit", trigger="allow")
    assert ask("\n".join(lines))["command"] == "\n".join(lines)
    watch.wait("hit", trigger="allow")


def test_two_agents_with_the_same_message_stay_unbound_until_they_differ(product, open_pane):
    product.configure(failed=r"FAILED \w+")
    one, two, watch = open_pane("one"), open_pane("two"), product.watch()
    for pane in (one, two):
        watch.wait_for_pane(pane.id, agent="claude")
    for pane in (one, two):
        pane.send("run the tests")
    for pane in (one, two):
        wait_for(lambda pane=pane: "several session files fit" in session_file(product, pane.id))
    for pane, name in ((one, "red"), (two, "blue")):
        pane.send(f"now run only the {name} tests, and tell me what you find in the log of each of them")
        pane.file.result(f"FAILED {name}")
    watch.wait("hit", 2, trigger="failed")
    assert (watch.texts("failed", pane=one.id), watch.texts("failed", pane=two.id)) == (
        ["FAILED red"],
        ["FAILED blue"],
    )


def test_the_newest_file_is_not_taken_nor_a_turn_that_another_agent_adds(product, bound, sandbox):
    pane, watch = bound()
    other = ClaudeFile(sandbox / "agent-home", sandbox / "project")
    other.user("something else")
    other.result("FAILED elsewhere")
    pane.file.reply(reply := "All of the tests have passed, and nothing is left to be done here.")
    pane.draw(f"● {reply}")
    watch.wait("turn")
    wait_for(lambda: time.time() > watch.of("turn")[0]["time"] + 1)
    pane.file.user("a message in another terminal")
    pane.file.result("FAILED foreign")
    wait_for(lambda: session_file(product, pane.id).startswith("none"))
    pane.file.result("FAILED later")
    assert session_file(product, pane.id).startswith("none") and not watch.texts("failed")


def test_a_message_that_shows_only_as_a_draft_keeps_the_pane_bound(product, bound):
    pane, watch = bound()
    pane.file.reply("Done.")
    pane.draw("● Done.", draft="list them all")
    watch.wait("turn")
    lines = [f"Finding {number} is harmless." for number in range(60)]
    pane.file.user("list them all")
    pane.file.reply("\n\n".join(lines))
    pane.draw(*(f"  {line}" for line in lines))
    fence(pane, watch)
    assert product.run("read", pane.id, "--reply").stdout == "\n\n".join(lines) + "\n"


def test_a_resumed_conversation_fires_nothing_and_what_follows_does(product, bound, sandbox):
    pane, watch = bound(acting={"pattern": "FAILED", "action": "broadcast"})
    old = ClaudeFile(sandbox / "agent-home", sandbox / "project")
    old.age = 3600
    old.user("check the build")
    old.reply("The build has FAILED yesterday, in its second step.")
    pane.file.reply("Done.")
    pane.draw("● Done.")
    watch.wait("turn")
    pane.draw(draft="/resume")
    session_file(product, pane.id)  # so that the draft has been read
    pane.file, pane.rows, old.age = old, [], 0
    pane.draw("❯ check the build", "● The build has FAILED yesterday, in its second step.")
    wait_for(lambda: str(old.path) in session_file(product, pane.id))
    watch.wait_for_pane(pane.id, title="check the build")
    pane.send("check it again")
    pane.draw("● It has FAILED today.")
    watch.wait("hit", trigger="failed")
    assert (watch.texts("failed"), len(watch.texts("acting"))) == (["FAILED today"], 1)
    assert recorded(product, r"FAILED \w+", pane) == [("FAILED today", "screen")]


def test_a_draft_that_is_erased_while_a_conversation_loads_is_no_message(product, open_pane):
    product.configure(failed=r"FAILED \w+")
    pane, watch = open_pane(), product.watch()
    watch.wait_for_pane(pane.id, agent="claude")
    pane.draw(draft="never mind")
    product.run("send", pane.id, "later")  # it is held once the draft has been read
    product.run("queue", "cancel", watch.wait("delivery", status="held")["id"])
    pane.file.age = 3600
    pane.file.user("check the build")
    pane.file.reply("The build has FAILED yesterday, in its second step.")
    pane.file.age = 0
    pane.draw("❯ check the build", "● The build has FAILED yesterday, in its second step.")
    watch.wait_for_pane(pane.id, title="check the build")
    pane.send("check it again")
    pane.draw("● It has FAILED today.")
    watch.wait("hit", text="FAILED today")
    assert watch.texts("failed") == ["FAILED today"]


def test_a_conversation_that_is_drawn_again_is_no_turn(product, open_pane):
    open_pane("first")
    (watch := product.watch()).wait("ready")
    pane = open_pane()
    watch.wait_for_pane(pane.id, agent="claude")
    pane.file.age = 3600
    pane.file.user("check the build")
    pane.file.reply(old := "The build has failed yesterday, in its second step.")
    pane.file.age = 0
    pane.draw("❯ check the build", working=True)  # it is loading
    watch.wait_for_pane(pane.id, state="working")
    pane.draw(f"● {old}")
    watch.wait_for_pane(pane.id, state="idle")
    product.run("wait", pane.id)
    pane.send("check it again")
    pane.file.reply(new := "It passes today.")
    pane.draw(f"● {new}")
    watch.wait("turn", reply=new)
    assert [turn["reply"] for turn in watch.of("turn")] == [new]


def test_a_new_engine_binds_again_and_fires_nothing_twice(product, bound):
    pane, watch = bound()
    pane.file.result("FAILED before")
    watch.wait("hit", trigger="failed")
    product.run("stop")
    watch = product.watch()
    watch.wait_for_pane(pane.id, title="run the tests")
    pane.file.result("FAILED after")
    fence(pane, watch)
    assert watch.texts("failed") == ["FAILED after"]
    assert [text for text, _ in recorded(product, r"FAILED \w+", pane)] == ["FAILED before", "FAILED after"]


def test_damage_to_the_file_costs_no_later_line_and_no_other_pane(product, bound, tmux):
    pane, watch = bound()
    job, file = Printer(tmux), pane.file
    watch.wait_for_pane(job.pane)
    half = file.result_line("FAILED halves")
    file.append(half[:80])
    watch.fence(job)
    file.append(half[80:] + b"not json\n\xff\xfe\n" + file.result_line("x" * (20 << 20)))
    file.append(file.line("system", "", timestamp="2999-01-01T00:00:00Z", subtype="turn_duration"))
    file.result("FAILED after_long")
    watch.wait("hit", text="FAILED after_long")
    watch.wait_for_warning("more than 8 MB")

    file.path.write_bytes(file.line("user", "run the tests", timestamp="2020-01-01T00:00:00Z") + half)
    file.result("FAILED rewritten")
    watch.wait("hit", text="FAILED rewritten")
    os.truncate(file.path, 2 << 30)
    file.append(b"\n" + file.result_line("FAILED huge"))
    watch.wait("hit", text="FAILED huge")

    file.path.unlink()
    os.mkfifo(file.path)
    watch.wait_for_pane(pane.id, title=None)
    pane.draw("● FAILED drawn", "● The end.", working=True)
    watch.fence(job)
    watch.wait("hit", text="FAILED drawn")
    assert watch.texts("failed") == [
        f"FAILED {name}" for name in ("halves", "after_long", "rewritten", "huge", "drawn")
    ]


def test_a_banner_in_plain_output_only_delays_its_hits(product, tmux):
    product.configure(failed=r"FAILED \w+")
    job, watch = Printer(tmux), product.watch()
    watch.wait_for_pane(job.pane)
    job.print("FAILED before\nClaude Code v2.1.1\nFAILED after\n")
    watch.fence(job)
    assert watch.texts("failed") == ["FAILED before", "FAILED after"]


def test_an_unknown_format_gives_one_warning_and_the_screen_carries_on(product, open_pane):
    product.configure(failed=r"FAILED \w+")
    pane, watch = open_pane(), product.watch()
    pane.file.append(b'{"version": 9, "event": "message"}\n' * 300)
    pane.draw("❯ run the tests", "● FAILED drawn", "● The end.", working=True)
    watch.wait("hit", text="FAILED drawn")
    assert "format that is not known" in session_file(product, pane.id)
    watch.wait_for_warning("format that is not known")
    assert len(watch.of("warning")) == 1


def test_an_excluded_pane_fires_and_records_nothing_and_one_setting_stops_the_reading(product, bound):
    pane, watch = bound({"recording": {"exclude": ["api"]}})
    pane.file.result("FAILED unrecorded")
    hit = watch.wait("hit", trigger="failed")
    assert (
        product.request("context", recording=hit["recording"], line_number=hit["line_number"])["lines"] == []
    )
    product.configure({"session_files": False}, failed=r"FAILED \w+")
    watch.wait_for_pane(pane.id, title=None, limited=None)
    pane.file.result("FAILED unread")
    pane.draw("● FAILED drawn", "● The end.", working=True)
    watch.wait("hit", text="FAILED drawn")
    assert watch.texts("failed") == ["FAILED unrecorded", "FAILED drawn"]
    assert session_file(product, pane.id) == "none: tui.session_files is off"


def test_explain_says_why_an_agent_behind_ssh_has_no_file(product, tmux):
    pane = tmux.new_session("far", "exec bash -c 'stty raw -echo; exec -a ssh cat >/dev/null'", (WIDTH, 30))
    watch = product.watch()
    wait_for(lambda: tmux.show(pane, "#{pane_current_command}") == "ssh")
    with open(tmux.show(pane, "#{pane_tty}"), "wb") as tty:  # noqa: PTH123
        tty.write(screen_frame(["", "─" * WIDTH, "❯\xa0", "─" * WIDTH], "3;3"))
    watch.wait_for_pane(pane, agent="claude")
    lines = [line for line in product.run("explain", "far").stdout.splitlines() if not line.startswith(" ")]
    assert [line.split("  ")[0] for line in lines] == ["pane", "agent", "state", "queue", "session file"]
    assert lines[-1].endswith("none: it runs behind ssh, where its files cannot be read")
