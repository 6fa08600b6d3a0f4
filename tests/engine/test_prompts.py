"""Prompts open once, close when they go, and an answer reaches only what it was meant for."""

import pytest

from tests.support.printer import Printer
from tests.support.replay import RECORDINGS
from tests.support.waiting import wait_for

CLEAR = "\x1b[H\x1b[2J"
QUESTION = (
    " ☐ Cache\n\nWhich store?\n\n❯ 1. Redis\n     Shared by workers\n  2. Memory\n  3. Type something.\n"
)


def approval(command):
    screen = (RECORDINGS / "claude-old-shell-120x40.screen.txt").read_text()
    return (
        CLEAR
        + screen.rstrip().replace("   touch marker.txt && python3 -c 'print(6*7)'", f"   {command}")
        + "\n"
    )


@pytest.fixture
def asked(product, tmux):
    printer = Printer(tmux)
    watch = product.watch()
    printer.print(QUESTION)
    return printer, watch, watch.wait("prompt")


def test_a_plainly_printed_question_is_a_prompt_and_a_hit(asked):
    printer, watch, prompt = asked
    assert (prompt["kind"], prompt["header"], prompt["question"]) == ("question", "Cache", "Which store?")
    assert [(o["number"], o["label"], o["description"], o["free_text"]) for o in prompt["options"]] == [
        (1, "Redis", "Shared by workers", False),
        (2, "Memory", "", False),
        (3, "Type something.", "", True),
    ]
    assert watch.wait("hit", trigger="ask_question")["named"]["question"] == "Which store?"
    assert watch.pane(printer.pane)["state"] == "blocked"


def test_a_question_painted_fifty_times_is_one_prompt_that_closes_when_erased(product, tmux):
    printer = Printer(tmux)
    watch = product.watch()
    painted = "".join(
        f"\x1b[{row};1H" + line.replace(" ", "\x1b[1C") for row, line in enumerate(QUESTION.split("\n"), 3)
    )
    for frame in range(50):
        printer.show(f"{CLEAR}frame {frame}.{painted}", f"frame {frame}\\.")
    prompt = watch.wait("prompt")
    printer.print(CLEAR)
    assert watch.wait("prompt_closed")["id"] == prompt["id"]
    watch.fence(printer)
    assert (len(watch.of("prompt")), len(watch.texts("ask_question")), prompt["question"]) == (
        1,
        1,
        "Which store?",
    )


def test_an_open_prompt_is_told_to_each_new_client_before_ready(asked, product):
    *_, prompt = asked
    assert [event["type"] for event in product.watch().events][:3] == ["pane", "prompt", "ready"]
    assert [found["id"] for found in product.objects("prompts")] == [prompt["id"]]
    assert "1. Redis" in product.run("prompts").stdout
    assert product.run("status").stdout == "◆ 1 needs you · 1 pane\n"


def test_a_prompt_from_before_the_start_is_found_and_a_restart_does_not_double_its_hit(product, tmux):
    Printer(tmux).show(QUESTION, "Type something")
    for _ in range(2):
        watch = product.watch()
        assert [event["type"] for event in watch.events][:3] == ["pane", "prompt", "ready"]
        hits = product.request("hits")["hits"]
        product.run("stop")
    assert [hit["trigger"] for hit in hits] == ["ask_question"]


@pytest.mark.parametrize("choice", ["2", "memory"])
@pytest.mark.quick
def test_an_answer_is_one_digit_and_is_confirmed_by_the_screen(asked, product, choice):
    printer, watch, prompt = asked
    answer = product.start("answer", "job", choice, "--id", prompt["id"])
    wait_for(lambda: printer.keys)
    assert answer.poll() is None
    printer.print("Using memory.\n$ ")
    assert (answer.wait(), printer.keys) == (0, "2")
    watch.wait("prompt_closed", id=prompt["id"])


def test_an_answer_that_changes_nothing_fails_and_is_not_repeated(asked, product):
    printer, *_ = asked
    product.run("answer", "job", "1", status=1)
    assert printer.keys == "1"


