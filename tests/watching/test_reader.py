"""The reader on a clock of the test's own, for what depends on exact moments and exact splits."""

import random
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentwire_tui.agents.output import output_lines
from agentwire_tui.bookmarks.bookmark import Bookmark
from agentwire_tui.text.screen import Screen
from agentwire_tui.triggers.matcher import Matcher
from agentwire_tui.triggers.model import Trigger
from tests.bench.timeline import AGENTS, screen_of, spinner
from tests.support.claude_pane import ClaudePane, claude_with
from tests.support.reader_pane import ReaderPane

Pane = partial(ReaderPane, "error: (.*)", "FAILED")


def test_odd_escapes_split_at_every_offset_cost_nothing_of_the_next_line():
    noise = bytes(byte for byte in random.Random(1).randbytes(200) if byte != 0x1B)
    data = b"\x1b[>4;?m\x1b[?1;1H\x1b]0;never ended" + noise + "\n\x1b[31merror:\x1b[0m né 日本\r\n".encode()
    for offset in range(len(data)):
        pane = Pane()
        pane.feed(data[:offset], data[offset:])
        assert pane.hits == ["error: né 日本"], offset


@given(
    st.lists(
        st.binary(max_size=12) | st.sampled_from([b"\x1b", b"\x1b[", b"\x1b[2J", b"\x1b]", b"\r", b"\n"])
    )
)
def test_no_bytes_hide_a_later_line_of_a_pane_that_then_ends(chunks):
    pane = Pane()
    pane.feed(*chunks, b"\x1b\\\r\n\nFAILED\n")
    pane.end()
    assert pane.hits == ["FAILED"]


PIECES = [b"error: ", b"FAILED", b" x", b"\x1b[32m", b"\x1b[K", "é".encode(), b"\r\n"]


@given(st.lists(st.sampled_from(PIECES)), st.lists(st.integers(0, 200)))
def test_hits_and_recording_do_not_depend_on_how_output_is_split(pieces, cuts):
    data = b"".join(pieces) + b"\r\n"
    whole, split = Pane(), Pane()
    whole.feed(data)
    offsets = [0, *sorted(cuts), len(data) + 200]
    split.feed(*(data[offsets[i] : offsets[i + 1]] for i in range(len(offsets) - 1)))
    assert (sorted(split.hits), split.recording) == (sorted(whole.hits), whole.recording)


def test_only_a_match_that_can_grow_waits():
    pane = Pane()
    for word in (b"FAILED error: one", b" two", b" three"):
        pane.feed(word)
        pane.wait(0.25)
        assert pane.hits == ["FAILED"]
    pane.wait(0.1)
    assert pane.hits == ["FAILED", "error: one two three"]


def test_a_title_that_never_ends_does_not_swallow_later_output():
    pane = Pane()
    pane.feed(b"\x1b]0;title")
    pane.wait(1)
    pane.feed(b"FAILED\n")
    assert pane.hits == ["FAILED"]


@pytest.mark.parametrize(
    ("frames", "hits"),
    [
        ([["error: a"], ["error: a b"], ["error: a b", "next"]], ["error: a b"]),
        ([["⠋ error: a"], ["⠙ error: a"], ["⠹ error: a"]], ["error: a"]),
        ([["error: 1"], ["error: 2"]], ["error: 1", "error: 2"]),
        ([["FAILED"], [], ["FAILED"]], ["FAILED"]),
        ([["top", "FAILED in 1s", "end"], ["top", "FAILED in 2s", "end"]], ["FAILED"]),
        ([["top", "FAILED", "b", "c"], ["top", "b", "c", "FAILED"]], ["FAILED"]),
        ([["FAILED", "b", "c"], ["b", "c", "FAILED"]], ["FAILED", "FAILED"]),
        ([["FAI"], ["FAILED", "FAILED"]], ["FAILED", "FAILED"]),
    ],
    ids=["grows", "spins", "changes", "flickers", "is rewritten", "is sorted", "scrolls", "ends and repeats"],
)
def test_a_painted_line_that(frames, hits):
    pane = Pane(alternate=True)
    for frame in frames:
        pane.paint(*frame)
        pane.wait(0.1)
    pane.wait(1)
    assert pane.hits == hits


