import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentwire_tui.text.stream import LONGEST_LINE, LineStream, as_terminal_shows


@pytest.mark.parametrize(
    ("output", "shown"),
    [
        ("\x1b[1;31merror\x1b[m\x1b[K: x\r\nnext", "error: x\nnext"),
        ("10%\r20%\r100%", "100%"),
        ("a long status\r\x1b[Kok", "ok"),
        ("abcdef\rXY", "XYcdef"),
        ("tpyo\b\b\bypo", "typo"),
        ("error:\x1b[8Gcannot\x1b[1Cfind", "error: cannot find"),
        ("\x1b]0;title\x07a\x1b]8;;http://x\x1b\\b\x1b(Bc\x1bktitle\x1b\\", "abc"),
        ("\x1b]0;never ended\nnext", "\nnext"),
        ("tab\tstays\x07\x00\x9b", "tab\tstays"),
        ("x" * 20 + " \ry", "x" * 20 + "y"),  # how readline wraps: CR returns to the row, not to the line
        ("one\rONE\r\ntwo\r\nthree\bE", "ONE\ntwo\nthreE"),
    ],
)
def test_render(output, shown):
    assert as_terminal_shows(output, width=20) == shown


def test_a_progress_bar_does_not_pile_up():
    stream = LineStream(80)
    for step in range(5000):
        assert stream.feed(f"\rstep {step}") is None
    assert (stream.unfinished, stream.unfinished_size < 5000) == ("step 4999", True)


def test_a_line_without_end_is_cut():
    stream = LineStream(80)
    assert stream.feed("x" * LONGEST_LINE) is None
    assert stream.feed("xy") == "x" * (LONGEST_LINE + 1) + "y"


PIECES = [*"\x1b\r\n\b\x07\x85([;:012mKBAa é✓", "\x1b[", "\x1b[1;31m", "\x1b[K", "\x1b(B", "\x1b]0;t", "\r\n"]


@settings(max_examples=2000)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), max_size=4), st.integers(0, 200))
def test_a_long_block_reads_as_its_lines_do_one_by_one(odd, distance):
    text = ("\x1b[32mok\x1b[0m 1\r\n" * distance).join(["", *odd])
    assert as_terminal_shows(text, 80) == "".join(
        as_terminal_shows(line, 80) for line in re.findall(r".*\n|.+", text)
    )