@pytest.mark.parametrize("arguments", [["9"], ["postgres"], ["1", "2"], ["1", "--id", "000000000000"]])
def test_a_wrong_answer_sends_nothing(asked, product, arguments):
    printer, *_ = asked
    assert product.run("answer", "job", *arguments, status=1).stderr
    assert printer.keys == ""


def test_approval_of_a_swapped_command_sends_nothing(product, tmux):
    printer = Printer(tmux)
    watch = product.watch()
    printer.print(approval("ls"))
    first = watch.wait("prompt")
    printer.show(approval("rm -rf build"), "rm -rf")
    assert (
        "nothing was sent" in product.run("answer", "job", "1", "--id", first["id"], status=1).stderr.lower()
    )
    second = watch.wait("prompt", 2)
    assert ("rm -rf build" in second["detail"], printer.keys) == (True, "")
    assert watch.wait("prompt_closed")["id"] == first["id"] != second["id"]


def test_a_secret_in_a_command_is_shown_to_a_dashboard_only(product, tmux):
    secret = "ghp_" + "a1" * 18
    printer = Printer(tmux)
    watch = product.watch()
    printer.print(approval(f"login {secret}"))
    assert "login [REDACTED]" in watch.wait("prompt")["detail"]
    assert secret not in product.run("prompts").stdout
    with product.connect() as dashboard:
        dashboard.request("subscribe", dashboard=True)
        assert secret in next(line for line in dashboard.event_lines() if b'"prompt"' in line).decode()


def test_copy_mode_refuses_an_answer_and_is_kept(asked, product, tmux):
    printer, *_ = asked
    tmux("copy-mode", "-t", printer.pane)
    assert "copy" in product.run("answer", "job", "1", status=1).stderr
    assert (printer.keys, tmux.show(printer.pane, "#{pane_in_mode}")) == ("", "1")


def test_synchronized_panes_do_not_get_each_others_answers(asked, product, tmux):
    printer, *_ = asked
    neighbour = Printer(tmux, "other")
    tmux("join-pane", "-h", "-s", neighbour.pane, "-t", printer.pane)
    tmux("set-option", "-w", "-t", printer.pane, "synchronize-panes", "on")
    assert "could be any of" in product.run("answer", "job", "1", status=1).stderr
    product.start("answer", printer.pane, "2")
    wait_for(lambda: printer.keys)
    tmux.keys(printer.pane, "x")
    wait_for(lambda: neighbour.keys)
    assert (neighbour.keys, tmux("show-options", "-p", "-t", printer.pane)) == ("x", "")


def test_with_ask_question_disabled_the_pane_is_blocked_but_nothing_pops_up(product, tmux):
    product.configure(ask_question={"enabled": False})
    printer = Printer(tmux)
    watch = product.watch()
    printer.print(QUESTION)
    watch.wait_for_pane(printer.pane, state="blocked")
    watch.fence(printer)
    assert (watch.of("prompt"), watch.texts("ask_question")) == ([], [])


def test_a_popup_trigger_of_the_users_own_is_answered_like_any_prompt(product, tmux):
    pattern = r"== (?P<header>\w+) ==\n(?P<question>.+):\n(?P<options_block>(?:  \d\. .+\n?)+)"
    product.configure(deploy={"pattern": pattern, "mode": "persistent", "action": "popup"})
    printer = Printer(tmux)
    watch = product.watch()
    printer.print("== Deploy ==\nChoose a target:\n  1. staging\n  2. production\n")
    prompt = watch.wait("prompt")
    assert (prompt["header"], [o["label"] for o in prompt["options"]]) == (
        "Deploy",
        ["staging", "production"],
    )
    answer = product.start("answer", "job", "staging")
    wait_for(lambda: printer.keys)
    printer.print("deploying\n")
    assert (answer.wait(), printer.keys) == (0, "1")
    watch.wait("prompt_closed")
