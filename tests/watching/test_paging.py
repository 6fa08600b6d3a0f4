"""Claude Code draws an old page first, and "Jump to bottom" in the frame after it."""

from unittest.mock import patch

import pytest

from agentwire_tui.agents.screen_state import ScreenState
from tests.agents.screens import screen_of
from tests.support.claude_pane import ClaudePane, claude_with

ROWS = 12
PATTERN = r"item \d+\."
SIGN = " " * 25 + "Jump to bottom (ctrl+end) ↓"


def items(start, stop):
    return [f"item {number}." for number in range(start, stop)]


def page(stop, sign=False, working=False):
    *rows, last = (f"  {item}" for item in items(stop - ROWS, stop))
    return claude_with([*rows, last + SIGN * sign], working=working)


@pytest.mark.parametrize("working", [False, True])
@pytest.mark.parametrize("rows_back", [1, 3, ROWS - 1, ROWS, 60])
@pytest.mark.parametrize("sign_after", [0.015, 0.8])
def test_paging_back_and_staying_there_fires_nothing(rows_back, sign_after, working):
    pane = ClaudePane(PATTERN, page(100, working=working))
    pane.show(page(100 - rows_back, working=working), sign_after)
    pane.show(page(100 - rows_back, sign=True, working=working), 10)
    pane.show(page(100, working=working), 10)
    assert pane.hits == []
    pane.show(page(102, working=working), 10)
    assert pane.hits == items(100, 102)


def test_a_page_whose_sign_was_never_captured_fires_nothing():
    pane = ClaudePane(PATTERN, page(100))
    pane.show(page(40), 0.1)
    pane.show(page(101), 10)
    assert pane.hits == items(100, 101)


@pytest.mark.parametrize("step", [3, 7, ROWS - 1, ROWS, 30])
def test_bursts_lose_no_line_that_was_drawn(step):
    pane, stops = ClaudePane(PATTERN, page(100, working=True)), range(100 + ROWS, 300, step)
    for stop in stops:
        pane.glimpse(page(stop, working=True))
    pane.show(page(stops[-1]), 0.5)
    assert pane.hits == list(dict.fromkeys(item for stop in stops for item in items(stop - ROWS, stop)))


def test_one_line_in_common_is_no_return_to_the_end():
    pane = ClaudePane(PATTERN, claude_with([*(f"  old {n}" for n in range(11)), "  done"]))
    pane.glimpse(page(200))
    pane.show(claude_with(["  done", *(f"  new {n}" for n in range(11))]), 5)
    assert pane.hits == items(200 - ROWS, 200)


def test_lines_that_were_gone_for_a_moment_stay_old_however_long_their_frame_is_held():
    pane = ClaudePane(PATTERN, page(100))
    for count in (4, 5):
        pane.glimpse(claude_with([f"  other {n}" for n in range(count)]))
    pane.show(page(100), 5)
    assert pane.hits == []


def test_a_burst_just_before_an_editor_opens_is_taken():
    pane, editor = ClaudePane(PATTERN, page(100)), screen_of("~", alternate=True)
    pane.glimpse(page(200))
    pane.reader.lose_output(pane.now)
    with patch("tests.support.reader_pane.read", return_value=ScreenState(ignored=True)):
        pane.reader.show_capture(editor, pane.now)
    assert (pane.hits, pane.reader.holds_frame) == (items(200 - ROWS, 200), False)


def test_a_burst_that_no_frame_follows_is_taken_after_a_second():
    pane = ClaudePane(PATTERN, page(100))
    pane.show(page(200), 1.5)
    assert pane.hits == items(200 - ROWS, 200)


def test_a_burst_just_before_the_pane_ends_is_taken():
    pane = ClaudePane(PATTERN, page(100))
    pane.show(page(200), 0.01)
    pane.end()
    assert pane.hits == items(200 - ROWS, 200)


def test_ordinary_output_is_not_put_off():
    pane = ClaudePane(PATTERN, page(100, working=True))
    pane.show(page(104, working=True), 0)
    assert not pane.reader.holds_frame
    assert pane.hits[:2] == items(100, 102)
