"""The pause, the dry run, the log of keystrokes, and trials."""

import json

import pytest

from agentwire_tui.base.errors import Refused
from tests.support.waiting import wait_for

ECHO = {"pattern": r"say (\w+)", "action": "send_keys", "keys": "echo got-{0}", "target": "shell"}


@pytest.fixture
def shell(tmux):
    pane = tmux.new_session("shell")
    tmux.wait_for_screen(pane, r"\$")
    return pane


def logged(product):
    entries = map(json.loads, product.run("typing", "log", "--json").stdout.splitlines())
    return [(entry["outcome"], entry["keys"], entry["cause"]) for entry in entries]


def test_what_is_matched_while_typing_is_off_is_logged_and_never_typed(product, tmux, printer, shell):
    product.configure(echo=ECHO)
    watch = product.watch()
    for change, word in (("pause", "one"), ("dry-run", "two")):
        product.run("typing", change)
        printer.print(f"say {word}\n")
        watch.wait("keystroke", cause=f"say {word}")
    product.run("send", "shell", "echo mine", "--wait")
    assert product.run("typing", "resume").stdout.startswith("on")
    printer.print("say three\n")
    watch.wait("delivery", status="delivered", source="trigger:echo")
    assert tmux.screen(shell).count("echo got-") == 1

    wait_for(lambda: len(logged(product)) == 5)
    product.kill_engine()
    assert logged(product) == [
        ("paused", "echo got-one", "say one"),
        ("dry-run", "echo got-two", "say two"),
        ("typed", "i BSpace", "say three"),
        ("typed", "echo got-three", "say three"),
        ("typed", "Enter", "say three"),
    ]
    assert "<Enter>" in product.run("typing", "log").stdout
    product.run("forget", "job")
    assert logged(product) == []
    assert not any(b"say three" in file.read_bytes() for file in product.paths.state.glob("store.db*"))


def test_a_pause_calls_off_what_waits_and_what_is_delayed(product, tmux, printer, shell):
    product.configure(echo=ECHO, later=ECHO | {"pattern": r"later (\w+)", "delay": 3})
    watch = product.watch()
    tmux("copy-mode", "-t", shell)
    printer.print("say held\n")
    held = watch.wait("delivery", status="held")
    product.run("send", "shell", "echo mine")
    printer.print("later delayed\n")
    watch.wait("hit", trigger="later")
    product.request("typing", mode="paused")
    watch.wait("delivery", id=held["id"], status="cancelled")
    with pytest.raises(Refused, match="paused"):
        product.request("retry", id=held["id"])
    product.request("typing", mode="resume")
    tmux("send-keys", "-X", "-t", shell, "cancel")
    watch.wait("keystroke", keys="echo got-delayed", outcome="paused")
    watch.wait("delivery", text="echo mine", status="delivered")
    assert "got-" not in tmux.screen(shell)
    assert [outcome for outcome, _, _ in logged(product)] == ["paused", "paused"]


def test_a_pause_between_the_text_and_its_enter_withholds_the_enter(product, printer):
    product.configure(reply={"pattern": "ready", "action": "send_keys", "keys": "launch"})
    watch = product.watch()
    printer.print("ready\n> ")
    wait_for(lambda: printer.keys == "launch", describe=watch.describe)
    product.run("typing", "pause")
    printer.print("launch")
    assert "still in the input box" in watch.wait("delivery", status="cancelled")["reason"]
    assert printer.keys == "launch"


def test_the_mode_outlives_the_engine_and_a_pause_does_not_end_a_dry_run(product, printer):
    product.watch()
    product.run("typing", "dry-run")
    product.run("typing", "pause")
    product.kill_engine()
    modes = [product.run("typing", *change).stdout.split(":")[0] for change in ([], ["resume"], ["resume"])]
    assert modes == ["paused", "dry-run", "on"]


def test_a_dry_run_in_the_config_cannot_be_resumed(product, printer, shell):
    product.configure({"dry_run": "yes", "recording": {"exclude": "job"}}, echo=ECHO)
    watch = product.watch()
    assert "tui.dry_run" in product.run("typing", "resume", status=1).stderr
    printer.print("say it\n")
    assert "not recorded" in watch.wait("keystroke", outcome="dry-run")["cause"]
    product.configure(echo=ECHO)
    wait_for(lambda: product.request("typing")["mode"] == "on")


def test_a_delayed_answer_is_only_for_the_prompt_that_matched(product, printer):
    product.configure(yes={"pattern": r"Continue\? \[y/N\]", "action": "send_keys", "keys": "y", "delay": 3})
    watch = product.watch()
    printer.print("Continue? [y/N] ")
    watch.wait("hit", trigger="yes")
    printer.print("n\nErase everything? [y/N] ")
    assert "has gone" in watch.wait("delivery", status="failed")["reason"]
    assert printer.keys == ""


def test_a_trial_runs_each_action_once_and_obeys_holds_and_the_pause(product, tmux, shell, receiver):
    watch = product.watch()
    receiver.answers = [(503, {})]
    fields = ECHO | {"action": ["webhook", "script", "send_keys"], "url": receiver.url, "command": "true"}

    def outcomes(line="say hi"):
        reply = product.request("try_trigger", name="new", fields=fields | {"delay": "1h"}, line=line)
        return [(outcome["ok"], outcome["text"]) for outcome in reply["outcomes"]]

    tmux("copy-mode", "-t", shell)
    assert outcomes() == [
        (False, "HTTP 503"),
        (True, "true ended with exit status 0"),
        (False, "nothing was typed: shell:0.0 is in copy mode"),
    ]
    tmux("send-keys", "-X", "-t", shell, "cancel")
    product.request("typing", mode="paused")
    assert outcomes()[2] == (False, "nothing was typed: automatic typing is paused")
    product.request("typing", mode="on")
    assert outcomes()[2] == (True, "queued for shell:0.0")
    watch.wait("delivery", status="delivered", source="trigger:new")
    assert (tmux.screen(shell).count("echo got-hi"), len(receiver.posts), watch.of("hit")) == (1, 3, [])
    with pytest.raises(Refused, match="does not match"):
        outcomes("other")
