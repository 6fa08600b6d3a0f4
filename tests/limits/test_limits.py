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
    product.configure(number=r"^\d+\.")  # without the dot, half a line would match if the writer stalled
    quiet, printer, watch = Printer(tmux, "quiet"), Printer(tmux), capped()
    with product.connect() as client:
        client.request("subscribe")
        watch.process.terminate()
        burst = "".join(f"{number}.\n" for number in range(200_000)) + "END\n"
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
    assert texts == [f"{number}." for number in range(200_000)]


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


HOSTILE_PAINT = {
    "an image": lambda: "\x1b_Ga=T,f=32,s=9999,v=9999;" + "A" * (30 * MIB) + "\x1b\\",
    "many images": lambda: f"\x1b_Ga=T,f=24,s=30,v=30;{'A' * 3600}\x1b\\" * 5000,
    "a sixel": lambda: "\x1bPq" + "#0~~~~-" * (3 * MIB) + "\x1b\\",
    "a title": lambda: "\x1b]0;" + "t" * (30 * MIB) + "\a",
    "a clipboard": lambda: "\x1b]52;c;" + "A" * (30 * MIB) + "\a",
    "links": lambda: "".join(
        f"\x1b[H\x1b]8;;http://h/{number}{'x' * 1000}\ax\x1b]8;;\a" for number in range(9000)
    ),
    "repeats": lambda: "x\x1b[65535b\x1b[H" * 50_000,
    "scrolls": lambda: "\x1b[65535S\x1b[65535L\x1b[65535@" * 20_000,
    "clears": lambda: "\x1b[H\x1b[2Jframe" * 50_000,
    "switches": lambda: "\x1b[?1049hx\x1b[?1049ly\x1b[?1h\x1b[?1l" * 20_000,
    "frames": lambda: "".join(f"\x1b[?2026h\x1b[H{number}\x1b[?2026l" for number in range(100_000)),
    "a frame without an end": lambda: "\x1b[?2026h" + "a line\r\n" * 100_000,
    "combining marks": lambda: "\x1b[He" + "\u0301" * MIB,
    "columns": lambda: "\x1b[?40h\x1b[?3h\x1b[?3l" * 1000,
}


@pytest.mark.parametrize("size", [(120, 40), (10_000, 50)], ids=["ordinary", "wide"])
@pytest.mark.parametrize("name", HOSTILE_PAINT)
def test_hostile_paint_costs_little_and_hides_nothing_after_it(product, tmux, capped, name, size):
    printer, watch = Printer(tmux, size=size), capped()
    text = HOSTILE_PAINT[name]()
    # tmux itself needs a time in proportion to the width for most of these.
    printer.print(
        f"\x1b[Hjobs\x1b[9Hstatus\x1b[2H{text if size[0] < 1000 else text[: len(text) // 50]}\x1b\\"
    )
    watch.fence(printer)
    assert not [warning for warning in watch.of("warning") if "fault" in warning["message"]]


def test_a_pane_too_large_to_mirror_whole_is_still_searched(product, tmux, capped):
    product.configure(error="ERROR!")
    printer, watch = Printer(tmux, size=(10_000, 400)), capped()
    printer.print("\x1b[?1049h\x1b[100;9000HERROR!")
    watch.wait("hit", trigger="error")
    watch.fence(printer)
    assert watch.texts("error") == ["ERROR!"]