def test_painted_text_that_was_gone_for_a_while_is_new():
    pane = Pane(alternate=True)
    for frame in (["FAILED"], [], ["FAILED"]):
        pane.paint(*frame)
        pane.wait(2)
    assert pane.hits == ["FAILED", "FAILED"]


def test_a_new_trigger_takes_what_is_on_the_screen_as_old():
    pane = Pane(alternate=True)
    pane.paint("⠋ FAILED LATE")
    pane.reader.scanner.matcher = Matcher([Trigger("t1", "FAILED"), Trigger("late", "LATE")], print)
    pane.paint("⠙ FAILED LATE again")
    assert pane.hits == ["FAILED"]
    pane.paint("⠙ FAILED LATE again", "LATE")
    assert pane.hits == ["FAILED", "LATE"]


@given(st.lists(st.sampled_from([*PIECES, b"\xc2", b"\x9b", b"\r", b"ok \x1b[1m1\x1b[m\r\n" * 99])))
def test_a_flood_reads_as_it_does_a_line_at_a_time(pieces):
    data = b"".join(pieces) + b"\r\n"
    whole, split = Pane(), Pane()
    whole.feed(data)
    split.feed(*data.replace(b"\n", b"\n\0").split(b"\0"))
    assert (whole.hits, whole.recording) == (split.hits, split.recording)


def test_a_menu_at_the_end_of_a_flood_is_looked_at_once_the_flood_pauses():
    pane = Pane()
    for _ in range(20):
        pane.feed(b"running\r\n" + "suite › test passed\r\n".encode() * 500)
        pane.wait(0.01)
    pane.feed("Which?\r\n❯ 1. this\r\n  2. that\r\n".encode())
    assert len(pane.frames) == 1
    pane.wait(0.05)
    assert pane.frames[1].screen.rows[-2] == "  2. that"


@pytest.mark.parametrize(
    "frame",
    [
        "\x1b[5;1H\x1b[2K{}",
        "\x1b[H\x1b[2J{}",
        "\x1b[2A\x1b[Jjobs\r\n{}\r\n",
        "\x1b[?2026h\x1b[3H\x1b[K{}\x1b[?2026l",
        "\x1bP=1s\x1b\\\x1b[3H\x1b[K{}\x1bP=2s\x1b\\",
        "\r\x1b[K{}",
    ],
)
def test_frames_that_come_in_one_read_are_each_searched(frame):
    pane, texts = ReaderPane(r"probe \d+!"), [f"probe {number}!" for number in range(100)]
    pane.feed("\r\n\r\n", "".join(map(frame.format, texts)))
    pane.wait(1)
    assert pane.hits == texts


def test_a_frame_is_read_only_once_the_program_has_ended_it():
    pane = Pane(alternate=True)
    pane.feed("\x1b[?2026h\x1b[HFAILED")
    pane.wait(0.1)
    pane.feed("\x1b[Hpassed\x1b[?2026l")
    pane.wait(1)
    assert (pane.hits, pane.recording) == ([], {0: "passed"})


def test_a_frame_that_is_never_ended_is_read_after_half_a_second():
    pane = Pane(alternate=True)
    pane.feed("\x1b[?2026h\x1b[HFAILED")
    pane.wait(0.6)
    assert pane.hits == ["FAILED"]


@pytest.mark.parametrize("agent", AGENTS)
def test_a_spinner_costs_few_frames(agent):
    pane, began = Pane(size=(120, 40)), 101.0
    pane.feed(screen_of(f"{agent}-working"))
    pane.wait(1)
    pane.frames.clear()
    for write in spinner(agent, None, 10):
        pane.wait(began + write.at - pane.now)
        pane.feed(write.data)
    assert [frame.screen_state.state for frame in pane.frames] in (["working"] * count for count in (1, 2, 3))


