"""Escapes, streams, screens and the reading of agents."""

import re

from hypothesis import strategies as st

from agentwire_tui.agents.output import output_lines
from agentwire_tui.text.escapes import split_cut_off
from agentwire_tui.text.screen import Screen, styled_rows, wrapped_rows
from agentwire_tui.text.stream import LineStream
from tests.agents.screens import read, recorded, recorded_text
from tests.fuzz.strategies import fuzz, mutated, mutations
from tests.support.replay import NAMES
from tests.watching.test_reader import Pane

NUMBERS = st.sampled_from(
    ["", "0", "1", "2", "5", "38", "48", "80", "256", "1049", "2026", "9" * 10, "9" * 5000]
)
PARAMETERS = st.builds(str.join, st.sampled_from(";:"), st.lists(NUMBERS, max_size=5))
SEQUENCES = st.builds(
    "\x1b[{}{}{}".format,
    st.sampled_from(["", "", "?", ">"]),
    PARAMETERS,
    st.sampled_from("mmKJHABCDGPX@bdhlr"),
)
SCRAPS = [
    "\x1b",
    "\x1b[",
    "\x1b]0;",
    "\x1b]8;;",
    "\x1bP",
    "\x1b\\",
    "\x1b(0",
    "\x1bc",
    "\x1b7",
    "\x1bk",
    "\x9b",
]
SCRAPS += ["\a", "\b", "\t", "\r", "\n", "\r\n", "\0", "\x0e", "日本", "e\u0301", "👩‍💻", "word ", "x" * 90]
OUTPUT = st.lists(SEQUENCES | st.sampled_from(SCRAPS) | st.text(max_size=3), max_size=25)
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
ROW_PIECES = [
    "",
    "\n",
    "\n\n",
    " ",
    "    ",
    "❯ ",
    "› ",
    "> ",
    "● ",
    "1. ",
    "2. ",
    "0. ",
    "². ",
    "9" * 5000 + ". ",
]
ROW_PIECES += [
    "─" * 120,
    "│",
    "╭",
    "╰",
    "☐ ",
    "☒ ",
    "[✔] ",
    "←",
    "→",
    "↓",
    "?",
    "日本",
    "\x1b[2m",
    "\x1b[7m",
    "esc",
]


@fuzz(300, OUTPUT, st.integers(1, 200))
def test_a_stream_gives_plain_lines_of_bounded_size(pieces, width):
    stream, cut_off = LineStream(width), ""
    for piece in pieces:
        text, rest = split_cut_off(cut_off + piece)
        assert (cut_off + piece).startswith(text)
        cut_off = rest
        for shown in (stream.feed(text) or "", stream.unfinished):
            assert not CONTROL.search(shown)
            assert len(shown) < 100_000


@fuzz(
    200, st.lists(OUTPUT | st.tuples(st.lists(st.sampled_from(["", "a", "b", "$ "]), max_size=8)), max_size=5)
)
def test_the_reader_finds_a_line_once_after_any_output_and_frames(steps):
    pane = Pane()
    for step in steps:
        pane.paint(*step[0]) if isinstance(step, tuple) else pane.feed(*(piece.encode() for piece in step))
        pane.wait(0.2)
    pane.feed(b"\x1b\\\x1b[?1049l\r\n")
    pane.paint("FAILED")
    pane.wait(2)
    pane.paint("FAILED")
    pane.end()
    assert pane.hits == ["FAILED"]
    assert not CONTROL.search("".join(pane.recording.values()))


@fuzz(
    200,
    st.lists(st.builds("\x1b[{}m".format, PARAMETERS) | st.sampled_from(["a", " ", "日", "\n"])),
    st.data(),
)
def test_styles_never_change_the_text_of_a_capture(pieces, data):
    rows = styled_rows("".join(pieces))
    joined = data.draw(st.lists(st.text("a ", max_size=6), max_size=len(rows)))
    screen = Screen(rows, 80, len(rows), wrapped_rows(rows, joined))
    assert "".join(text for _, text in screen.lines()).replace(" ", "") == "".join(screen.rows).replace(
        " ", ""
    )
    assert ["".join(span.text for span in row).rstrip(" ") for row in screen.spans] == screen.rows


def test_a_capture_keeps_no_escape_but_whole_styles():
    assert styled_rows("\x1b[2ma\x1b[\n2m\x1b]8;;cut\n") == ["\x1b[2ma[", "2m]8;;cut"]


@fuzz(
    400, st.sampled_from(NAMES), mutations(ROW_PIECES), st.integers(0, 60), st.integers(1, 60), st.booleans()
)
def test_a_damaged_screen_of_an_agent_is_read_without_a_fault(name, edits, row, height, known):
    whole = recorded(name)
    rows = styled_rows(mutated(recorded_text(name), edits))
    height = min(height, len(rows))
    screen = Screen(
        rows, whole.width, height, cursor=(2, row % height), title=whole.title, alternate=row % 2 == 0
    )
    screen_state = read(screen, read(whole) if known else None)
    assert screen_state == read(screen, read(whole) if known else None)
    assert not any("\x1b" in line.text for line in output_lines(screen, screen_state) or ())
    if screen_state.dialog:
        numbers = [option.number for option in screen_state.dialog.options]
        assert numbers == sorted(set(numbers))
