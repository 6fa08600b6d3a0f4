"""Variables, switches, delays, timers and events, in a running engine."""

import asyncio
import json
import os
import signal
import time
from itertools import pairwise

from agentwire_tui.actions.action import Step
from agentwire_tui.actions.kinds.tts import SpeakAction
from agentwire_tui.features.automation import delays
from tests.support.printer import Printer
from tests.support.waiting import wait_for

CLEAR = "\x1b[2J\x1b[H"


def question(text):
    return f"{CLEAR} ☐ Cache\n\n{text}\n\n❯ 1. Redis\n  2. Disk\n"


def told(data, **keys):
    return {"action": "broadcast", "data": data, **keys}


def said(watch, trigger):
    return [event["data"] for event in watch.of("broadcast", trigger=trigger)]


def test_variables_have_a_scope_and_end_with_it(product, tmux, printer):
    other = Printer(tmux, "other")
    product.configure(
        {"variables": {"branch": "main"}},
        here={"pattern": r"here (\w+)", "action": "set", "variable": "branch", "scope": "pane"},
        everywhere={"pattern": r"all (\w+)", "action": "set", "variable": "branch", "value": "{0}!"},
        show=told("{session} {@branch}", pattern="show"),
        unset=told("{@nothing}", pattern="unset"),
    )
    watch = product.watch()
    for pane, lines in (
        (printer, "show\nhere a\nshow"),
        (other, "show\nall b"),
        (printer, "show\nhere c\nunset"),
    ):
        pane.print(lines)
        watch.fence(pane)
    assert said(watch, "show") == ["job main", "job a", "other main", "job b!"]
    assert "{@nothing} has no value" in watch.wait("warning")["message"]
    assert not said(watch, "unset")
    assert product.request("variables", target="job")["values"] == {"branch": "c"}
    printer.exit()
    wait_for(
        lambda: product.request("variables")["variables"] == [{"name": "branch", "value": "b!", "where": ""}]
    )
    product.run("forget")
    assert product.request("variables")["values"] == {"branch": "main"}


def test_a_switch_counts_from_its_own_line_on(product, tmux, printer):
    other = Printer(tmux, "other")
    product.configure(
        start={"pattern": "start", "action": "enable", "trigger": ["error", "banner"], "scope": "pane"},
        stop={"pattern": "stop", "action": "disable", "trigger": "error"},
        error={"pattern": r"error \d", "action": "log", "enabled": False},
        banner={"pattern": "BANNER", "action": "log", "enabled": False, "mode": "persistent"},
        once={"pattern": "error", "action": "disable", "trigger": "once"},
    )
    watch = product.watch()
    printer.print("BANNER\n")
    watch.fence(printer)
    printer.print("error 1\nstart\nerror 2\nstart\nerror 3\nstop\nerror 4\nstart\nerror 5")
    watch.fence(printer)
    other.print("error 6")
    watch.fence(other)
    assert watch.texts("error") == ["error 2", "error 3", "error 5"]
    assert (watch.texts("once"), watch.texts("banner")) == (["error"], [])


def test_a_delayed_action_is_called_off_by_disable(product, printer):
    product.configure(
        slow=told("{0}", pattern=r"begin (\w+)", delay=1),
        done={
            "pattern": "done",
            "action": [{"action": kind, "trigger": "slow"} for kind in ("disable", "enable")],
        },
    )
    watch = product.watch()
    printer.print("begin quick\ndone\nbegin stuck\n")
    event = watch.wait("broadcast")
    assert event["data"] == "stuck"
    assert event["time"] - watch.wait("hit", text="begin stuck")["time"] >= 0.99


async def test_delays_are_bounded_and_none_runs_after_a_sleep(monkeypatch):
    monkeypatch.setattr(delays, "LATE_SECONDS", 0.02)
    complaints = []
    waiting = delays.Delays(lambda _, cause: complaints.append(cause))
    dues = [waiting.start(Step(SpeakAction(delay=0.01), None, None)) for _ in range(1001)]
    time.sleep(0.05)  # the loop stands still, as in a sleep
    assert not any(await asyncio.gather(*dues))
    assert "1000 delayed actions wait already" in complaints[0]
    assert complaints[1:] == ["its delay ran out while the engine stood still"] * 1000


