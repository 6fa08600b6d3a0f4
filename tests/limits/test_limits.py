"""Each limit of docs/reference/limits.md, from both sides, under a cap on the engine's memory and time."""

import contextlib
import json
import threading
import time

import pytest

from agentwire_tui.protocol.launch import connect_if_running
from tests.support.printer import Printer

MIB = 1 << 20


def test_a_line_at_the_limit_is_matched_whole(product, tmux, capped):
    product.configure(whole=r"^BEGIN(?=x*END$)", end="END")
    printer, watch = Printer(tmux), capped()
    printer.print("BEGIN" + "x" * (2 * MIB - 100) + "END\n")
    watch.fence(printer)
    assert (watch.texts("whole"), watch.texts("end")) == (["BEGIN"], ["END"])
    assert watch.of("hit", trigger="end")[0]["line"] == "x" * 2000 + "END"
    assert not watch.of("warning")


def test_a_longer_line_is_split_with_a_warning(product, tmux, capped):
    product.configure(end="END!")
    printer, watch = Printer(tmux), capped()
    printer.print("x" * (20 * MIB) + "END!\n")
    watch.fence(printer)
    assert watch.texts("end") == ["END!"]
    watch.wait_for_warning("was split")


@pytest.mark.parametrize("opening", ["\x1b]0;", "\x1bP", "\x1b[", "\x1b[999999999C", "\x1b[999999999@"])
def test_an_escape_without_an_end_or_with_a_huge_count_costs_little(product, tmux, capped, opening):
    printer, watch = Printer(tmux), capped()
    printer.print(opening + ("1;" * (2 * MIB) if len(opening) < 5 else f"x{opening}" * 5000) + "\x1b\\")
    watch.fence(printer)


PATTERNS = {
    "long": ("x" * 10_000, "x" * 10_001, "10,000"),
    "deep": ("(" * 39 + "y" + ")" * 39, "(" * 5000 + "y" + ")" * 4000, "nest"),
    "repeated": ("(z{100}){100}", "((z{1000}){1000}){1000}", "repe"),
}


@pytest.mark.parametrize(("largest", "too_large", "words"), PATTERNS.values(), ids=PATTERNS)
def test_a_pattern_past_a_limit_is_refused(product, tmux, capped, largest, too_large, words):
    printer, watch = Printer(tmux), capped()
    product.configure(largest=largest, too_large=too_large)
    watch.wait_for_warning(words)
    printer.print("x" * 10_000 + "y" + "z" * 10_000 + "\n")
    assert watch.wait("hit", trigger="largest")


def test_a_pattern_that_backtracks_is_paused_and_the_others_go_on(product, tmux, capped):
    product.configure(slow=r"^(a|aa|\w)+\1$(?<!!)", quick="!")
    printer, watch = Printer(tmux), capped()
    printer.print(("a" * 60 + "!\n") * 2000)
    watch.fence(printer)
    assert len(watch.texts("quick")) == 2000
    watch.wait_for_warning("timed out")


def test_a_request_past_the_limit_is_refused_before_its_end(product, capped):
    capped()
    assert product.request("status", padding="x" * (MIB - 100))["ok"]
    with connect_if_running(product.paths) as connection, connection.makefile("rb") as replies:
        connection.settimeout(60)
        with contextlib.suppress(ConnectionError):
            for _ in range(1000):
                connection.sendall(b"x" * MIB)
        assert json.loads(replies.readline())["error"] == "a request may be at most 1 MiB"
    assert product.request("status")["ok"]


def test_a_line_full_of_matches_gives_a_warning(product, tmux, capped):
    product.configure(each="x", other="END!")
    printer, watch = Printer(tmux), capped()
    printer.print("x" * 1000 + "\n")
    watch.fence(printer)
    assert (len(watch.texts("each")), watch.of("warning")) == (1000, [])
    printer.print("x" * (2 * MIB - 100) + "END!\n")
    watch.fence(printer)
    watch.wait_for_warning("Trigger each matches more than 1,000 times")
    assert len(watch.texts("each")) == 2000
    assert watch.texts("other") == ["END!"]


@pytest.mark.timeout(400)
def test_a_burst_of_hits_from_a_pane_that_then_closes_reaches_a_slow_client_whole(product, tmux, capped):
    product.configure(number=r"^\d+$")
    quiet, printer, watch = Printer(tmux, "quiet"), Printer(tmux), capped()
    with product.connect() as client:
        client.request("subscribe")
        watch.process.terminate()
        burst = "".join(f"{number}\n" for number in range(200_000)) + "END\n"
        threading.Thread(target=printer.print, args=(burst,)).start()
        texts = []
        for event in map(json.loads, client.event_lines()):
            assert event["type"] != "warning", event
            if event.get("state") == "gone":
                break
            if event["type"] == "hit":
                texts.append(event["text"])
                if len(texts) == 60_000:
                    quiet.print("FENCE-0.\n")
                if len(texts) == 120_000:
                    tmux.wait_for_screen(printer.pane, "END")
                    printer.exit()
                if len(texts) % 1000 == 0:
                    time.sleep(0.1)
    assert texts.index("FENCE-0.") < 200_000
    texts.remove("FENCE-0.")
    assert texts == list(map(str, range(200_000)))


def test_more_hits_at_once_than_a_client_may_hold_are_skipped_with_a_warning(product, tmux, capped):
    product.configure(**{f"each{number}": "y" for number in range(12)})
    quiet, printer, watch = Printer(tmux, "quiet"), Printer(tmux), capped()
    printer.print("x" * 2000 + "y" * 1000 + "x" * 2000 + "\n")
    assert watch.wait_for_warning("more hits than clients can read", 60)["pane"] == printer.pane
    watch.fence(quiet)
    assert 6000 < len(watch.of("hit")) < 12_000


def test_output_that_cannot_be_searched_in_time_is_skipped_and_starves_no_other_pane(product, tmux, capped):
    product.configure(each={"pattern": "y", "action": "log", "cooldown": 3600})
    quiet, watch = Printer(tmux), capped()
    pane = tmux.new_session("flood", "yes 'yyyy, an endless flood with matches on each line'")
    watch.wait_for_warning("prints faster than its output can be searched", 120)
    watch.fence(quiet)
    tmux("kill-pane", "-t", pane)
    watch.wait_for_pane(pane, state="gone", timeout=120)
    watch.fence(quiet)