def test_a_frame_for_the_old_size_that_comes_after_a_resize_doubles_nothing():
    def reply(stop, rows):
        return claude_with([f"  item {number}." for number in range(stop - rows, stop)], working=True)

    pane = ClaudePane(r"item \d+\.", reply(20, 12))
    pane.reader.resize(80, 14, pane.now)
    pane.show(reply(22, 12), 0.05)
    assert pane.hits == ["item 20.", "item 21."]
    rows = reply(24, 6).rows[:14]
    pane.feed("\x1b[H\x1b[2K\x1b[J" + "\r\n".join(rows))
    pane.wait(2)
    assert (pane.hits, pane.frames[-1].screen.height) == ([f"item {number}." for number in range(20, 24)], 14)


def test_an_unfinished_line_that_an_agent_leaves_behind_at_a_resize_fires_once():
    pane, box = (
        ReaderPane(r"item \d+:", size=(80, 20)),
        ["", "─" * 70, "❯\xa0", "─" * 70, "  esc to interrupt"],
    )
    pane.paint("● Items:", "", "  item 1: the qu", *box)
    pane.reader.resize(70, 20, pane.now)
    pane.paint(
        "● Items:",
        "",
        "  item 1: the qu",
        "",
        "  item 1: the quick fox",
        "",
        "  item 2: a dog",
        *box,
        seconds=2,
    )
    assert pane.hits == ["item 1:", "item 2:"]


@pytest.mark.parametrize(("alternate", "works_at_resize"), [(True, True), (True, False), (False, False)])
def test_a_line_that_a_reply_repeats_soon_after_a_resize_fires_each_time(alternate, works_at_resize):
    def box(working):
        return ["", "─" * 70, "❯\xa0", "─" * 70, "  esc to interrupt" if working else "  ? for shortcuts"]

    pane, rows = ReaderPane("error: .*", size=(80, 20), alternate=alternate), ["● Hello.", "", "  Here goes."]
    pane.paint(*rows, *box(True))
    pane.reader.resize(70, 20, pane.now)
    pane.paint(*rows, *box(works_at_resize))
    for line in ("● error: disk is full", "  Trying again.", "  error: disk is full", "  Giving up."):
        rows += ["", line]
        pane.paint(*rows, *box(True))
    pane.wait(2)
    assert pane.hits == ["error: disk is full"] * 2


@pytest.mark.parametrize("clear", ["\x1b[H\x1b[J", "\x1b[H\x1b[2J"])
def test_a_wrapped_line_that_is_half_in_the_history_at_a_clear_stays_old(clear):
    pane = Pane()
    pane.feed(f"FAILED {'word ' * 20}\r\n" + "short\r\n" * 6, f"{clear}next\r\n", "\x1b[Hnext one")
    pane.wait(2)
    assert pane.hits == ["FAILED"]


def test_the_rows_of_a_first_frame_count_in_its_own_screen_however_long_the_history():
    box = ["─" * 80, "❯\xa0", "─" * 80, ""]
    rows = [*(f"● Step {number}." for number in range(600)), "", "", *box]
    first = Screen(rows, 80, 20, cursor=(2, 17), history_size=len(rows) - 20)
    frame = Pane(size=(80, 20), first=first).frames[0]
    last = output_lines(frame.screen, frame.screen_state)[-1]
    assert (last.text, frame.screen.rows[frame.conversation[-1].shown.row]) == ("Step 599.", "● Step 599.")


def test_forgotten_text_is_not_recorded_when_a_frame_cuts_it_short():
    box = ["", "─" * 72, "❯\xa0", "─" * 72, "  esc to interrupt"]
    rows = ["● First.", "", "● " + " ".join(["forgotten"] * 7), "  continuation in a second row"]
    first = Screen([*rows, *box[:-1], "  ? for shortcuts", *[""] * 11], 72, 20, cursor=(17, 8))
    pane = ReaderPane("forgotten", size=(72, 20), first=first, bookmark=Bookmark(covers_all=True))
    for shown in (rows, rows[:-1], rows, [*rows, "", "● New."]):
        pane.paint(*shown, *box)
    pane.wait(2)
    assert ([*pane.recording.values()], pane.hits) == (["New."], [])