def test_timers_fire_once_or_in_each_session_and_never_in_a_burst(product, tmux, printer):
    Printer(tmux, "job2"), Printer(tmux, "other")
    product.configure(
        tick={"every": 1, "action": "log"},
        each={"every": "1s", "action": "log", "sessions": "job*"},
        go={"pattern": "go", "action": "enable", "trigger": "once"},
        once={"every": 1, "enabled": False, "action": "disable", "trigger": "once"},
    )
    watch = product.watch()
    assert watch.wait("hit", 2, trigger="tick")["pane"] == ""
    assert not watch.texts("once")
    printer.print("go\n")
    assert watch.wait("hit", trigger="once")["time"] - watch.wait("hit", trigger="go")["time"] >= 0.99

    engine = product.engine_pid()
    os.kill(engine, signal.SIGSTOP)
    time.sleep(3.5)  # the sleep itself
    before = len(watch.texts("tick"))
    os.kill(engine, signal.SIGCONT)
    watch.wait("hit", before + 3, trigger="tick")
    assert all(b["time"] - a["time"] > 0.3 for a, b in pairwise(watch.of("hit", trigger="tick")))
    assert {hit["session"] for hit in watch.of("hit", trigger="each")} == {"job", "job2"}
    assert len(watch.texts("once")) == 1
    assert any(hit["trigger"] == "tick" for hit in product.request("hits")["hits"])


def test_a_timer_does_not_pile_up_texts_for_a_busy_pane(product, tmux):
    pane = tmux.new_session("shell")
    tmux.type_line(pane, "sleep 600")
    product.configure(nudge={"every": 1, "action": "send_keys", "keys": "echo hi", "target": "shell"})
    watch = product.watch()
    watch.wait_for_warning("its last text still waits")
    watch.wait("hit", 3, trigger="nudge")
    assert len(product.objects("queue")) == 1


def test_blocked_fires_once_for_each_prompt_that_waits_long_enough(product, printer):
    product.configure(
        waiting=told("{match}|{question}", event="blocked", after=2), tick={"every": 1, "action": "log"}
    )
    watch = product.watch()
    printer.print(question("Answered soon?"))
    watch.wait("prompt")
    printer.print(question("Left alone?"))
    opened = watch.wait("prompt", 2)
    assert watch.wait("hit", trigger="waiting", pane=printer.pane)["time"] - opened["time"] >= 1.99
    watch.wait("hit", len(watch.texts("tick")) + 3, trigger="tick")
    assert said(watch, "waiting") == ["job:0.0 has waited 2 seconds|Left alone?"]


def test_blocked_can_answer_the_prompt_that_waits(product, printer):
    typing = {"event": "blocked", "action": "send_keys"}
    product.configure(
        default=typing | {"after": 0.5, "keys": "Disk", "prompts": "Question"},
        approve=typing | {"keys": "1", "prompts": ["permission", "trust"]},
        unsaid=typing | {"keys": "1"},
    )
    checked = product.run("check", status=2)
    assert "unsaid: send_keys on blocked would answer whatever waits" in checked.stderr
    assert "approve answers every permission and trust prompt with '1'" in checked.stdout
    watch = product.watch()
    printer.print(question("Which store?"))
    wait_for(lambda: printer.keys)
    printer.print(CLEAR)
    watch.wait("delivery", status="delivered")
    assert printer.keys == "2"
    assert not watch.texts("approve") + watch.texts("unsaid")


def test_silent_fires_once_for_each_silence(product, tmux, printer):
    Printer(tmux, "never")
    product.configure(
        quiet={"event": "silent", "after": 1, "action": "log"}, tick={"every": 1, "action": "log"}
    )
    watch = product.watch()
    for count in (1, 2):
        printed = time.time()
        printer.print("working\n")
        assert watch.wait("hit", count, trigger="quiet")["time"] - printed >= 0.99
    watch.wait("hit", len(watch.texts("tick")) + 3, trigger="tick")
    assert watch.texts("quiet") == ["job:0.0 has been silent for 1 second"] * 2


def test_died_fires_once_and_not_for_a_pane_that_is_only_let_go(product, tmux, printer):
    closing, staying, old, _ = (Printer(tmux, name) for name in ("closing", "staying", "old", "renamed"))
    for each in (staying, old):
        tmux("set-option", "-w", "-t", each.pane, "remain-on-exit", "on")
    old.exit()
    wait_for(lambda: tmux.show(old.pane, "#{pane_dead}") == "1")
    product.configure({"ignore": {"sessions": "private"}}, died=told("{label}", event="died"))
    watch = product.watch()
    tmux("rename-session", "-t", "renamed", "private")
    watch.wait("pane", state="gone")
    closing.exit()
    staying.exit()
    watch.wait_for_pane(staying.pane, state="dead")
    tmux("kill-pane", "-t", staying.pane)
    watch.wait("pane", 3, state="gone")
    watch.fence(printer)
    assert sorted(said(watch, "died")) == ["closing:0.0", "staying:0.0"]


def test_finished_follows_the_turn(product, printer):
    product.configure(done=told("{label}: {summary}", event="finished"))
    watch = product.watch()
    product.request("turn", pane=printer.pane, answer="All tests pass.")
    assert watch.wait("broadcast")["data"] == "job:0.0: All tests pass."


def test_a_reload_reaches_programs_timers_and_switches(product, printer, recorder):
    speech = recorder("speech")
    once = {"pattern": "go", "action": ["tts", "disable"], "trigger": "once"}
    product.configure(once=once)
    watch = product.watch()
    printer.print("go\n")
    watch.wait("hit", trigger="once")
    product.configure(
        {"tts_command": [speech.path]}, once=once | {"template": "new"}, tick={"every": 1, "action": "log"}
    )
    watch.wait("hit", trigger="tick")
    printer.print("go\n")
    assert speech.wait(1)[0]["argv"] == ["new"]


def test_check_reads_the_triggers_together(product):
    product.configure(
        a={"pattern": "a", "action": ["enable", "tts"], "trigger": "missing", "template": "{@unknown}"},
        b={"every": "5m", "action": "send_keys", "keys": "go"},
        c={"pattern": "c", "action": "script", "command": "sh -c 'echo {0}'"},
        d={"event": "died", "action": "send_keys", "url": "http://localhost/"},
    )
    checked = product.run("check", status=2)
    errors = checked.stderr
    assert "trigger d: none of its actions uses url" in checked.stdout
    assert "only while the engine runs" in checked.stdout
    assert "trigger d: a pane that has died takes no keys" in errors
    for words in ("no such trigger", "{@unknown} is not in tui.variables", "needs a target", "inside code"):
        assert words in errors


def test_an_event_whose_keys_bring_it_about_again_is_stopped(product, tmux):
    pane = tmux.new_session("loop", "cat")
    product.configure(
        again={"event": "silent", "after": 1, "action": "send_keys", "keys": "{match}", "target": "loop"}
    )
    watch = product.watch()
    tmux.type_line(pane, "start")
    watch.wait_for_warning("the loop breaker stopped trigger again", timeout=90)


def test_a_timer_or_a_silence_types_into_no_shell(product, tmux, sandbox):
    pane, typing = tmux.new_session("api"), {"action": "send_keys", "keys": f"touch {sandbox}/ran"}
    product.configure(
        nudge={"every": 1, "sessions": "api", **typing}, quiet={"event": "silent", "after": 1, **typing}
    )
    watch = product.watch()
    tmux.type_line(pane, "echo the agent has left")
    for name in ("nudge", "quiet"):
        watch.wait_for_warning(f"trigger {name} sent nothing: no agent runs in api:0.0")
    assert not product.objects("queue")
    assert not (sandbox / "ran").exists()


def test_a_room_or_a_switch_can_start_a_timer_in_one_place(product, tmux, printer):
    Printer(tmux, "other")
    second = tmux("split-window", "-P", "-F", "#{pane_id}", "-t", printer.pane, "cat").strip()
    product.configure(
        off={"every": 1, "action": "log", "enabled": False},
        slow={"every": "1h", "action": "log"},
        later={"every": 1, "action": "log", "enabled": False},
        go={"pattern": "go", "action": "enable", "trigger": "later", "scope": "pane"},
    )
    rooms = {"other": {"triggers": {"off": {"enabled": True}, "slow": {"every": 1}}}}
    product.config.with_name("rooms.json").write_text(json.dumps(rooms))
    watch = product.watch()
    tmux.type_line(second, "go")
    for name in ("off", "slow", "later"):
        watch.wait("hit", 2, trigger=name)
    fired = {(hit["trigger"], hit["label"]) for hit in watch.of("hit") if hit["trigger"] != "go"}
    assert fired == {("off", "other:0.0"), ("slow", "other:0.0"), ("later", "job:0.1")}


def test_a_wait_goes_on_when_its_trigger_is_edited(product, printer):
    quiet, tick = {"event": "silent", "action": "log"}, {"every": 1, "action": "log"}
    product.configure(quiet=quiet | {"after": "1h"}, tick=tick)
    watch = product.watch()
    watch.fence(printer)
    watch.wait("hit", len(watch.texts("tick")) + 3, trigger="tick")
    product.configure(quiet=quiet | {"after": 1}, tick=tick)
    assert watch.wait("hit", trigger="quiet")["text"] == "job:0.0 has been silent for 1 second"


def test_an_ignored_program_does_not_die(product, tmux, printer):
    pager = tmux.new_session("pager", f"less {__file__}")
    product.configure(died=told("{label}", event="died"))
    watch = product.watch()
    watch.wait_for_pane(pager, watching="ignored")
    tmux("kill-pane", "-t", pager)
    watch.wait("pane", state="gone")
    printer.exit()
    assert watch.wait("broadcast")["data"] == "job:0.0"
